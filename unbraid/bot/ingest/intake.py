"""Events into Redis: those that arrive together are written together."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from unbraid.bot.contract.events import (
    Channel,
    ChannelRemoved,
    Deleted,
    Posted,
    SpaceRemoved,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.store import Store, ingest, queue
from unbraid.bot.store.queue import Backlog
from unbraid.bot.telemetry import metrics

MAX_WAITING = 10_000
_DELETIONS_KEPT = 1000

Change = Posted | Deleted | ThreadDeleted | ChannelRemoved
Removal = Deleted | ThreadDeleted | ChannelRemoved | SpaceRemoved


class Intake:
    """`missed` is told of each channel that lost an event, so that its history is read again."""

    def __init__(
        self, store: Store, retention_days: int, missed: Callable[[Channel], None]
    ) -> None:
        self._store, self._retention_days, self._missed = store, retention_days, missed
        self._waiting: list[tuple[Change, asyncio.Future[bool]]] = []
        self._writing = False
        self._tasks = Tasks()
        # History shows only recent removals, so those that Redis did not take are kept to try again.
        self._unwritten: deque[Removal] = deque(maxlen=MAX_WAITING)
        self._last_deletions: deque[Deleted | ThreadDeleted] = deque(maxlen=_DELETIONS_KEPT)

    async def write(self, event: Change | SpaceRemoved) -> None:
        """Return once Redis holds the event."""
        if isinstance(event, SpaceRemoved):
            held = await self._purge(event)
        else:
            held = len(self._waiting) < MAX_WAITING and await self._join_batch(event)
            if not held:
                self._missed(event.channel)
        if not held:
            if not isinstance(event, Posted):
                self._unwritten.append(event)
            raise StoreUnavailableError("Redis did not take the event")
        if isinstance(event, Deleted | ThreadDeleted):
            self._last_deletions.append(event)
        metrics.EVENTS.inc()

    def repeat_deletions(self) -> None:
        """Write the latest deletions again. History cannot tell of an old message's, nor stop a late event's."""
        self._unwritten.extend(self._last_deletions)
        self._last_deletions.clear()

    async def retry_removals(self) -> None:
        """Until cancelled, write the removals that failed."""
        while True:
            await asyncio.sleep(1)
            try:
                while self._unwritten:
                    await self.write(self._unwritten.popleft())
            except StoreUnavailableError:
                continue

    async def drain(self) -> None:
        """Write what is waiting."""
        await self._tasks.drain()

    def _join_batch(self, event: Change) -> asyncio.Future[bool]:
        written: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((event, written))
        if not self._writing:
            self._writing = True
            self._tasks.start(self._write_batches())
        return written

    async def _write_batches(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            held = await self._write_batch([event for event, _ in batch])
            for event, written in batch:
                if not written.done():
                    written.set_result(event.channel in held)
        self._writing = False

    async def _write_batch(self, events: Sequence[Change]) -> set[Channel]:
        by_channel: defaultdict[Channel, list[Change]] = defaultdict(list)
        for event in events:
            by_channel[event.channel].append(event)
        results = await asyncio.gather(*(self._write_channel(*pair) for pair in by_channel.items()))
        backlogs = {
            channel: backlog
            for channel, backlog in zip(by_channel, results, strict=True)
            if backlog
        }
        try:
            await queue.announce(self._store, backlogs)
        except Exception as error:
            _report(error)
            return set()
        return set(backlogs)

    async def _write_channel(self, channel: Channel, events: Sequence[Change]) -> Backlog | None:
        deleted = [each for event in events if isinstance(event, Deleted) for each in event.ids]
        revisions = [event.revision for event in events if isinstance(event, Posted)]
        try:
            backlog = await ingest.delete(self._store, channel, deleted)
            backlog |= (await ingest.put(self._store, channel, revisions, self._retention_days))[1]
            for event in events:
                if isinstance(event, ThreadDeleted):
                    backlog |= await ingest.delete_thread(self._store, channel, event.thread)
                elif isinstance(event, ChannelRemoved):
                    await ingest.purge_channel(self._store, channel)
        except Exception as error:
            _report(error)
            return None
        return backlog

    async def _purge(self, event: SpaceRemoved) -> bool:
        try:
            await ingest.purge_space(self._store, event.space)
        except Exception as error:
            _report(error)
            return False
        return True


def _report(error: Exception) -> None:
    metrics.report("intake", error, "events are refused for now, and the gap will be backfilled")
