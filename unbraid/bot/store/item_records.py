"""How items are written in Redis."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store.notes import Note, time_of
from unbraid.core.items import ItemRecord, TextRange
from unbraid.core.items.desk import replies_to, waiting_since
from unbraid.core.items.reactions import Reactions
from unbraid.core.message import Message

# Each has a sorted set, `waiting_on_` and its name.
Queued = Literal["first_reply", "helpers", "asker"]

_NO_NOTE = Note()
# No text has it, so the best part of a message that carries it is found when that is quoted.
_NO_CHECKSUM = -1


@dataclass(frozen=True, slots=True)
class StoredItem:
    """An item's record, with what a list needs to choose it without loading any message.

    Attributes:
        record: Ids and offsets, and no text. Reactions and people's marks are applied.
        author: Who opened it.
        started: When it was opened.
        ended: When its last message, or its outcome, was posted.
        answered: When its outcome was posted, if it has one.
        checksums: For each quoted message, the `checksum` of the text that the offsets lie in.
        waiting_since: When its present wait began, if it is unanswered.
        unattended_since: Since when it has waited on us with nobody on it, if it does.
        replies: How many replies it has.
        first_reply: When the first of them came.
        last_reply: The id of the last.
        speakers: Who wrote its messages.
        by_bot: Whether a program opened it.
        mark_version: That of the note whose mark is applied.
    """

    record: ItemRecord
    author: str
    started: datetime
    ended: datetime
    answered: datetime | None
    checksums: Mapping[str, int]
    waiting_since: datetime | None = None
    unattended_since: datetime | None = None
    replies: int = 0
    first_reply: datetime | None = None
    last_reply: str | None = None
    speakers: tuple[str, ...] = ()
    by_bot: bool = False
    mark_version: int = 0

    @classmethod
    def of(
        cls, record: ItemRecord, messages: Mapping[str, Message], note: Note = _NO_NOTE
    ) -> "StoredItem":
        """`messages` holds the record's own and those that it quotes, but for a chosen answer."""
        own = [messages[message_id] for message_id in record.messages]
        opening, replies = messages[record.opening.message], replies_to(record, own)
        checksums = {}
        for message_id in sorted(record.quoted):
            is_chosen = message_id == note.answer
            checksums[message_id] = _NO_CHECKSUM if is_chosen else checksum(messages[message_id])
        answered = None
        if record.outcome:
            outcome = messages.get(record.outcome.message)
            answered = outcome.time if outcome else time_of(note.answered)
        since, unattended = None, None
        if record.waiting_on:
            since = waiting_since(record, own)
        if since and record.waiting_on == "helpers" and not record.taken_by:
            left = (Reactions(record, own).unwatched_since, time_of(note.released))
            unattended = max(filter(None, (since, *left)))
        return cls(
            record=record,
            author=opening.author,
            started=messages[record.id].time,
            ended=max(filter(None, (answered, *(message.time for message in own)))),
            answered=answered,
            checksums=checksums,
            waiting_since=since,
            unattended_since=unattended,
            replies=len(replies),
            first_reply=replies[0].time if replies else None,
            last_reply=replies[-1].id if replies else None,
            speakers=tuple(sorted({message.author for message in own})),
            by_bot=opening.bot,
            mark_version=note.mark_version,
        )

    @property
    def queued(self) -> Queued | None:
        """What it waits on, if it is unanswered."""
        is_unreplied = self.record.waiting_on == "helpers" and not self.replies
        return "first_reply" if is_unreplied else self.record.waiting_on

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
            "answered": _stamp(self.answered),
            "reopened": _stamp(record.reopened),
            "checksums": dict(self.checksums),
            "unattended_since": _stamp(self.unattended_since),
            "replies": self.replies,
            "first_reply": _stamp(self.first_reply),
            "last_reply": self.last_reply,
            "speakers": self.speakers,
            "by_bot": self.by_bot,
            "mark_version": self.mark_version,
            "waiting_since": _stamp(self.waiting_since),
            "queued": self.queued,
            "owed_by": sorted({*record.addressees, *record.taken_by}),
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
            review=fields.get("review") or fields.get("reading"),  # As format 2 calls it.
            reopened=_moment(fields.get("reopened")),
        )
        return cls(
            record=record,
            author=fields["author"],
            started=moment(fields["started"]),
            ended=moment(fields["ended"]),
            answered=_moment(fields["answered"]),
            checksums=fields["checksums"],
            waiting_since=_moment(fields.get("waiting_since")),
            unattended_since=_moment(fields.get("unattended_since")),
            replies=fields.get("replies", 0),
            first_reply=_moment(fields.get("first_reply")),
            last_reply=fields.get("last_reply"),
            speakers=tuple(fields.get("speakers", ())),
            by_bot=fields.get("by_bot", False),
            mark_version=fields.get("mark_version", 0),
        )


def _stamp(time: datetime | None) -> int | None:
    return stamp(time) if time else None


def _moment(value: int | None) -> datetime | None:
    return moment(value) if value else None


def _range_to_json(text_range: TextRange) -> list[str | int]:
    return [text_range.message, text_range.start, text_range.stop]


def checksum(message: Message) -> int:
    """Sixteen bits: enough to notice an edit, and too few to tell what was said."""
    return zlib.crc32(message.text.encode(errors="replace")) & 0xFFFF
