"""Messages in and out of the store. Any order and repetition of calls leaves the same messages."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, TypeVar

from redis.exceptions import ResponseError

from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.times import EPOCH, moment, now, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import STORE_ERRORS, Argument, Store
from unbraid.bot.store.durability import on_disk
from unbraid.bot.store.index_terms import pack_terms
from unbraid.bot.store.keys import Erased, key, names_erased
from unbraid.bot.store.queue import Backlog, announce
from unbraid.bot.store.records import pack_revision, unpack_message
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import UPKEEP

UPKEEP_EVERY = timedelta(hours=1)
# How soon upkeep takes over an erasure that may not have been finished.
FINISH_AFTER = timedelta(seconds=10)

_Item = TypeVar("_Item")


def chunks(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    """Runs short enough that a script on one does not hold Redis up."""
    return (items[start : start + size] for start in range(0, len(items), size))


async def put(
    store: Store,
    channel: Channel,
    revisions: Sequence[Revision],
    retention_days: int,
    *,
    from_history: bool = False,
    is_check: bool = False,
) -> tuple[int, Backlog]:
    """Store posts and edits, and count the new messages. The caller announces the backlog.

    A check adds no kept message to the channel's, where it would lack the rest of its conversation.
    """
    spoken = [revision for revision in revisions if not revision.message.system]
    spoken.sort(key=lambda revision: revision.message.time)
    origin = "check" if is_check else "history" if from_history else "live"
    added, backlog = 0, Backlog()
    for chunk in chunks(spoken, 200):
        header = (origin, stamp(now()), retention_days)
        records = []
        for revision in chunk:
            records += [pack_revision(revision), pack_terms(revision.message)]
        count, *flags = await _run_registered(store, "ingest", channel, *header, *records)
        added += count
        backlog = Backlog(*flags)
    return added, backlog


async def delete(
    store: Store, channel: Channel, ids: Sequence[str], *, missing: bool = False
) -> Backlog:
    """Remove messages for good or, if they are only `missing` from history, until they are back."""
    cause = "missing" if missing else "deleted"
    backlog, done = Backlog(), 0
    while step := ids[done : done + 100]:
        count, *flags = await _run_registered(store, "delete", channel, cause, stamp(now()), *step)
        backlog, done = Backlog(*flags), done + count
        store.note_erasure()
    return backlog


async def delete_thread(store: Store, channel: Channel, thread: str) -> Backlog:
    """Remove a thread's replies, and leave the message that it hangs from."""
    pairs = await store.call("ZRANGEBYLEX", key(channel, "replies"), f"[{thread} ", f"({thread}!")
    reply_ids = [pair.partition(b" ")[2] for pair in pairs]
    links = await store.call(
        "ZRANGEBYLEX", key(channel, "kept_links"), f"[^{thread} ", f"(^{thread}!"
    )
    inside = [link.partition(b" ")[2].decode() for link in links]
    for chunk in chunks(reply_ids):
        records = await store.call("HMGET", key(channel, "messages"), *chunk)
        for record in filter(None, records):
            reply = unpack_message(json.loads(record))
            if reply.thread == thread:
                inside.append(reply.id)
    return await delete(store, channel, sorted({*inside} - {thread}))


async def expire(store: Store, channel: Channel, present: datetime, default_days: int) -> None:
    """Remove all that a channel may no longer hold."""
    state = await read_state(store, channel)
    cutoff = stamp(state.oldest_kept(present, default_days))
    days = state.retention_days(default_days)
    more = True
    while more:
        more, *flags = await scripts.run(store, "expire", channel, cutoff, days)
    await _announce_erasure(store, channel, Backlog(*flags))


async def _announce_erasure(store: Store, channel: Channel, backlog: Backlog) -> None:
    """A full Redis queues no work for the workers, which an erasure can do without."""
    await announce(store, {channel: Backlog(posts=backlog.posts)})
    with suppress(ResponseError):
        await announce(store, {channel: Backlog(work=backlog.work)})


async def _run_registered(store: Store, script: str, channel: Channel, *arguments: Argument) -> Any:
    while (result := await scripts.run(store, script, channel, *arguments)) is None:
        await register(store, channel)
    return result


