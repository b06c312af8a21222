"""How items and people's notes on them are written in Redis."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from unbraid.bot.contract.times import moment, stamp
from unbraid.core.items import MINOR_BELOW, ItemRecord, TextRange, as_range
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
    """

    record: ItemRecord
    author: str
    started: datetime
    ended: datetime
    answered: datetime | None
    checksums: Mapping[str, int]

    @classmethod
    def of(cls, record: ItemRecord, messages: Mapping[str, Message]) -> "StoredItem":
        """`messages` holds the record's own and those that it quotes."""
        times = [messages[message_id].time for message_id in (*record.messages, *record.quoted)]
        return cls(
            record=record,
            author=messages[record.opening.message].author,
            started=messages[record.id].time,
            ended=max(times),
            answered=messages[record.outcome.message].time if record.outcome else None,
            checksums={each: checksum(messages[each]) for each in sorted(record.quoted)},
        )

    def to_json(self) -> dict[str, Any]:
        """The scripts read `id`, `conversation`, `messages`, `owed_by` and `ended`."""
        record = self.record
        return {
            **asdict(record),
            "title": [_range_to_json(part) for part in record.title],
            "opening": _range_to_json(record.opening),
            "outcome": _range_to_json(record.outcome) if record.outcome else None,
            "owed_by": sorted({*record.addressees, *record.taken_by}),
            "author": self.author,
            "started": stamp(self.started),
            "ended": stamp(self.ended),
            "answered": stamp(self.answered) if self.answered else None,
            "checksums": dict(self.checksums),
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
        )
        return cls(
            record=record,
            author=fields["author"],
            started=moment(fields["started"]),
            ended=moment(fields["ended"]),
            answered=moment(fields["answered"]) if fields["answered"] else None,
            checksums=fields["checksums"],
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
    """

    messages: tuple[str, ...] = ()
    title: str | None = None
    author: str | None = None
    author_name: str | None = None
    solved: bool = False
    dropped: bool = False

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
