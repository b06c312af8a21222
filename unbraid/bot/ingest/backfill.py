"""Reading history: when the bot is added, after a gap, and now and then to find what no event told of."""

import asyncio
from contextlib import aclosing, suppress
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.platform import GoneError, Platform, RefusedError
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks, run_until_first_ends
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.store import Store, ingest, queue, reading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import ChannelState, read_state, set_state
from unbraid.bot.store.timetables import UPKEEP
from unbraid.bot.telemetry import metrics

REREAD_EVERY = timedelta(hours=6)
_READERS = 3
_LONGEST_PAUSE = 60


class Backfill:
    """A few channels are read at a time in the background; one that somebody waits for is read at once."""

    def __init__(self, store: Store, platform: Platform, settings: ServiceSettings) -> None:
        self._store, self._platform, self._settings = store, platform, settings
        self._started = now()
        self._gaps: dict[Space | Channel, datetime] = {}
        self._line: asyncio.Queue[Space | Channel] = asyncio.Queue()
        self._in_line: set[Space | Channel] = set()
        self._failures: dict[Space | Channel, int] = {}
        self._locks: WeakValueDictionary[Channel, asyncio.Lock] = WeakValueDictionary()
        self._tasks = Tasks()

    def missed(self, place: Space | Channel) -> None:
        """Note that events up to now may have been lost."""
        self._gaps[place] = now()
        self._enqueue(place)

    def missed_everywhere(self) -> None:
        """Note that events of any space may have been lost."""
        for space in {place if isinstance(place, Space) else place.space for place in self._gaps}:
            self.missed(space)

    def forget(self, place: Space | Channel) -> None:
        """Stop reading a place that the bot has left."""
        self._gaps.pop(place, None)
        self._in_line.discard(place)

    async def is_needed(self, channel: Channel, since: datetime | None = None) -> bool:
        """Whether history must be read before the channel can be shown from a time on."""
        return self._is_behind(channel, await read_state(self._store, channel), since)

    def _is_behind(self, channel: Channel, state: ChannelState, since: datetime | None) -> bool:
        if state.off:
            return False
        if state.read_from is None or state.read_until is None:
            return True
        gap = max(self._gaps.get(place, self._started) for place in (channel, channel.space))
        oldest = state.oldest_kept(now(), self._settings.retention_days)
        return state.read_until < gap or (
            since is not None and max(since, oldest) < state.read_from
        )

    async def ensure(self, channel: Channel, since: datetime | None = None) -> None:
        """Read what is missing of a channel. The reading goes on if the caller stops waiting."""
        await asyncio.shield(self._tasks.start(self._refresh(channel, since)))

    async def run(self) -> None:
        """Work through the line until cancelled."""
        try:
            await run_until_first_ends(
                self._reread(), *(self._work_through_line() for _ in range(_READERS))
            )
        finally:
            await self._tasks.drain(0)

    def _enqueue(self, place: Space | Channel) -> None:
        if place not in self._in_line:
            self._in_line.add(place)
            self._line.put_nowait(place)

    async def _reread(self) -> None:
        """Stored spaces count too: one that removed the bot while it was down never connects."""
        await asyncio.sleep(_LONGEST_PAUSE)
        while True:
            spaces = {place for place in self._gaps if isinstance(place, Space)}
            with suppress(*STORE_ERRORS):
                spaces |= {channel.space for channel, _ in await UPKEEP.due(self._store, NEVER)}
            for space in spaces:
                if space.platform == self._platform.name and self._platform.serves(space):
                    self._enqueue(space)
            await asyncio.sleep(REREAD_EVERY.total_seconds() / 6)

    async def _work_through_line(self) -> None:
        while True:
            place = await self._line.get()
            if place not in self._in_line:
                continue
            self._in_line.remove(place)
            failures = self._failures.pop(place, 0)
            try:
                await (
                    self._list(place)
                    if isinstance(place, Space)
                    else self._refresh(place, None, routine=True)
                )
            except GoneError:
                continue
            except RefusedError as error:
                metrics.report("backfill", error, f"the history of {place} is not read")
            except Exception as error:
                metrics.report("backfill", error, f"the history of {place} will be read later")
                self._failures[place] = failures + 1
                self._in_line.add(place)
                pause = min(_LONGEST_PAUSE, 2 ** min(failures, 10))
                asyncio.get_running_loop().call_later(pause, self._line.put_nowait, place)

    async def _list(self, space: Space) -> None:
        """Stored channels count too: one that the bot left while it was down is found out by reading it."""
        try:
            readable = await self._platform.channels(space)
        except GoneError:
            self.forget(space)
            await ingest.purge_space(self._store, space)
            raise
        for channel in (*readable, *await ingest.channels_of(self._store, space)):
            self._enqueue(channel)

    async def _refresh(
        self, channel: Channel, since: datetime | None, *, routine: bool = False
    ) -> None:
        async with self._locks.setdefault(channel, asyncio.Lock()):
            state = await read_state(self._store, channel)
            is_old = routine and state.read_until and now() - state.read_until > REREAD_EVERY
            if not (is_old or self._is_behind(channel, state, since)):
                return
            if not state.registered:
                await ingest.register(self._store, channel)
            try:
                await self._read(channel, state, since)
            except GoneError:
                await ingest.purge_channel(self._store, channel)
                raise

    def _start_of(self, state: ChannelState, since: datetime | None, present: datetime) -> datetime:
        if state.read_from is None or state.read_until is None:
            start = min(since or present, present - timedelta(days=self._settings.backfill_days))
        elif since is not None and since < state.read_from:
            start = since
        else:
            # A minute more, for a message that was on its way when the last reading began.
            start = state.read_until - timedelta(hours=self._settings.horizon_hours, minutes=1)
        return max(start, state.oldest_kept(present, self._settings.retention_days))

    async def _read(self, channel: Channel, state: ChannelState, since: datetime | None) -> None:
        began = now()
        start = self._start_of(state, since, began)
        # Listed before history is asked: all of these were posted by then, so history lacks only the deleted.
        stored = await reading.threads_since(self._store, channel, start + timedelta(seconds=1))
        unseen, threads = set(stored), {thread for thread in stored.values() if thread}
        added, oldest, days = 0, began, self._settings.retention_days
        async with aclosing(self._platform.history(channel, start, threads)) as pages:
            async for page in pages:
                added += (await ingest.put(self._store, channel, page, days, from_history=True))[0]
                unseen -= {each.message.id for each in page}
                oldest = min(
                    [oldest, *(each.message.time for each in page if not each.message.thread)]
                )
                if added >= self._settings.backfill_messages:
                    complete_from = oldest
                    break
            else:
                await ingest.delete(self._store, channel, sorted(unseen), missing=True)
                complete_from = start
        if state.read_from and state.read_until and complete_from <= state.read_until:
            complete_from = min(complete_from, state.read_from)
        await queue.announce_backlog(self._store, channel)
        if state.read_until:
            # Whatever caused the gap may have left work half done, under a lease that has yet to end.
            await UPKEEP.advance(
                self._store, channel, now() + timedelta(seconds=self._settings.lease_seconds)
            )
        await set_state(self._store, channel, read_from=complete_from, read_until=began)
