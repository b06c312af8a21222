"""People's notes on items, as Redis holds them."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from unbraid.bot.contract.times import moment
from unbraid.core.items import ItemRecord, TextRange
from unbraid.core.items.marks import Mark, Verdict

# The fields that say where an item stands. They are replaced together, as in `change_note.lua`.
VERDICT_FIELDS = (
    "solved",
    "dismissed",
    "reopened",
    "answer",
    "answered",
    "covers",
    "marked",
    "marker",
    "marker_name",
)


@dataclass(frozen=True, slots=True)
class Note:
    """What people said of an item. It is kept under a message, and applies to whichever holds that.

    Times are stamps in strings, which Lua would round as numbers.

    Attributes:
        messages: The item's messages at the time. When the note's own is erased, it passes to the
            next of these.
        title: A title that a person gave.
        author: Who gave it.
        author_name: That person as others see them.
        dropped: Whether a manager took it out of digests.
        solved: Whether a person marked it as solved.
        dismissed: Whether a person said that it is not a question.
        reopened: Whether a person said that it is open.
        question: The id of the message that a person called a question.
        answer: The id of the message that a person chose as its answer.
        answered: That message's time.
        covers: The time of the item's last message when it was marked.
        marked: When that was.
        marker: Who marked it.
        marker_name: That person as others see them.
        taker: Who took it, or was given it.
        taker_name: That person as others see them.
        released: When its last taker let it go.
    """

    messages: tuple[str, ...] = ()
    title: str | None = None
    author: str | None = None
    author_name: str | None = None
    dropped: bool = False
    solved: bool = False
    dismissed: bool = False
    reopened: bool = False
    question: str | None = None
    answer: str | None = None
    answered: str | None = None
    covers: str | None = None
    marked: str | None = None
    marker: str | None = None
    marker_name: str | None = None
    taker: str | None = None
    taker_name: str | None = None
    released: str | None = None

    @classmethod
    def on(cls, record: ItemRecord, notes: Mapping[str, "Note"]) -> "Note":
        """All that a channel's notes say of an item."""
        note = cls()
        for message_id in record.messages:
            if message_id in notes:
                note = note.joined_with(notes[message_id])
        return note

    @property
    def is_empty(self) -> bool:
        """Whether it says nothing."""
        return replace(self, messages=(), released=None) == Note()

    @property
    def verdict(self) -> Verdict | None:
        """Where it says that the item stands."""
        if self.dismissed:
            return "no question"
        if self.solved or self.answer:
            return "solved"
        return "open" if self.reopened else None

    @property
    def mark(self) -> Mark:
        """What bears on the item's status. The answer's best part is found when it is quoted."""
        return Mark(
            says=self.verdict,
            covers=time_of(self.covers),
            made=time_of(self.marked),
            answer=TextRange(self.answer, 0, 0) if self.answer else None,
            question=self.question,
            taker=self.taker,
            messages=self.messages,
        )

    @property
    def mark_version(self) -> int:
        """A number that changes with the mark, and is 0 without one."""
        if not (self.verdict or self.taker or self.question):
            return 0
        return zlib.crc32(f"{self.verdict} {self.marked} {self.answer} {bool(self.taker)}".encode())

    def to_json(self) -> dict[str, Any]:
        """Only the fields that are set."""
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Note":
        """The inverse of `to_json`."""
        return cls(**{**fields, "messages": tuple(fields.get("messages", ()))})

    def joined_with(self, other: "Note") -> "Note":
        """This note, with what only the other says, and with the later of their verdicts."""
        is_later = other.verdict and (not self.verdict or other.mark.is_later_than(self.mark))
        verdict = {name: getattr(other if is_later else self, name) for name in VERDICT_FIELDS}
        return Note.from_json(other.to_json() | self.to_json() | verdict)


def time_of(text: str | None) -> datetime | None:
    """The time in one of a note's fields."""
    return moment(int(text)) if text else None
