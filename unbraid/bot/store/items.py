"""Items out of the store. The cost of each call follows the items, and not the messages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the worker has come with a period.

    Attributes:
        messages: How many the period has.
        waiting: How many of them are new or changed, and not yet taken up.
        failed: How many the engine or the reader failed on.
        was_read: Whether the whole channel was ever read into items.
        is_behind: Whether any work that bears on the period remains.
    """

    messages: int
    waiting: int
    failed: int
    was_read: bool
    is_behind: bool

    @property
    def is_current(self) -> bool:
        """Whether the period's items are all there."""
        return not self.is_behind and (self.was_read or not self.messages)


async def read_progress(
    store: Store, channel: Channel, since: datetime, until: datetime
) -> Progress:
    """Of the period after `since` and up to `until`."""
    counts = await scripts.run(store, "progress", channel, stamp(since) + 1, stamp(until))
    messages, waiting, failed, was_read, is_behind = counts
    return Progress(messages, waiting, failed, bool(was_read), bool(is_behind))


async def read_items(
    store: Store, channel: Channel, ids: Sequence[bytes | str]
) -> list[StoredItem]:
    """Those of the items that are stored."""
    found = []
    for chunk in chunks(ids, 200):
        for record in await store.call("HMGET", key(channel, "items"), *chunk):
            if record:
                found.append(StoredItem.from_json(json.loads(record)))
    return found


async def items_in_period(
    store: Store, channel: Channel, since: datetime, until: datetime, limit: int
) -> tuple[list[StoredItem], datetime | None]:
    """The items that span part of a period, oldest first.

    If there are more than `limit`, the latest are given, with the time from which they are all.
    """
    order = key(channel, "item_order")
    ids = await store.call("ZREVRANGEBYSCORE", order, "+inf", f"({stamp(since)}")
    found: list[StoredItem] = []
    for chunk in chunks(ids, 200):
        found += [item for item in await read_items(store, channel, chunk) if item.started <= until]
        if len(found) > limit:
            break
    cut = found[limit].ended if len(found) > limit else None
    return sorted(found[:limit], key=_position), cut


async def items_of_conversation(
    store: Store, channel: Channel, conversation: str, near: str
) -> list[StoredItem]:
    """Oldest first. Of a very long one, only those near a message."""
    _, ids = await scripts.run(store, "members", channel, conversation, near)
    return sorted(await read_items(store, channel, ids.split()), key=_position)


async def items_owed_by(store: Store, channel: Channel, person: str) -> list[StoredItem]:
    """The open asks that were put to a person, or that they took. Oldest first."""
    pairs = await store.call("ZRANGEBYLEX", key(channel, "owed"), f"[{person} ", f"({person}!")
    ids = [pair.rpartition(b" ")[2] for pair in pairs]
    return sorted(await read_items(store, channel, ids), key=_position)


async def items_near(
    store: Store, channel: Channel, time: datetime, count: int
) -> list[StoredItem]:
    """Up to `count` items on each side of a time, the nearest first."""
    order = key(channel, "item_order")
    earlier = await store.call("ZREVRANGEBYSCORE", order, stamp(time), "-inf", "LIMIT", 0, count)
    later = await store.call("ZRANGEBYSCORE", order, f"({stamp(time)}", "+inf", "LIMIT", 0, count)
    found = await read_items(store, channel, [*earlier, *later])
    return sorted(found, key=lambda item: max(item.started - time, time - item.ended))


async def messages_in_period(
    store: Store, channel: Channel, item: StoredItem, since: datetime, until: datetime
) -> tuple[str, ...]:
    """The ids of an item's messages that lie after `since` and up to `until`."""
    ids = item.record.messages
    if since < item.started and item.ended <= until:
        return ids
    inside = []
    for chunk in chunks(ids):
        scores = await store.call("ZMSCORE", key(channel, "order"), *chunk)
        for message_id, score in zip(chunk, scores, strict=True):
            if score is not None and since < moment(score) <= until:
                inside.append(message_id)
    return tuple(inside)


def _position(item: StoredItem) -> tuple[datetime, str]:
    return item.started, item.record.id
