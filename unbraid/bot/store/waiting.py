"""The open questions, in order of waiting. The cost follows the page, and not the queue."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import items, scripts
from unbraid.bot.store.connection import Store
from unbraid.core.items.desk import STALE_AFTER, QueueGroup, queue_group

# What `lua/waiting.lua` gives, in order: each part's group, and whether its questions have a reply.
_PARTS: tuple[tuple[QueueGroup, bool], ...] = (
    ("helpers", False),
    ("helpers", True),
    ("asker", True),
    ("stale", False),
    ("stale", True),
    ("stale", True),
)


@dataclass(frozen=True, slots=True)
class Waiting:
    """An open question's place in the queue."""

    channel: Channel
    item: str
    group: QueueGroup
    has_reply: bool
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
    for (group, has_reply), (size, head) in zip(_PARTS, parts, strict=True):
        sizes[group] += size
        for item, time in zip(head[::2], head[1::2], strict=True):
            first.append(Waiting(channel, item.decode(), group, has_reply, moment(time)))
    return QueueHead(first, sizes, expired)


async def read_owed(
    store: Store, channel: Channel, since: datetime, present: datetime, person: str
) -> QueueHead:
    """Likewise, but all of those that a person took or that were put to them."""
    first = []
    for item in await items.items_owed_by(store, channel, person):
        waiting_on, began = item.record.waiting_on, item.waiting_since
        if waiting_on and began and began > since:
            group = queue_group(waiting_on, began, present)
            first.append(Waiting(channel, item.record.id, group, bool(item.replies), began))
    return QueueHead(first, Counter(waiting.group for waiting in first))
