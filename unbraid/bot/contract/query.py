"""What a list, a post or a button is about. It names messages and times, and never holds text."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.times import EPOCH, NEVER, moment, stamp

# A kind of page stands in a button as its letter, or else as its own name, which must then be
# short. These letters are in buttons that people may click years from now.
_LETTERS = {
    "list": "l",
    "unanswered": "u",
    "my unanswered": "m",
    "queue": "q",
    "my queue": "n",
    "people": "p",
    "digest": "d",
    "catchup": "c",
    "recap": "r",
    "channel recap": "h",
}
_KINDS = {letter: kind for kind, letter in _LETTERS.items()}
# The id of a channel or a person, as `Space` describes it.
ID = r"[^\s:|{}<>]{1,64}"


@dataclass(frozen=True, slots=True)
class Query:
    """Something to show of a channel.

    Attributes:
        kind: That of one of the page types in `views/pages/`.
        since: The period starts just after this.
        until: The period's end. Later messages are left out, so that all pages of a list agree.
        offset: How many entries earlier pages showed.
        message: A message of the conversation, or the one that a post replies to.
        parent: The message that a `link` or a `suggestion` leads to.
    """

    kind: str
    since: datetime = EPOCH
    until: datetime = NEVER
    offset: int = 0
    message: str = ""
    parent: str = ""


@dataclass(frozen=True, slots=True)
class Action:
    """What a button does in the clicker's space. `origin` is the list to show or to go back to."""

    verb: str
    channel: str
    message: str = ""
    argument: str = ""
    origin: Query | None = None

    @classmethod
    def showing(cls, query: Query, channel: str) -> "Action":
        """The button that shows a list."""
        return cls("page", channel, origin=query)

    def __str__(self) -> str:
        place = ""
        if origin := self.origin:
            letter = _LETTERS.get(origin.kind, origin.kind)
            place = f"{letter}.{_short(origin.since)}.{_short(origin.until)}.{origin.offset}"
        return "|".join((self.verb, self.channel, self.message, self.argument, place))

    @classmethod
    def parse(cls, text: str) -> "Action | None":
        """The inverse of `str`, or None for anything else."""
        try:
            verb, channel, message, argument, place = text.split("|")
            origin = None
            if place:
                letter, since, until, offset = place.split(".")
                kind = _KINDS.get(letter, letter)
                origin = Query(kind, _long(since), _long(until), max(0, int(offset)))
        except (ValueError, OverflowError):
            return None
        if not re.fullmatch(ID, channel):
            return None
        return cls(verb, channel, message, argument, origin)


def _short(time: datetime) -> str:
    return urlsafe_b64encode(stamp(time).to_bytes(7)).decode().rstrip("=")


def _long(text: str) -> datetime:
    return moment(int.from_bytes(urlsafe_b64decode(f"{text}==")))
