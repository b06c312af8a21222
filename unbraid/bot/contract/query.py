"""What a list, a post or a button is about. It names messages and times, and never holds text."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from unbraid.bot.contract.times import EPOCH, NEVER, moment, stamp

Kind = Literal[
    "list",
    "unanswered",
    "my unanswered",
    "queue",
    "my queue",
    "people",
    "digest",
    "open digest",
    "reminder",
    "catchup",
    "recap",
    "conversation",
    "thread",
    "link",
    "suggestion",
    "welcome",
    "prompt",
]
# These letters are in buttons that people may click years from now.
_LETTERS: dict[Kind, str] = {
    "list": "l",
    "unanswered": "u",
    "my unanswered": "m",
    "queue": "q",
    "my queue": "n",
    "people": "p",
    "digest": "d",
    "catchup": "c",
    "recap": "r",
}


@dataclass(frozen=True, slots=True)
class Query:
    """Something to show of a channel.

    Attributes:
        kind: A `recap` is a `catchup` that marks nothing as read. A `welcome` and a `prompt` are
            the public replies to a mention without a command and with one.
        since: The period starts just after this.
        until: The period's end. Later messages are left out, so that all pages of a list agree.
        offset: How many entries earlier pages showed.
        message: A message of the conversation, or the one that a post replies to.
        parent: The message that a `link` or a `suggestion` leads to.
    """

    kind: Kind
    since: datetime = EPOCH
    until: datetime = NEVER
    offset: int = 0
    message: str = ""
    parent: str = ""

    @property
    def is_personal(self) -> bool:
        """Whether it covers the asker's channels, and not just one."""
        return self.kind in ("catchup", "recap")

    @property
    def is_queue(self) -> bool:
        """Whether it lists open questions: a channel's or, as a `queue`, all the asker's."""
        return self.kind.removeprefix("my ") in ("unanswered", "queue")

    @property
    def is_scheduled(self) -> bool:
        """Whether a schedule posts it."""
        return self.kind in ("digest", "open digest", "reminder")

    @property
    def is_reply(self) -> bool:
        """Whether its post is attached to `message`."""
        return self.kind in ("link", "suggestion", "welcome", "prompt")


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
        if query.kind.endswith("queue"):
            return cls("queue", channel, origin=query)
        return cls("mine" if query.is_personal else "page", channel, origin=query)

    def __str__(self) -> str:
        origin = self.origin
        place = (
            f"{_LETTERS[origin.kind]}.{_short(origin.since)}.{_short(origin.until)}.{origin.offset}"
            if origin
            else ""
        )
        return "|".join((self.verb, self.channel, self.message, self.argument, place))

    @classmethod
    def parse(cls, text: str) -> "Action | None":
        """The inverse of `str`, or None for anything else."""
        try:
            verb, channel, message, argument, place = text.split("|")
            origin = None
            if place:
                letter, since, until, offset = place.split(".")
                kind = next(kind for kind, each in _LETTERS.items() if each == letter)
                origin = Query(kind, _long(since), _long(until), max(0, int(offset)))
        except (ValueError, OverflowError, StopIteration):
            return None
        return cls(verb, channel, message, argument, origin) if channel.isalnum() else None


def _short(time: datetime) -> str:
    return urlsafe_b64encode(stamp(time).to_bytes(7)).decode().rstrip("=")


def _long(text: str) -> datetime:
    return moment(int.from_bytes(urlsafe_b64decode(f"{text}==")))
