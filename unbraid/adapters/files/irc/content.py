"""What follows a log line's stamp: somebody's words, or a notice."""

import re
from typing import Literal, NamedTuple

_RANK = r"[@+%~&!]{0,5}"  # An operator's or a voiced user's marks are no part of the nick.
_ACTION = re.compile(rf"[ \t]*\*[ \t]+{_RANK}(?P<nick>\S+) ?(?P<text>.*)")
_SPOKEN = (
    re.compile(rf" *< ?{_RANK}(?P<nick>[^<>\s][^>]{{0,63}})>(?:[ \t]|$)(?P<text>.*)"),
    _ACTION,
    re.compile(rf" Action: {_RANK}(?P<nick>\S+) ?(?P<text>.*)"),  # Eggdrop
    re.compile(r" \((?P<nick>[^\s/]+)/[#&]\S+\) ?(?P<text>.*)"),  # said from another window
    # A NOTICE, which a person or a bot typed
    re.compile(r" ?-(?P<nick>[^\s!:-][^\s:/]{0,63}?)(?:[:/]\S{1,64})?-[ \t](?P<text>.*)"),
)
_WEECHAT = re.compile(rf"\t{_RANK}(?P<nick>[^\s<=-][^\t]*)\t(?P<text>.*)")
# irssi may add the channel to a nick, and mIRC the address.
_AFTER_NICK = re.compile(r":[#&]\S*$|![^\s!@]+@\S+$")

_NOTICE = re.compile(
    r"\s*(?:===|-!-|\*\*\*|-->|<--|---?|=!=)\s+(?:(?P<event>Joins|Parts|Quits): (?=\S))?"
    r"(?P<nick>\S*) ?(?P<text>.*)"
)
_VERBS = {"Joins": "has joined ", "Parts": "has left ", "Quits": "has quit "}
_ADDRESS = r"\([^\s@()]+@[^\s()]+\)"
_EGGDROP_NOTICE = re.compile(
    rf" (?:(?P<nick>\S+) (?={_ADDRESS} |kicked from [#&])"
    r"|(?=Nick change: |Topic changed on |[#&]\S+: mode change |Last message repeated ))"
    r"(?P<text>.*)"
)
# mIRC and HexChat put the same star ahead of these as ahead of an action.
_STAR_EVENT = re.compile(
    rf"{_ADDRESS}(?: |$)|has (?:joined|left) [#&]|has (?:quit|left)(?: IRC)?\.?(?: \(|$)|Quit \("
    r"|sets (?:mode|ban on|quiet on|channel (?:limit|keyword)|(?:exempt|invite)\b.{0,9} on)\b"
    r"|is now known as \S+$|was kicked (?:by|from) |has kicked \S+ from [#&]"
    r"|changes topic to |has changed the topic to"
    r"|(?:gives|removes) (?:channel (?:half-)?operator status|voice) (?:to|from) "
    r"|removes (?:ban on|quiet on|user limit|channel keyword|(?:exempt|invite)\b.{0,9} on)\b"
)
_STAR_STATUS = re.compile(
    r"(?:Now talking (?:in|on) |Topic (?:is|for) |Set by |Disconnected\b|Rejoined channel "
    r"|Attempting to rejoin |Retrieving [#&]|Your nick is now |You are now known as "
    r"|You (?:have left|have been kicked|were kicked|are now talking) |Loaded log from "
    r"|Channel [#&]\S+ (?:modes|created|url)|Unable to join |Connecting to |Looking up "
    r"|(?:Joins|Parts|Quits): |[#&]\S+ )"
)
_SURE_STAR_NOTICE = re.compile(
    rf"[ \t]*\*[ \t]+(?:Now talking (?:in|on) [#&]|\S+ {_ADDRESS} |\S+ sets mode: [+-]"
    r"|\S+ has joined [#&]\S+$|(?:Joins|Parts|Quits): )| \*\t"
)


class Content(NamedTuple):
    """A line of a kind that is `unknown` is kept as a notice."""

    kind: Literal["spoken", "notice", "unknown"]
    nick: str
    text: str


def shows_star_notices(rest: str) -> bool:
    """Whether a line shows that its client writes notices as it writes actions."""
    return bool(_SURE_STAR_NOTICE.match(rest))


def read_content(rest: str, *, star_notices: bool, weechat: bool = True) -> Content:
    """Read what follows the stamp."""
    if star_notices and (starred := _ACTION.match(rest)):
        whole = rest.strip().removeprefix("*").strip()
        if _STAR_STATUS.match(whole):
            return Content("notice", "", whole)
        if _STAR_EVENT.match(starred["text"]):
            return Content("notice", starred["nick"], starred["text"].strip())
    for form in (*_SPOKEN, _WEECHAT) if weechat else _SPOKEN:
        if spoken := form.match(rest):
            nick = spoken["nick"].strip()
            return Content("spoken", _AFTER_NICK.sub("", nick[:200]), spoken["text"].strip())
    if notice := _NOTICE.match(rest):
        text = _VERBS.get(notice["event"], "") + notice["text"]
        return Content("notice", notice["nick"], text.strip())
    if notice := _EGGDROP_NOTICE.match(rest):
        return Content("notice", notice["nick"] or "", notice["text"].strip())
    return Content("unknown", "", rest.strip())
