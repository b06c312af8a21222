"""Keeping a forum post's title and state for as long as any of its replies is held.

They are stored with the post's first message. Once that is too old to hold, a heading takes its
place: a message with its id and its author, that says only the title, dated just before the
oldest reply.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.times import EPOCH, now, stamp
from unbraid.bot.store import held, ingest, keeping, loading, queue, reactions
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state
from unbraid.core.message import Message

_INSTANT = timedelta(microseconds=1)
_AT_ONCE = 500


def may_be_heading(message: Message) -> bool:
    """Whether its time may not be the platform's."""
    return message.title == message.text


async def with_headings(
    store: Store, channel: Channel, revisions: Sequence[Revision], default_days: int
) -> list[Revision]:
    """What the platform gave, with a heading for each first message that needs one."""
    firsts = [revision.message for revision in revisions if revision.message.title]
    if not firsts:
        return list(revisions)
    oldest = (await read_state(store, channel)).oldest_kept(now(), default_days)
    ids = [first.id for first in firsts]
    stored = await loading.read_messages(store, channel, ids, or_kept=False)
    headings = {}
    for first in firsts:
        if first.id in stored:
            if stored[first.id].time != first.time:
                headings[first.id] = _heading(first, stored[first.id].time)
        elif first.time <= oldest and not await _is_withheld(store, channel, first):
            given = [each.message.time for each in revisions if each.message.thread == first.id]
            if heading := await _new_heading(store, channel, first, oldest, given):
                headings[first.id] = heading
    return [headings.get(revision.message.id, revision) for revision in revisions]


async def expire(store: Store, channel: Channel, present: datetime, default_days: int) -> None:
    """Remove all that a channel may no longer hold, and leave headings where replies remain."""
    oldest = (await read_state(store, channel)).oldest_kept(present, default_days)
    order, headings, done = key(channel, "order"), [], 0
    while ids := await store.call(
        "ZRANGEBYSCORE", order, "-inf", stamp(oldest), "LIMIT", done, _AT_ONCE
    ):
        done += len(ids)
        expiring = await held.with_reactions(store, channel, [each.decode() for each in ids])
        for first in expiring.values():
            if first.title and (heading := await _new_heading(store, channel, first, oldest)):
                headings.append(heading)
    await keeping.before_expiry(store, channel, present, default_days)
    await ingest.expire(store, channel, present, default_days)
    if headings:
        await ingest.put(store, channel, headings, default_days, from_history=True)
        await reactions.replace_reactions(
            store, channel, [each.message for each in headings], now()
        )
        await queue.announce_backlog(store, channel)


async def _is_withheld(store: Store, channel: Channel, first: Message) -> bool:
    """A heading's later date must not bring back what its author had erased."""
    return first.time <= (await ingest.cutoff_of(store, channel.space, first.author) or EPOCH)


async def _new_heading(
    store: Store, channel: Channel, first: Message, oldest: datetime, given: Sequence[datetime] = ()
) -> Revision | None:
    """None unless a reply, held or given, is newer than `oldest`."""
    replies = await held.replies_in(store, channel, first.id)
    times = [*given, *(reply.time for reply in replies)]
    kept = [time for time in times if time > oldest]
    return _heading(first, min(kept) - _INSTANT) if kept else None


def _heading(first: Message, time: datetime) -> Revision:
    return Revision(replace(first, time=time, text=first.title or "", mentions=()))
