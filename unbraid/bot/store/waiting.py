"""The open questions, in order of waiting. The cost follows the page, and not the queue."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import items, scripts
from unbraid.bot.store.connection import Store
from unbraid.core.items.desk import STALE_AFTER, QueueGroup, queue_group

_PARTS: tuple[QueueGroup, ...] = ("helpers", "asker", "stale", "stale")


@dataclass(frozen=True, slots=True)
class Waiting:
    """An open question's place in the queue."""

    channel: Channel
    item: str
    group: QueueGroup
    since: datetime


@dataclass(frozen=True, slots=True)
class QueueHead:
    """The first of each group, how many each has, and how many lately expired unanswered."""

    first: list[Waiting]
    sizes: Counter[QueueGroup]
    expired: int = 0


async def read_head(
    store: Store, channel: Channel, since: datetime, present: datetime, limit: int
) -> QueueHead:
    """Of the questions whose wait began after `since`, up to `limit` of each group."""
    times = (stamp(since), stamp(present - STALE_AFTER))
    expired, *parts = await scripts.run(store, "waiting", channel, *times, limit)
    first, sizes = [], Counter[QueueGroup]()
    for group, (size, head) in zip(_PARTS, parts, strict=True):
        sizes[group] += size
        for item, time in zip(head[::2], head[1::2], strict=True):
            first.append(Waiting(channel, item.decode(), group, moment(time)))
    return QueueHead(first, sizes, expired)


async def read_owed(
    store: Store, channel: Channel, since: datetime, present: datetime, person: str
) -> QueueHead:
    """Likewise, but all of those that a person took or that were put to them."""
    first = []
    for item in await items.items_owed_by(store, channel, person):
        if item.queued and item.waiting_since and item.waiting_since > since:
            group = queue_group(item.queued, item.waiting_since, present)
            first.append(Waiting(channel, item.record.id, group, item.waiting_since))
    return QueueHead(first, Counter(waiting.group for waiting in first))
