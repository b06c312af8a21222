"""Kept answers: a question and its answer, which outlive the retention period.

Each has its own copy of the two messages, with an index beside the channel's. Expiry passes them
by. Every other erasure, and every edit, reaches them in the script that it reaches the rest in.
"""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, now, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.durability import on_disk
from unbraid.bot.store.index_terms import pack_terms
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem, checksum
from unbraid.bot.store.keys import declared_for, key
from unbraid.bot.store.queue import Backlog, announce, announce_backlog
from unbraid.bot.store.records import pack_fields, unpack_fields, unpack_message
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import Timetable
from unbraid.core.items import MINOR_BELOW, ItemKind, ItemRecord, TextRange, as_range
from unbraid.core.message import Message

# The channels whose kept answers need a worker.
FOR_WORKERS = Timetable("keeping")


def for_gateways(platform: str) -> Timetable:
    """Every channel that keeps anything, with when its gateway is next to see to that."""
    return Timetable("kept", platform)


@dataclass(frozen=True, slots=True)
class KeptRecord:
    """Ids and offsets, as in an `ItemRecord`.

    Attributes:
        messages: The question's id, which names it, and then the answer's. News may have no answer.
        checksums: As in a `StoredItem`.
        by_staff: Whether a person chose it, so that the reader may not change it.
    """

    messages: tuple[str, ...]
    kind: ItemKind
    title: tuple[TextRange, ...]
    opening: TextRange
    outcome: TextRange | None
    checksums: dict[str, int]
    by_staff: bool

    @classmethod
    def of(cls, item: StoredItem, *, by_staff: bool) -> "KeptRecord":
        """An item's opening and its outcome, and none of its other messages."""
        record = item.record
        opening, outcome = record.opening, record.outcome
        ids = tuple(dict.fromkeys([opening.message, (outcome or opening).message]))
        title = record.title if record.title[0].message == opening.message else (opening,)
        checksums = {message_id: item.checksums[message_id] for message_id in ids}
        return cls(ids, record.kind, title, opening, outcome, checksums, by_staff)

    @property
    def id(self) -> str:
        return self.messages[0]

    def answered_by(self, answer: Message) -> "KeptRecord":
        """The same question with the answer that a person chose."""
        checksums = {self.id: self.checksums[self.id], answer.id: checksum(answer)}
        chosen = replace(self, outcome=as_range(answer), checksums=checksums, by_staff=True)
        return replace(chosen, messages=(self.id, answer.id))


@dataclass(frozen=True, slots=True)
class KeptAnswer:
    """A record with its messages, and how often its question was asked again."""

    record: KeptRecord
    messages: Mapping[str, Message]
    repeats: int

    @property
    def question(self) -> Message:
        return self.messages[self.record.id]

    @property
    def answer(self) -> Message | None:
        outcome = self.record.outcome
        return self.messages[outcome.message] if outcome else None

    @property
    def item(self) -> StoredItem:
        """As lists and searches take it."""
        kept = self.record
        record = ItemRecord(
            id=kept.id,
            conversation=kept.id,
            messages=kept.messages,
            kind=kept.kind,
            status="solved" if kept.kind == "ask" else "discussion",
            waiting_on=None,
            title=kept.title,
            opening=kept.opening,
            outcome=kept.outcome,
            importance=MINOR_BELOW,
            confidence=1.0,
        )
        return replace(StoredItem.of(record, self.messages), checksums=kept.checksums)


async def keep(
    store: Store, channel: Channel, record: KeptRecord, checked: datetime | None = None
) -> bool:
    """False if a message is gone, or if staff chose otherwise. The caller calls `announce_kept`.

    `checked` is when the platform gave the messages, if they are not the channel's stored ones.
    """
    held: dict[str, bytes] = {}
    for name in ("kept_messages", "messages", "older"):
        if missing := [each for each in record.messages if each not in held]:
            found = await store.call("HMGET", key(channel, name), *missing)
            held |= {each: one for each, one in zip(missing, found, strict=True) if one}
    if len(held) < len(record.messages):
        return False

    arguments: list[Argument] = []
    messages = [unpack_message(json.loads(held[each])) for each in record.messages]
    for message in messages:
        arguments += [held[message.id], pack_terms(message)]
    checked = checked or await _last_compared(store, channel, messages[0].time)
    packed = pack_fields(record)
    return bool(await scripts.run(store, "keep", channel, packed, stamp(checked), *arguments))


async def _last_compared(store: Store, channel: Channel, since: datetime) -> datetime:
    """When the stored messages from a time on were last known to be as the platform has them."""
    state = await read_state(store, channel)
    if state.unchecked_until and since <= state.unchecked_until:
        return EPOCH
    return state.read_until or EPOCH


async def announce_kept(store: Store, channel: Channel) -> None:
    """Have a worker and a gateway see to whatever a channel's kept answers need."""
    await FOR_WORKERS.put_by(store, channel, now())
    await for_gateways(channel.space.platform).put(store, channel, now())
    await announce_backlog(store, channel)


async def drop(store: Store, channel: Channel, questions: Sequence[str], *, by_staff: bool) -> None:
    """What staff drop is not kept again unless they ask. Only they drop what they chose."""
    who = "staff" if by_staff else "reader"
    for chunk in chunks(questions, 10):
        flags = await scripts.run(store, "drop_kept", channel, who, *chunk)
        store.note_erasure()
        await announce(store, {channel: Backlog(*flags)})


async def drop_all(store: Store, channel: Channel) -> None:
    """Keep nothing, now or later, until somebody chooses to again. That is then on disk."""
    names = [name for name in declared_for("channel") if name.startswith(("kept", "older"))]
    async with on_disk(store):
        await scripts.run(store, "drop_all_kept", channel, stamp(now()), *names)
        store.note_erasure()


async def count(store: Store, channel: Channel) -> int:
    """How many answers a channel keeps."""
    return int(await store.call("HLEN", key(channel, "kept")))


async def read(store: Store, channel: Channel, questions: Sequence[str]) -> list[KeptAnswer]:
    """Those that are kept, in the same order."""
    return await _read(store, channel, "questions", questions)


async def read_at(store: Store, channel: Channel, stamps: Sequence[int]) -> list[KeptAnswer]:
    """Those with a message that was posted at any of some times."""
    return await _read(store, channel, "times", stamps)


async def read_ranked(store: Store, channel: Channel, offset: int, size: int) -> list[KeptAnswer]:
    """The most often repeated first, and of equals the newest."""
    ids = await store.call("ZREVRANGE", key(channel, "kept_ranking"), offset, offset + size - 1)
    return await _read(store, channel, "questions", ids)


async def read_all(store: Store, channel: Channel) -> AsyncIterator[KeptAnswer]:
    """In no order."""
    questions = {question async for question, _ in store.scan_fields(key(channel, "kept"))}
    for chunk in chunks(sorted(questions), 200):
        for answer in await _read(store, channel, "questions", chunk):
            yield answer


async def _read(
    store: Store, channel: Channel, by: str, values: Sequence[Argument]
) -> list[KeptAnswer]:
    found = []
    for packed in await scripts.run(store, "kept_matches", channel, by, *values) if values else ():
        repeats, record, *records = packed.split(b"\n")
        if all(records):  # Otherwise it is in the middle of being restored.
            messages = [unpack_message(json.loads(each)) for each in records]
            by_id = {message.id: message for message in messages}
            found.append(KeptAnswer(unpack_fields(KeptRecord, record), by_id, int(repeats)))
    return found
