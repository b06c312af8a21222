"""Messages and conversations out of the store."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import unpack_message, unpack_placement
from unbraid.core.message import Conversation, Message, Placement

_SEARCHED_FOR_A_PERSON = 10_000
_MOST_ADDRESSED = 50


async def _read_placed(
    store: Store, channel: Channel, kind: str, ids: Sequence[str]
) -> list[tuple[Message, Placement]]:
    """A message that has no placement yet stands in a conversation of its own."""
    found = []
    for chunk in chunks(ids, 100):
        records, placements = await scripts.run(store, "read", channel, kind, *chunk)
        pairs = zip(json.loads(records), placements.decode().split("\n"), strict=False)
        for record, packed in pairs:
            message = unpack_message(record)
            alone = Placement(message.id, message.id, None, 0.0)
            found.append((message, unpack_placement(message.id, packed) if packed else alone))
    return found


async def read_messages(
    store: Store, channel: Channel, ids: Collection[str], *, or_kept: bool = True
) -> dict[str, Message]:
    """Those of the messages that are stored, or are part of a kept answer."""
    found = await _read_placed(store, channel, "or kept" if or_kept else "messages", list(ids))
    return {message.id: message for message, _ in found}


async def read_conversation(
    store: Store,
    channel: Channel,
    conversation: str,
    since: datetime,
    until: datetime,
    near: str = "",
) -> Conversation:
    """A conversation, with its messages after `since` and up to `until`, which may be none.

    Given a message to be `near`, it has at most a thousand.
    """
    ids, _ = await scripts.run(store, "members", channel, conversation, near)
    found = await _read_placed(store, channel, "messages", ids.decode().split())
    found = [pair for pair in found if since < pair[0].time <= until]
    found.sort(key=lambda pair: (pair[0].time, pair[0].id))
    messages = tuple(message for message, _ in found)
    placements = tuple(placement for _, placement in found)
    return Conversation(conversation, messages, placements)


async def locate(
    store: Store, channel: Channel, message_id: str
) -> tuple[Message, Placement] | None:
    """A message or, if it was deleted, the one that has stood for it since."""
    visited = set()
    while message_id and message_id not in visited:
        visited.add(message_id)
        if found := await _read_placed(store, channel, "messages", [message_id]):
            return found[0]
        heir = await store.call("HGET", key(channel, "heirs"), message_id)
        message_id = heir.decode() if heir else ""
    return None


async def time_beside(
    store: Store, channel: Channel, time: datetime, steps: int
) -> datetime | None:
    """The time of the message that many after a time, or before it if negative, if there is one."""
    command, end = ("ZRANGEBYSCORE", "+inf") if steps > 0 else ("ZREVRANGEBYSCORE", "-inf")
    only_that_one = ("WITHSCORES", "LIMIT", abs(steps) - 1, 1)
    found = await store.call(command, key(channel, "order"), stamp(time), end, *only_that_one)
    return moment(found[1]) if found else None


async def threads_since(store: Store, channel: Channel, since: datetime) -> dict[str, str | None]:
    """The thread, if any, of each message after a time."""
    ids = await store.call("ZRANGEBYSCORE", key(channel, "order"), f"({stamp(since)}", "+inf")
    threads = {}
    for chunk in chunks([message_id.decode() for message_id in ids]):
        messages = await read_messages(store, channel, chunk)
        for message in messages.values():
            threads[message.id] = message.thread
    return threads


async def count_since(store: Store, channel: Channel, since: datetime) -> int:
    """How many messages came after a time."""
    return int(await store.call("ZCOUNT", key(channel, "order"), f"({stamp(since)}", "+inf"))


async def count_set_aside(store: Store, channel: Channel) -> int:
    """How many messages the engine could not read."""
    return int(await store.call("SCARD", key(channel, "aside")))


async def has_spoken(store: Store, channel: Channel, person: str) -> bool:
    """Whether any of a channel's stored messages is a person's."""
    return await store.call("ZSCORE", key(channel, "spoke"), person) is not None


@dataclass(frozen=True, slots=True)
class Involvement:
    """When a person spoke in a period, and the latest messages that mention or reply to them."""

    spoke: Sequence[datetime]
    addressed: Sequence[Message]


async def read_involvement(
    store: Store, channel: Channel, person: str, since: datetime, until: datetime
) -> Involvement:
    """Redis does the searching, so that the period's messages are never loaded."""
    period = (f"({stamp(since)}", stamp(until))
    limits = (_SEARCHED_FOR_A_PERSON, _MOST_ADDRESSED)
    times, records = await scripts.run(store, "involving", channel, person, *period, *limits)
    spoke = [moment(time) for time in times.split()]
    return Involvement(spoke, [unpack_message(record) for record in json.loads(records)])


async def count_request(store: Store, space: Space, person: str) -> int:
    """Count a request, and give the person's total for this minute."""
    return int(await scripts.run(store, "count_request", space, subject=person))
