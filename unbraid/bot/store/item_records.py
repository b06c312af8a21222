"""How items and people's notes on them are written in Redis."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from unbraid.bot.contract.times import moment, stamp
from unbraid.core.items import MINOR_BELOW, ItemRecord, TextRange, WaitingOn, as_range
from unbraid.core.items.desk import waiting_since
from unbraid.core.message import Message


@dataclass(frozen=True, slots=True)
class StoredItem:
    """An item's record, with what a list needs to choose it without loading any message.

    Attributes:
        record: Ids and offsets, and no text.
        author: Who opened it.
        started: When it was opened.
        ended: When its last message, or its outcome, was posted.
        answered: When its outcome was posted, if it has one.
        checksums: For each quoted message, the `checksum` of the text that the offsets lie in.
        waiting_since: When its present wait began, if the reader takes it for unanswered.
        queued: Whom it waits on, once people's corrections are counted.
        owed_by: Whom it was put to and who took it, likewise.
    """

    record: ItemRecord
    author: str
    started: datetime
    ended: datetime
    answered: datetime | None
    checksums: Mapping[str, int]
    waiting_since: datetime | None = None
    queued: WaitingOn | None = None
    owed_by: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: ItemRecord, messages: Mapping[str, Message]) -> "StoredItem":
        """`messages` holds the record's own and those that it quotes."""
        times = [messages[message_id].time for message_id in (*record.messages, *record.quoted)]
        own = [messages[message_id] for message_id in record.messages]
        return cls(
            record=record,
            author=messages[record.opening.message].author,
            started=messages[record.id].time,
            ended=max(times),
            answered=messages[record.outcome.message].time if record.outcome else None,
            checksums={each: checksum(messages[each]) for each in sorted(record.quoted)},
            waiting_since=waiting_since(record, own) if record.waiting_on else None,
        )

    def corrected(self, note: "Note") -> "StoredItem":
        """The item as people said that it is."""
        item, record = self, self.record
        if note.dismissed:
            record = replace(_settled(record), kind="talk", status="discussion", importance=0.0)
        elif note.answer and note.answered:
            # No checksum is -1, so the answer's best part is found when it is quoted.
            checksums = {**self.checksums, note.answer: -1}
            item = replace(self, answered=moment(int(note.answered)), checksums=checksums)
            record = replace(_settled(record), outcome=TextRange(note.answer, 0, 0))
        elif note.solved:
            record = _settled(record)
        elif note.taker and record.waiting_on:
            record = replace(record, taken_by=(note.taker, *record.taken_by), confidence=1.0)
        return replace(item, record=record)

    def indexed(self, note: "Note") -> "StoredItem":
        """The item as it is stored: the reader's record, filed as the corrections say."""
        record = self.corrected(note).record
        owed_by = tuple(sorted({*record.addressees, *record.taken_by}))
        return replace(self, queued=record.waiting_on, owed_by=owed_by)

    def to_json(self) -> dict[str, Any]:
        """The scripts read `id`, `conversation`, `messages`, `ended` and the last three."""
        record = self.record
        return {
            **asdict(record),
            "title": [_range_to_json(part) for part in record.title],
            "opening": _range_to_json(record.opening),
            "outcome": _range_to_json(record.outcome) if record.outcome else None,
            "author": self.author,
            "started": stamp(self.started),
            "ended": stamp(self.ended),
            "answered": stamp(self.answered) if self.answered else None,
            "checksums": dict(self.checksums),
            "waiting_since": stamp(self.waiting_since) if self.waiting_since else None,
            "queued": self.queued,
            "owed_by": self.owed_by,
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "StoredItem":
        """The inverse of `to_json`."""
        record = ItemRecord(
            id=fields["id"],
            conversation=fields["conversation"],
            messages=tuple(fields["messages"]),
            kind=fields["kind"],
            status=fields["status"],
            waiting_on=fields["waiting_on"],
            title=tuple(TextRange(*part) for part in fields["title"]),
            opening=TextRange(*fields["opening"]),
            outcome=TextRange(*fields["outcome"]) if fields["outcome"] else None,
            importance=fields["importance"],
            confidence=fields["confidence"],
            addressees=tuple(fields["addressees"]),
            taken_by=tuple(fields.get("taken_by", ())),
            outcome_chance=fields.get("outcome_chance", 0.0),
            reading=fields.get("reading"),
        )
        return cls(
            record=record,
            author=fields["author"],
            started=moment(fields["started"]),
            ended=moment(fields["ended"]),
            answered=moment(fields["answered"]) if fields["answered"] else None,
            checksums=fields["checksums"],
            waiting_since=moment(waited) if (waited := fields.get("waiting_since")) else None,
            queued=fields.get("queued"),
            owed_by=tuple(fields.get("owed_by", ())),
        )


def _settled(record: ItemRecord) -> ItemRecord:
    return replace(
        record,
        kind="ask",
        status="solved",
        waiting_on=None,
        addressees=(),
        taken_by=(),
        confidence=1.0,
    )


def plain_record(conversation: str, messages: Sequence[Message]) -> ItemRecord:
    """An item of messages in which the reader found none, for people who want one all the same."""
    opening = as_range(messages[0])
    return ItemRecord(
        id=messages[0].id,
        conversation=conversation,
        messages=tuple(message.id for message in messages),
        kind="talk",
        status="discussion",
        waiting_on=None,
        title=(opening,),
        opening=opening,
        outcome=None,
        importance=MINOR_BELOW,
        confidence=1.0,
    )


def _range_to_json(text_range: TextRange) -> list[str | int]:
    return [text_range.message, text_range.start, text_range.stop]


def checksum(message: Message) -> int:
    """Sixteen bits: enough to notice an edit, and too few to tell what was said."""
    return zlib.crc32(message.text.encode(errors="replace")) & 0xFFFF


@dataclass(frozen=True, slots=True)
class Note:
    """What people said of an item. It is kept under a message, and applies to whichever holds that.

    Attributes:
        messages: The item's messages at the time. When the note's own is erased, it passes to the
            next of these.
        title: A title that a person gave.
        author: Who gave it.
        author_name: That person as others see them.
        solved: Whether a person marked it as solved.
        dropped: Whether a manager took it out of digests.
        dismissed: Whether a person said that it is not a question.
        answer: The id of the message that a person chose as its answer.
        answered: That message's time, as a stamp. Lua would round it as a number.
        taker: Who took it.
        taker_name: That person as others see them.
    """

    messages: tuple[str, ...] = ()
    title: str | None = None
    author: str | None = None
    author_name: str | None = None
    solved: bool = False
    dropped: bool = False
    dismissed: bool = False
    answer: str | None = None
    answered: str | None = None
    taker: str | None = None
    taker_name: str | None = None

    @classmethod
    def on(cls, record: ItemRecord, notes: Mapping[str, "Note"]) -> "Note":
        """All that a channel's notes say of an item."""
        note = cls()
        for message_id in record.messages:
            if message_id in notes:
                note = note.filled_from(notes[message_id])
        return note

    @property
    def is_empty(self) -> bool:
        """Whether it says nothing."""
        return replace(self, messages=()) == Note()

    def to_json(self) -> dict[str, Any]:
        """Only the fields that are set."""
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Note":
        """The inverse of `to_json`."""
        return cls(**{**fields, "messages": tuple(fields.get("messages", ()))})

    def filled_from(self, other: "Note") -> "Note":
        """This note, with what only the other says. Items that are joined bring a note each."""
        return Note.from_json(other.to_json() | self.to_json())
