"""Conversations out of the store, and people's corrections into it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack, unpack_message, unpack_placement
from unbraid.core.engine.grouping import conversations
from unbraid.core.message import Conversation, Message, Placement

MAX_PERIOD_MESSAGES = 10_000


@dataclass(frozen=True, slots=True)
class Note:
    """What people said of a conversation. `author` gave the title."""

    title: str | None = None
    author: str | None = None
    solved: bool = False


@dataclass(frozen=True, slots=True)
class Period:
    """The conversations with a message in a period. `cut` is where it starts instead, if it had too many messages."""

    conversation_ids: tuple[str, ...]
    unplaced: int
    cut: datetime | None


async def read_period(store: Store, channel: Channel, since: datetime, until: datetime) -> Period:
    """Which conversations have a message after `since` and up to `until`."""
    ids, unplaced, cut = await scripts.run(
        store, "period", channel, f"({stamp(since)}", stamp(until), MAX_PERIOD_MESSAGES
    )
    return Period(tuple(ids.decode().split()), unplaced, moment(cut) if cut else None)


async def _read(
    store: Store, channel: Channel, kind: str, ids: Sequence[str]
) -> dict[str, tuple[Message, Placement]]:
    found = {}
    for chunk in chunks(ids, 100):
        records, placements = await scripts.run(store, "read", channel, kind, *chunk)
        for record, placement in zip(
            json.loads(records), placements.decode().split("\n"), strict=False
        ):
            message = unpack_message(record)
            found[message.id] = (
                message,
                unpack_placement(message.id, placement or f"{message.id}  0"),
            )
    return found


async def read_messages(store: Store, channel: Channel, ids: Sequence[str]) -> dict[str, Message]:
    """Those of the messages that are stored."""
    return {
        each: message
        for each, (message, _) in (await _read(store, channel, "messages", ids)).items()
    }


async def read_conversations(
    store: Store, channel: Channel, ids: Sequence[str], since: datetime, until: datetime
) -> list[Conversation]:
    """Conversations, each with all its messages after `since` and up to `until`."""
    found = (await _read(store, channel, "conversations", ids)).values()
    pairs = sorted(
        (pair for pair in found if since < pair[0].time <= until),
        key=lambda pair: (pair[0].time, pair[0].id),
    )
    return conversations([message for message, _ in pairs], [placement for _, placement in pairs])


async def locate(
    store: Store, channel: Channel, message_id: str
) -> tuple[Message, Placement] | None:
    """A message or, if it was deleted, the one that stands for its conversation since."""
    visited = set()
    while message_id and message_id not in visited:
        visited.add(message_id)
        if found := await _read(store, channel, "messages", [message_id]):
            return found[message_id]
        message_id = (await store.call("HGET", key(channel, "heirs"), message_id) or b"").decode()
    return None


async def time_beside(
    store: Store, channel: Channel, time: datetime, steps: int
) -> datetime | None:
    """The time of the message that many after a time, or before it if negative. None if there are fewer."""
    read, end = ("ZRANGEBYSCORE", "+inf") if steps > 0 else ("ZREVRANGEBYSCORE", "-inf")
    found = await store.call(
        read, key(channel, "order"), stamp(time), end, "WITHSCORES", "LIMIT", abs(steps) - 1, 1
    )
    return moment(found[1]) if found else None


async def threads_since(store: Store, channel: Channel, since: datetime) -> dict[str, str | None]:
    """The thread, if any, of each message after a time."""
    ids = await store.call("ZRANGEBYSCORE", key(channel, "order"), f"({stamp(since)}", "+inf")
    threads: dict[str, str | None] = {}
    for chunk in chunks([each.decode() for each in ids]):
        threads |= {
            each: message.thread
            for each, message in (await read_messages(store, channel, chunk)).items()
        }
    return threads


async def count_since(store: Store, channel: Channel, since: datetime) -> int:
    """How many messages came after a time."""
    return int(await store.call("ZCOUNT", key(channel, "order"), f"({stamp(since)}", "+inf"))


async def count_set_aside(store: Store, channel: Channel) -> int:
    """How many messages the engine could not read."""
    return int(await store.call("SCARD", key(channel, "aside")))


async def last_spoke(store: Store, channel: Channel, person: str) -> datetime | None:
    """When a person last posted in a channel."""
    found = await store.call("ZSCORE", key(channel, "spoke"), person)
    return moment(found) if found else None


async def last_caught_up(store: Store, space: Space, person: str) -> datetime | None:
    """When a person last asked what they missed."""
    found = await store.call("HGET", key(space, "caught_up"), person)
    return moment(found) if found else None


async def mark_caught_up(store: Store, space: Space, person: str, time: datetime) -> None:
    """Start the person's next catch-up from a time."""
    await store.call("HSET", key(space, "caught_up"), person, stamp(time))


async def read_notes(store: Store, channel: Channel) -> dict[str, Note]:
    """The notes, by conversation id."""
    found = await store.call("HGETALL", key(channel, "notes"))
    return {conversation.decode(): Note(**json.loads(note)) for conversation, note in found.items()}


async def correct(
    store: Store, channel: Channel, pins: Mapping[str, str], notes: Mapping[str, Note]
) -> None:
    """Fix messages in conversations, whatever the engine says from now on, and write those conversations' notes."""
    fields = {
        each: {name: value for name, value in asdict(note).items() if value}
        for each, note in notes.items()
    }
    await scripts.run(store, "correct", channel, pack({"pins": dict(pins), "notes": fields}))


async def count_request(store: Store, space: Space, person: str) -> int:
    """Count a request, and give the person's total for this minute."""
    return int(await scripts.run(store, "count_request", space, subject=person))
