"""Which waits a reminder has named, so that each is named once."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import items, scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key

_AT_ONCE = 50


async def unreminded(
    store: Store, channel: Channel, since: datetime, until: datetime
) -> AsyncIterator[list[StoredItem]]:
    """The unnamed questions that were left waiting on us in a period, longest waiting first."""
    for ids in chunks(await waiting_on_us(store, channel, until), _AT_ONCE):
        due = []
        for item in await items.read_items(store, channel, [item_id for _, item_id in ids]):
            if item.unattended_since and since < item.unattended_since <= until:
                due.append(item)
        named = await _named(store, channel, due)
        yield [item for item in due if not _is_named(item, named)]


async def waiting_on_us(store: Store, channel: Channel, until: datetime) -> list[tuple[float, str]]:
    """The stamps and ids of the questions whose wait began by a time, longest waiting first."""
    waiting = []
    for name in ("waiting_on_first_reply", "waiting_on_helpers"):
        found = await store.call("ZRANGEBYSCORE", key(channel, name), 0, stamp(until), "WITHSCORES")
        for item_id, score in zip(found[::2], found[1::2], strict=True):
            waiting.append((float(score), item_id.decode()))
    return sorted(waiting)


async def set_reminded(
    store: Store, channel: Channel, ids: Sequence[str], until: datetime | None
) -> None:
    """Note that those of the items' waits that began by a time are named. None takes that back."""
    for chunk in chunks(ids):
        await scripts.run(store, "set_reminded", channel, stamp(until) if until else "", *chunk)


async def _named(store: Store, channel: Channel, due: Sequence[StoredItem]) -> dict[str, datetime]:
    """An item's id may move to another of its messages, so all of them are looked up."""
    named = {}
    for ids in chunks([message_id for item in due for message_id in item.record.messages]):
        scores = await store.call("ZMSCORE", key(channel, "reminded"), *ids)
        for message_id, score in zip(ids, scores, strict=True):
            if score is not None:
                named[message_id] = moment(score)
    return named


def _is_named(item: StoredItem, named: dict[str, datetime]) -> bool:
    times = [named[message_id] for message_id in item.record.messages if message_id in named]
    return bool(times) and max(times) >= (item.unattended_since or item.started)
