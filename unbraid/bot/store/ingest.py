"""Messages in and out of the store. Any order and any repetition of these calls leaves the same messages."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.times import moment, now, stamp
from unbraid.bot.store import scripts, timetables
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.keys import Erased, key, names_erased
from unbraid.bot.store.queue import Backlog, announce
from unbraid.bot.store.records import pack_revision, unpack_message

UPKEEP_EVERY = timedelta(hours=1)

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
) -> tuple[int, Backlog]:
    """Store posts and edits, and count the messages that were new. The caller announces the backlog."""
    spoken = sorted(
        (each for each in revisions if not each.message.system), key=lambda each: each.message.time
    )
    added, backlog = 0, Backlog()
    for chunk in chunks(spoken):
        head = ("history" if from_history else "live", stamp(now()), retention_days)
        count, *flags = await _run_registered(
            store, "ingest", channel, *head, *map(pack_revision, chunk)
        )
        added, backlog = added + count, Backlog(*flags)
    return added, backlog


async def delete(
    store: Store, channel: Channel, ids: Sequence[str], *, missing: bool = False
) -> Backlog:
    """Remove messages for good or, if they are only `missing` from history, until history has them again."""
    backlog = Backlog()
    for chunk in chunks(ids):
        cause = "missing" if missing else "deleted"
        backlog = Backlog(
            *await _run_registered(store, "delete", channel, cause, stamp(now()), *chunk)
        )
    return backlog


async def delete_thread(store: Store, channel: Channel, thread: str) -> Backlog:
    """Remove a thread's replies, and leave the message that it hangs from."""
    pairs = await store.call("ZRANGEBYLEX", key(channel, "replies"), f"[{thread} ", f"({thread}!")
    ids: list[str] = []
    for chunk in chunks([pair.partition(b" ")[2] for pair in pairs]):
        records = await store.call("HMGET", key(channel, "messages"), *chunk)
        replies = (unpack_message(json.loads(record)) for record in records if record)
        ids += [reply.id for reply in replies if reply.thread == thread != reply.id]
    return await delete(store, channel, ids)


async def expire(store: Store, channel: Channel, cutoff: datetime) -> None:
    """Remove all that is older than the cut-off."""
    more = True
    while more:
        more, *flags = await scripts.run(store, "expire", channel, stamp(cutoff))
    await announce(store, {channel: Backlog(*flags)})


async def _run_registered(store: Store, script: str, channel: Channel, *arguments: Argument) -> Any:
    while (result := await scripts.run(store, script, channel, *arguments)) is None:
        await register(store, channel)
    return result


async def register(store: Store, channel: Channel) -> None:
    """Make a channel known, and bring it in line with its space's opt-outs."""
    # Listed before the opt-outs are read, while `opt_out` writes before it lists: one of the two sees the other.
    if await store.call("SISMEMBER", key(channel.space, "channels"), channel.id) == 0:
        await timetables.UPKEEP.put(store, channel, now() + UPKEEP_EVERY)
        await store.call("SADD", key(channel.space, "channels"), channel.id)
    cutoffs = await store.call("HGETALL", key(channel.space, "cutoffs"))
    for author in await scripts.run(
        store, "register", channel, *(part for pair in cutoffs.items() for part in pair)
    ):
        await _erase(store, channel, author.decode(), moment(cutoffs.get(author, 0)))


async def _erase(store: Store, channel: Channel, author: str, cutoff: datetime) -> None:
    ids = []
    async for record in store.scan(key(channel, "messages")):
        message = unpack_message(json.loads(record))
        if message.author == author and message.time <= cutoff:
            ids.append(message.id)
    await delete(store, channel, ids)
    await announce(store, {channel: Backlog(*await scripts.run(store, "erased", channel, author))})


async def channels_of(store: Store, space: Space) -> list[Channel]:
    """The space's registered channels."""
    return [
        Channel(space, each.decode())
        for each in sorted(await store.call("SMEMBERS", key(space, "channels")))
    ]


async def cutoff_of(store: Store, space: Space, person: str) -> datetime | None:
    """The time up to which a person's messages are kept out, if they ever asked for that."""
    found = await store.call("HGET", key(space, "cutoffs"), person)
    return moment(found) if found else None


async def opt_out(store: Store, space: Space, person: str, until: datetime) -> None:
    """Erase and keep out all that a person posts in a space up to a time."""
    await scripts.run(store, "opt_out", space, person, stamp(until))
    for channel in await channels_of(store, space):
        await register(store, channel)


async def turn_off(store: Store, channel: Channel) -> None:
    """Erase a channel's messages and schedules, and take no more."""
    names = names_erased("channel", Erased.WITH_MESSAGE, Erased.WHEN_OFF)
    await scripts.run(store, "purge", channel, "off", stamp(now()), channel.id, *names)


async def purge_channel(store: Store, channel: Channel, *, with_space: bool = False) -> None:
    """Erase a channel. Its posts in other channels are taken down, since deletions could no longer reach them."""
    names = names_erased("channel", Erased.WITH_MESSAGE, Erased.WHEN_OFF, Erased.ON_REMOVAL)
    left = "space" if with_space else "channel"
    await scripts.run(store, "purge", channel, left, stamp(now()), channel.id, *names)
    await store.call("SREM", key(channel.space, "channels"), channel.id)
    for timetable in (timetables.DIGESTS, timetables.UPKEEP):
        await timetable.put(store, channel, None)
    has_posts = await store.call("EXISTS", key(channel, "due"))
    await timetables.outbox(channel.space.platform).put(
        store, channel, now() if has_posts else None
    )


async def purge_space(store: Store, space: Space) -> None:
    """Erase all of a space."""
    for channel in await channels_of(store, space):
        await purge_channel(store, channel, with_space=True)
    for name in names_erased("space", Erased.ON_REMOVAL):
        await store.call("UNLINK", key(space, name))