async def register(store: Store, channel: Channel) -> None:
    """Make a channel known, and bring it in line with its space's opt-outs."""
    # The channel is listed before the opt-outs are read, and `opt_out` writes before it reads the
    # list. So one of the two sees the other.
    space = channel.space
    if not await store.call("SISMEMBER", key(space, "channels"), channel.id):
        await UPKEEP.put(store, channel, now() + UPKEEP_EVERY)
        await store.call("SADD", key(space, "channels"), channel.id)
    cutoffs = await store.call("HGETALL", key(space, "cutoffs"))
    secret = await store.call("GET", key(space, "secret")) or ""
    revived = " ".join(names_erased("channel", Erased.AFTER_REMOVAL))
    arguments = (secret, revived, *chain.from_iterable(cutoffs.items()))
    for person in await scripts.run(store, "register", channel, *arguments):
        await _erase(store, channel, person.decode())


async def _erase(store: Store, channel: Channel, person: str) -> None:
    cutoff = moment(await store.call("HGET", key(channel, "cutoffs"), person) or 0)
    ids = []
    if await store.call("ZSCORE", key(channel, "spoke"), person) is not None:
        async for record in store.scan(key(channel, "messages")):
            message = unpack_message(json.loads(record))
            if message.author == person and message.time <= cutoff:
                ids.append(message.id)
    await delete(store, channel, ids)
    flags = b"{}"
    while isinstance(flags, bytes):
        flags = await scripts.run(store, "erased", channel, person, flags)
    store.note_erasure()
    await _announce_erasure(store, channel, Backlog(*flags))


async def channels_of(store: Store, space: Space) -> list[Channel]:
    """The space's registered channels."""
    ids = await store.call("SMEMBERS", key(space, "channels"))
    return [Channel(space, channel_id.decode()) for channel_id in sorted(ids)]


async def time_at(store: Store, channel: Channel, rank: int) -> datetime | None:
    """The time of a stored message, where 0 is the oldest and -1 the newest, if there is one."""
    found = await store.call("ZRANGE", key(channel, "order"), rank, rank, "WITHSCORES")
    return moment(found[1]) if found else None


async def newest_time(store: Store, space: Space) -> datetime:
    """The time of a space's newest message. The platform's clock is at least there."""
    newest = EPOCH
    for channel in await channels_of(store, space):
        with suppress(*STORE_ERRORS):  # One node of a cluster must not stop an opt-out.
            newest = max(newest, await time_at(store, channel, -1) or EPOCH)
    return newest


def alias_of(person: str, secret: bytes) -> str:
    """The keyed hash that stands for a person after a removal, as in `lua/prelude/people.lua`."""
    return "#" + hashlib.sha1(secret + person.encode(), usedforsecurity=False).hexdigest()


async def cutoff_of(store: Store, space: Space, person: str) -> datetime | None:
    """The time up to which a person's messages are kept out, if they ever asked for that."""
    secret = await store.call("GET", key(space, "secret")) or b""
    cutoffs = await store.call("HMGET", key(space, "cutoffs"), person, alias_of(person, secret))
    return next((moment(cutoff) for cutoff in cutoffs if cutoff), None)


async def opt_out(store: Store, space: Space, person: str, until: datetime) -> bool:
    """Erase and keep out all that a person posts in a space up to a time.

    Returns:
        Whether all is erased. If not, upkeep finishes the work. Either way, the choice is on disk.
    """
    async with on_disk(store):
        await scripts.run(store, "opt_out", space, person, stamp(until))
        return await carry_out_opt_outs(store, space)


async def carry_out_opt_outs(store: Store, space: Space) -> bool:
    """Bring every channel in line with the space's opt-outs, and say whether that is finished."""
    channels = await channels_of(store, space)
    with suppress(*STORE_ERRORS):  # Upkeep comes within the hour anyway.
        for channel in channels:
            await UPKEEP.advance(store, channel, now() + FINISH_AFTER)
    is_finished = True
    for channel in channels:
        try:
            await register(store, channel)
        except STORE_ERRORS:
            is_finished = False
    return is_finished
