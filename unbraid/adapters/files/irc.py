"""IRC logs: the Ubuntu corpus's forms, irssi, WeeChat and ZNC. A message's id is its line's number from 0."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from unbraid.adapters.files.chat import Reading
from unbraid.core.message import Message

_STAMP = re.compile(
    r"\[?(?:(?P<date>\d{4}-\d\d-\d\d)[ T])?(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?"
    r"(?:\.\d{1,9})?(?: ?(?P<half>[AaPp])[Mm])?Z?\]?(?=[ \t]|$)",
    re.ASCII,
)
_SPOKEN = (
    re.compile(r" *<[ @+%~&]?(?P<nick>[^<>\s][^>]{0,63})>(?:[ \t]|$)(?P<text>.*)"),
    re.compile(r"[ \t]+\*[ \t]+(?P<nick>\S+) ?(?P<text>.*)"),  # an action: /me
    re.compile(
        r" \((?P<nick>[^\s/]+)/[#&]\S+\) ?(?P<text>.*)"
    ),  # said to the channel from another window
    re.compile(
        r" -(?P<nick>[^\s!:-][^\s:]*?)(?::\S+)?- (?P<text>.*)"
    ),  # a NOTICE, typed by a person or a bot
    re.compile(r"\t[@+%~&]?(?P<nick>[^\s<=-][^\t]*)\t(?P<text>.*)"),  # WeeChat
)
_NOTICE = re.compile(
    r"\s*(?:===|-!-|\*\*\*|-->|<--|--|=!=)\s+(?:(?:Joins|Parts|Quits): (?=\S))?(?P<nick>\S*) ?(.*)"
)
_ZNC_EVENT = re.compile(r" \*\*\* (Joins|Parts|Quits): ")
_ZNC_VERBS = {"Joins": "has joined", "Parts": "has left", "Quits": "has quit"}
_IRSSI_DAY = re.compile(r"--- (?:Log opened|Day changed) \S+ (\w{3}) +(\d\d?) (?:[\d:]+ )?(\d{4})")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_FORMATTING = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d\x1e\x1f]|\x1b\[[\d;]*m")
_UNKNOWN_DAY = date(2000, 1, 1)
_CLOCK_CHANGE = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    day: date | None
    clock: time | None
    nick: str
    text: str
    system: bool


def is_log(head: Sequence[str]) -> bool:
    """Whether most of a file's first lines are an IRC client's."""
    known = 0
    for line in map(_plain, head):
        stamp = _STAMP.match(line)
        rest = line[stamp.end() :] if stamp else ""
        weechat = stamp and stamp["date"] and rest.count("\t") >= 2
        spoken = any(form.match(rest) for form in (_SPOKEN if weechat else _SPOKEN[:-1]))
        known += bool(
            spoken or _NOTICE.match(rest) or line.startswith(("=== ", "--- Log ", "--- Day "))
        )
    return known * 2 >= len(head) > 0


def read_log(text: str, reading: Reading) -> list[Message]:
    """Read a log. Its lines are in order, so a clock that goes back has wrapped or was set."""
    lines = list(_lines(text, reading))
    clocks = [line.clock for line in lines if line.clock is not None]
    day = next((line.day for line in lines if line.day), None) or _day_in(reading.name)
    reading.dated = day is not None
    day = day or _UNKNOWN_DAY
    says_days = any(line.day for line in lines)
    wrap = timedelta(hours=24 if says_days or any(clock.hour > 12 for clock in clocks) else 12)
    now, ahead = datetime.combine(day, clocks[0] if clocks else time()), timedelta()

    messages = []
    for line in lines:
        if line.day:
            day, ahead = line.day, timedelta()
        if line.clock is not None:
            shown = datetime.combine(day, line.clock) + ahead
            if now - shown > _CLOCK_CHANGE and not line.day:
                ahead, shown = ahead + wrap, shown + wrap
            now = shown if now - shown > _CLOCK_CHANGE else max(now, shown)
        moment = now.replace(tzinfo=reading.zone)
        messages.append(Message(str(line.number), moment, line.nick, line.text, system=line.system))
    return messages


def _lines(text: str, reading: Reading) -> Iterator[_Line]:
    announced: date | None = None
    for number, raw in enumerate(text.split("\n")):
        line = _plain(raw)
        if stamp := _STAMP.match(line):
            day = _day_in(stamp["date"]) if stamp["date"] else announced
            announced = None
            yield _Line(number, day, _clock(stamp), *_content(line[stamp.end() :]))
        elif line.startswith("==="):
            yield _Line(number, None, None, *_content(line))
        elif (changed := _IRSSI_DAY.match(line)) and changed[1] in _MONTHS:
            announced = _day_in(f"{changed[3]}-{_MONTHS.index(changed[1]) + 1:02}-{changed[2]:0>2}")
        elif line.strip() and not line.startswith("--- Log "):
            reading.skipped["with no time"] += 1


def _plain(line: str) -> str:
    """Without colours, and with the plain spaces that a log copied from a web page has lost."""
    return _FORMATTING.sub("", line).replace("\xa0", " ").lstrip("\ufeff ")


def _content(rest: str) -> tuple[str, str, bool]:
    """The nick, the text, and whether it is a notice."""
    for form in _SPOKEN:
        if spoken := form.match(rest):
            return spoken["nick"].strip(), spoken["text"].strip(), False
    if notice := _NOTICE.match(rest):
        verb = f"{_ZNC_VERBS[event[1]]} " if (event := _ZNC_EVENT.match(rest)) else ""
        return notice["nick"], f"{verb}{notice[2]}".strip(), True
    return "", rest.strip(), True


def _clock(stamp: re.Match[str]) -> time:
    hour = int(stamp["hour"])
    if stamp["half"]:
        hour = hour % 12 + (12 if stamp["half"] in "Pp" else 0)
    return time(hour, int(stamp["minute"]), int(stamp["second"] or 0))


def _day_in(text: str) -> date | None:
    found = _DATE_IN_NAME.search(text)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
