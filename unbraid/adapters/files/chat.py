"""What every reader is given and gives back."""

import reprlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from itertools import pairwise
from typing import Literal

from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True, slots=True)
class Chat:
    """One channel, as read from a file.

    Attributes:
        name: The channel's name, or else the file's.
        messages: Oldest first, notices included. Messages of equal time keep the file's order.
        skipped: How many records were left out, by reason.
        notes: What the reader had to assume, a sentence each.
        dated: False for a log that gives only times of day, whose dates mean nothing.
    """

    name: str
    messages: tuple[Message, ...]
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    dated: bool = True


@dataclass(slots=True)
class Reading:
    """One pass over a file: the choices that settle what is ambiguous, and what the readers found on the way."""

    name: str
    channel: str | None = None
    encoding: str | None = None
    dates: DateOrder | None = None
    zone: tzinfo = UTC
    columns: tuple[str, ...] | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    dated: bool = True

    def note(self, sentence: str) -> None:
        """Record an assumption, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def choose(self, channels: Collection[str]) -> str:
        """The channel that was asked for, or the only one. It names the chat."""
        if self.channel is None:
            matches = list(channels)
        elif self.channel in channels:
            matches = [self.channel]
        else:
            matches = [name for name in channels if _folded(name) == _folded(self.channel)]
        if len(matches) != 1:
            cause = (
                f"no channel {quoted(self.channel)}"
                if self.channel
                else f"{len(channels)} channels"
            )
            names = ", ".join(
                name if name.isprintable() else quoted(name) for name in sorted(channels)
            )
            raise UnbraidError(f"it holds {cause}; give --channel with one of: {names}")
        self.name = matches[0]
        return self.name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().removeprefix("#").casefold()


def oldest_first(messages: Sequence[Message]) -> list[Message]:
    """Sort by time. Equal times keep their order, which is reversed in a file that runs newest first throughout."""
    steps = [
        later.time > earlier.time
        for earlier, later in pairwise(messages)
        if later.time != earlier.time
    ]
    newest_first = len(steps) > 1 and not any(steps)
    return sorted(
        reversed(messages) if newest_first else messages, key=lambda message: message.time
    )


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough for a one-line error."""
    text = repr(value[:60]) if isinstance(value, str) else reprlib.repr(value)
    return text if len(text) <= 60 else f"{text[:58]}…"
