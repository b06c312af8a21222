"""What every reader is given and gives back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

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


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough for a one-line error."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:58]}…"
