"""The workers' queue: two streams of channel ids, one for those that somebody waits for."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import now
from unbraid.bot.store import scripts, timetables
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state

_OWNER = "queue"
_GROUP = "workers"
_STREAMS = ("urgent", "routine")
_BLOCK_MS = 250


@dataclass(frozen=True, slots=True)
class Backlog:
    """Whether a channel has work for a worker, and posts to send."""

    work: bool = False
    posts: bool = False

    def __or__(self, other: "Backlog") -> "Backlog":
        return Backlog(self.work or other.work, self.posts or other.posts)


@dataclass(frozen=True, slots=True)
class QueueEntry:
    """A stream's entry. A `reclaimed` one was first handed to a worker that fell silent."""

    stream: str
    entry: str
    channel: Channel
    reclaimed: bool = False

    @property
    def queued(self) -> datetime:
        return _entry_time(self.entry)


def _entry_time(entry: str) -> datetime:
    return datetime.fromtimestamp(int(entry.partition("-")[0]) / 1000, UTC)


async def announce(store: Store, backlogs: Mapping[Channel, Backlog]) -> None:
    """Tell the workers and the outbox of the channels that need them."""
    # The outbox first: a full Redis refuses the workers' queue, and posts must still be corrected.
    for channel, backlog in backlogs.items():
        if backlog.posts:
            await timetables.outbox(channel.space.platform).put(store, channel, now())
    waiting = [str(channel) for channel, backlog in backlogs.items() if backlog.work]
    if waiting:
        await scripts.run(store, "wake", _OWNER, "routine", *waiting)


async def announce_backlog(store: Store, channel: Channel) -> None:
    """Announce whatever a channel has waiting."""
    flags = await scripts.run(store, "backlog", channel)
    await announce(store, {channel: Backlog(*flags)})


async def settle(store: Store, channel: Channel) -> None:
    """Wait, ahead of the line, until the channel's conversations reflect every change so far."""
    state = await read_state(store, channel)
    version, pause = state.version, 0.01
    while state.settled < min(version, state.version):
        await scripts.run(store, "wake", _OWNER, "urgent", str(channel))
        await asyncio.sleep(pause)
        pause = min(0.25, pause * 1.5)
        state = await read_state(store, channel)


async def take(store: Store, worker: str, count: int) -> list[QueueEntry]:
    """Up to `count` new jobs from each stream, waiting a moment for the first."""
    names = {key(_OWNER, name): name for name in _STREAMS}
    reader = ("GROUP", _GROUP, worker, "COUNT", count, "BLOCK", _BLOCK_MS)
    only_new = [">"] * len(names)
    found = await store.call("XREADGROUP", *reader, "STREAMS", *names, *only_new)
    jobs = []
    for stream, entries in found or ():
        for entry, fields in entries:
            channel = Channel.parse(fields[b"channel"].decode())
            jobs.append(QueueEntry(names[stream.decode()], entry.decode(), channel))
    return await _started(store, jobs)


async def reclaim(store: Store, worker: str, count: int, silence_ms: int) -> list[QueueEntry]:
    """The jobs of silent workers. It also creates the consumer group where that is missing."""
    found = await scripts.run(store, "reclaim", _OWNER, _GROUP, worker, silence_ms, count)
    jobs = [
        QueueEntry(stream.decode(), entry.decode(), Channel.parse(channel.decode()), True)
        for stream, entry, channel in found
    ]
    return await _started(store, jobs)


async def _started(store: Store, jobs: list[QueueEntry]) -> list[QueueEntry]:
    """From here on, a new change queues the channel again."""
    if jobs:
        places = [f"{job.stream} {job.channel}" for job in jobs]
        await store.call("HDEL", key(_OWNER, "queued"), *places)
    return jobs


async def finish(store: Store, jobs: Collection[QueueEntry]) -> None:
    """Acknowledge jobs and drop them from their streams."""
    if jobs:
        parts = (part for job in jobs for part in (job.stream, job.entry, str(job.channel)))
        await scripts.run(store, "finish", _OWNER, _GROUP, *parts)


async def lag(store: Store) -> tuple[int, float]:
    """How many jobs are unfinished, and the age in seconds of the oldest."""
    length, age = 0, 0.0
    for name in _STREAMS:
        length += await store.call("XLEN", key(_OWNER, name))
        for entry, _ in await store.call("XRANGE", key(_OWNER, name), "-", "+", "COUNT", 1):
            age = max(age, (now() - _entry_time(entry.decode())).total_seconds())
    return length, age
