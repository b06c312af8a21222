"""Events into Redis: those that arrive together are written together."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from unbraid.bot.contract.events import (
    Channel,
    ChannelMoved,
    ChannelRemoved,
    CredentialRevoked,
    Deleted,
    Posted,
    Reacted,
    SpaceRemoved,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.store import Store, ingest, moving, queue, reactions, removal
from unbraid.bot.store.queue import Backlog
from unbraid.bot.telemetry import metrics

MAX_WAITING = 10_000
_DELETIONS_KEPT = 1000
# How long a batch waits for a slow channel, such as one whose slot a cluster is moving.
_BATCH_SECONDS = 0.5

ChannelEvent = Posted | Reacted | Deleted | ThreadDeleted | ChannelRemoved
SpaceEvent = ChannelMoved | SpaceRemoved | CredentialRevoked


@dataclass(frozen=True, slots=True)
class _Waiting:
    """An event, and the promise of whether Redis holds it."""

    event: ChannelEvent
    held: asyncio.Future[bool]


@dataclass(frozen=True, slots=True)
class _ChannelWrite:
    """The writing of one channel's share of a batch. Its task gives None if that failed."""

    channel: Channel
    waiting: Sequence[_Waiting]
    task: asyncio.Task[Backlog | None]


class Intake:
    """`missed` is told of each channel that lost an event, so that its history is read again."""

    def __init__(
        self, store: Store, retention_days: int, missed: Callable[[Channel], None]
    ) -> None:
        self._store = store
        self._retention_days = retention_days
        self._missed = missed
        self._next_batch: list[_Waiting] = []
        self._unanswered = 0
        self._is_writing = False
        self._tasks = Tasks()
        # History cannot tell of every removal, so those that Redis did not take are tried again.
        self._unwritten: deque[ChannelEvent | SpaceEvent] = deque(maxlen=MAX_WAITING)
        self._last_deletions: deque[Deleted | ThreadDeleted] = deque(maxlen=_DELETIONS_KEPT)

    async def write(self, event: ChannelEvent | SpaceEvent) -> None:
        """Return once Redis holds the event."""
        if isinstance(event, SpaceEvent):
            is_held = await self._write_alone(event)
        else:
            is_held = self._unanswered < MAX_WAITING and await self._join_batch(event)
            if not is_held:
                self._missed(event.channel)
        if not is_held:
            if not isinstance(event, Posted | Reacted):
                self._unwritten.append(event)
            raise StoreUnavailableError("Redis did not take the event")
        if isinstance(event, Deleted | ThreadDeleted):
            self._last_deletions.append(event)
        metrics.EVENTS.inc()

    def repeat_deletions(self) -> None:
        """Write the latest deletions again, since only they stop a late event of the message."""
        self._unwritten.extend(self._last_deletions)
        self._last_deletions.clear()

    async def retry_removals(self) -> None:
        """Until cancelled, write the removals that failed."""
        while True:
            await asyncio.sleep(1)
            with suppress(StoreUnavailableError):
                while self._unwritten:
                    await self.write(self._unwritten.popleft())

    async def drain(self) -> None:
        """Write what is waiting."""
        await self._tasks.drain()

    def _join_batch(self, event: ChannelEvent) -> asyncio.Future[bool]:
        waiting = _Waiting(event, asyncio.get_running_loop().create_future())
        self._next_batch.append(waiting)
        self._unanswered += 1
        if not self._is_writing:
            self._is_writing = True
            self._tasks.start(self._write_batches())
        return waiting.held

    async def _write_batches(self) -> None:
        while self._next_batch:
            batch, self._next_batch = self._next_batch, []
            await self._write_batch(batch)
        self._is_writing = False

    async def _write_batch(self, batch: Sequence[_Waiting]) -> None:
        by_channel: defaultdict[Channel, list[_Waiting]] = defaultdict(list)
        for waiting in batch:
            by_channel[waiting.event.channel].append(waiting)
        writes = []
        for channel, share in by_channel.items():
            events = [waiting.event for waiting in share]
            task = self._tasks.start(self._write_channel(channel, events))
            writes.append(_ChannelWrite(channel, share, task))

        _, slow = await asyncio.wait([write.task for write in writes], timeout=_BATCH_SECONDS)
        for write in writes:
            if write.task in slow:
                self._tasks.start(self._finish([write]))
        await self._finish([write for write in writes if write.task not in slow])

    async def _finish(self, writes: Sequence[_ChannelWrite]) -> None:
        """Queue the channels' work, and then tell each event's sender whether it is held."""
        backlogs = {}
        for write in writes:
            if (backlog := await write.task) is not None:
                backlogs[write.channel] = backlog
        try:
            await queue.announce(self._store, backlogs)
        except Exception as error:
            _report(error)
            backlogs = {}
        for write in writes:
            self._unanswered -= len(write.waiting)
            for waiting in write.waiting:
                if not waiting.held.done():
                    waiting.held.set_result(write.channel in backlogs)

    async def _write_channel(
        self, channel: Channel, events: Sequence[ChannelEvent]
    ) -> Backlog | None:
        """Removals go first, as a full Redis takes them and then refuses the messages."""
        deleted: list[str] = []
        revisions = []
        for event in events:
            if isinstance(event, Deleted):
                deleted.extend(event.ids)
            elif isinstance(event, Posted):
                revisions.append(event.revision)
        try:
            backlog = await ingest.delete(self._store, channel, deleted)
            if ChannelRemoved(channel) in events:
                await removal.purge_channel(self._store, channel)
                return Backlog()
            _, stored = await ingest.put(self._store, channel, revisions, self._retention_days)
            backlog |= stored
            for event in events:
                if isinstance(event, ThreadDeleted):
                    backlog |= await ingest.delete_thread(self._store, channel, event.thread)
                elif isinstance(event, Reacted):
                    backlog |= await reactions.react(self._store, event)
        except Exception as error:
            _report(error)
            return None
        return backlog

    async def _write_alone(self, event: SpaceEvent) -> bool:
        store = self._store
        try:
            if isinstance(event, ChannelMoved):
                await moving.move_channel(store, event.old, event.new, self._retention_days)
            elif isinstance(event, SpaceRemoved):
                await removal.purge_space(store, event.space)
            else:
                for space in await removal.spaces_using(store, event.platform, event.credential):
                    await removal.purge_space(store, space)
        except Exception as error:
            _report(error)
            return False
        return True


def _report(error: Exception) -> None:
    metrics.report("intake", error, "events are refused for now, and the gap will be backfilled")
