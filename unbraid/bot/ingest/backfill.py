"""When history is read: on being added, after a gap in the events, and now and then.

After a gap, the recent messages are compared with the platform first, and answers wait for that.
`AfterGaps` does the rest. Until then, `confirm` checks the messages that are to be shown.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.pace import Chore, in_background
from unbraid.bot.contract.platform import GoneError, Platform, PlatformError
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks, run_until_first_ends
from unbraid.bot.contract.times import EPOCH, moment, now
from unbraid.bot.ingest.after_gaps import AfterGaps
from unbraid.bot.ingest.history import EDGE, HistoryReader, HistoryResult, Plan
from unbraid.bot.ingest.periods import complete_period, horizon, read_period
from unbraid.bot.ingest.retry_queue import Place, RetryQueue
from unbraid.bot.store import Store, ingest, keeping, loading, queue, removal
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import ChannelState, read_state, set_state
from unbraid.bot.store.timetables import UPKEEP
from unbraid.bot.telemetry import metrics
from unbraid.core.message import Message

REREAD_EVERY = timedelta(hours=6)
# After a gap, answers wait for the horizon and for this many of the latest messages.
COMPARED_AT_ONCE = 1000
# How long a message may be in history before its event counts as missing.
EVENT_DELAY = timedelta(seconds=10)
# While events are missing, an answer waits for history if the last reading is older than this.
_FRESH_FOR = timedelta(minutes=1)
_READERS = 3
_FIRST_REREAD_SECONDS = 60
_POST_SECONDS = 10


class Backfill:
    """A few channels are read at a time, and one that somebody waits for is read at once."""

    def __init__(self, store: Store, platform: Platform, settings: ServiceSettings) -> None:
        self._store = store
        self._platform = platform
        self._settings = settings
        self._history = HistoryReader(store, platform, settings)
        self._started = now()
        self._gaps: dict[Place, datetime] = {}
        self._to_read = RetryQueue(self._visit)
        self._after_gaps = AfterGaps(store, self._history, settings, self._lock_of, self.last_gap)
        self._locks: WeakValueDictionary[Channel, asyncio.Lock] = WeakValueDictionary()
        self._chores: WeakValueDictionary[Channel, Chore] = WeakValueDictionary()
        self._completing: defaultdict[Channel, set[asyncio.Task[None]]] = defaultdict(set)
        self._tasks = Tasks()

    def missed(self, place: Place) -> None:
        """Note that events up to now may have been lost."""
        self._gaps[place] = now()
        self._to_read.add(place)

    def missed_everywhere(self) -> None:
        """Note that events of any space may have been lost, or that the clock was set back."""
        self._started = now()
        spaces = {place if isinstance(place, Space) else place.space for place in self._gaps}
        self._gaps.clear()
        for space in spaces:
            self.missed(space)

    def forget(self, place: Place) -> None:
        """Stop reading a place that the bot has left."""
        self._gaps.pop(place, None)
        self._to_read.discard(place)
        self._after_gaps.discard(place)

    async def is_needed(self, channel: Channel, since: datetime | None = None) -> bool:
        """Whether history must be read before the channel can be shown from a time on."""
        state = await read_state(self._store, channel)
        return self._is_behind(channel, state, since)

    async def ensure(self, channel: Channel, since: datetime | None = None) -> None:
        """Read what is missing of a channel. The reading goes on if the caller stops waiting."""
        if await self.is_needed(channel, since):
            with self._chores.setdefault(channel, Chore()).awaited():
                await asyncio.shield(self._tasks.start(self._refresh(channel, since)))
        if completing := self._completing.get(channel):
            await asyncio.wait(completing, timeout=_POST_SECONDS)

    def note_message(self, channel: Channel, message: Message) -> None:
        """A reply that was just stored may have revived a forum's post, which is then read."""
        if message.thread and message.in_thread and self._platform.is_forum(channel):
            task = self._tasks.start(self._complete_post(channel, message.thread))
            self._completing[channel].add(task)
            task.add_done_callback(self._completing[channel].discard)

    async def _complete_post(self, channel: Channel, post: str) -> None:
        try:
            with in_background(Chore(waiters=1)):
                await self._history.complete_posts(channel, [post])
        except (PlatformError, *STORE_ERRORS) as error:
            metrics.report("backfill", error, "a post's title is missing until history is read")
            self.missed(channel)

    async def confirm(
        self, channel: Channel, messages: Sequence[Message], *, every: bool = False
    ) -> bool:
        """Whether messages may be shown as they are. If not, the store is now right: read it again.

        The platform is asked about those that may have changed during a gap, or about `every` one.
        """
        if not every:
            until = (await read_state(self._store, channel)).unchecked_until
            gap = self.last_gap(channel)
            kept = await keeping.unchecked(self._store, channel, messages, gap)
            stored = [message for message in messages if until and message.time <= until]
            unseen = [each for each in stored if not self._history.was_seen(channel, each.id, gap)]
            messages = list(dict.fromkeys([*kept, *unseen]))
        return await self._history.confirm(channel, messages)

    async def take_found(self, channel: Channel, revisions: Sequence[Revision]) -> int:
        """Store messages that an adapter found in history, and count those that were new.

        One from before all that was read would stand without its replies, so it is only updated.
        """
        read_from = (await read_state(self._store, channel)).read_from or EPOCH
        old = {each.message.id for each in revisions if each.message.time <= read_from}
        unwanted = old.difference(await loading.read_messages(self._store, channel, old))
        revisions = [each for each in revisions if each.message.id not in unwanted]
        was_current = not await self.is_needed(channel)
        added = await self._history.put(channel, revisions, now())
        await queue.announce_backlog(self._store, channel)
        if added and was_current:
            times = [revision.message.time for revision in revisions if not revision.message.system]
            await self._note_missing_events(channel, times, now())
        return added

    async def run(self) -> None:
        """Read until cancelled."""
        readers = [self._to_read.work() for _ in range(_READERS)]
        try:
            with in_background():
                await run_until_first_ends(self._reread(), self._after_gaps.run(), *readers)
        finally:
            await self._tasks.drain(0)

    def last_gap(self, channel: Channel) -> datetime:
        """The time since which none of a channel's events is known to have been lost."""
        return max(self._gaps.get(place, self._started) for place in (channel, channel.space))

    def _lock_of(self, channel: Channel) -> asyncio.Lock:
        return self._locks.setdefault(channel, asyncio.Lock())

    def _has_gap(self, channel: Channel, state: ChannelState) -> bool:
        """Whether events may have been lost since the last reading."""
        read = read_period(state)
        if read is None:
            return True
        if state.events_missing_since and now() - read.end > _FRESH_FOR:
            return True
        return read.end < self.last_gap(channel)

    def _is_behind(self, channel: Channel, state: ChannelState, since: datetime | None) -> bool:
        if state.off or channel == channel.space.outbox:
            return False
        if self._has_gap(channel, state):
            return True
        if since is None or state.read_from is None:
            return False
        oldest = state.oldest_kept(now(), self._settings.retention_days)
        return max(since, oldest) < state.read_from

    async def _reread(self) -> None:
        """Stored spaces count too: one that removed the bot while it was down never connects."""
        await asyncio.sleep(_FIRST_REREAD_SECONDS)
        while True:
            spaces = {place for place in self._gaps if isinstance(place, Space)}
            with suppress(*STORE_ERRORS):
                spaces |= await removal.known_spaces(self._store, self._platform.name)
            for space in spaces:
                if self._platform.serves(space):
                    self._to_read.add(space)
            await asyncio.sleep(REREAD_EVERY.total_seconds() / 6)

    async def _visit(self, place: Place) -> None:
        if isinstance(place, Channel):
            await self._refresh(place, None, routine=True)
            return
        try:
            readable = await self._platform.channels(place)
        except GoneError:
            self.forget(place)
            await removal.purge_space(self._store, place)
            raise
        # Stored channels count too: one that the bot left while it was down is found by reading it.
        for channel in (*readable, *await ingest.channels_of(self._store, place)):
            self._to_read.add(channel)

    async def _refresh(
        self, channel: Channel, since: datetime | None, *, routine: bool = False
    ) -> None:
        chore = self._chores.setdefault(channel, Chore())
        async with self._lock_of(channel):
            state = await read_state(self._store, channel)
            is_old = routine and state.read_until and now() - state.read_until > REREAD_EVERY
            if is_old or self._is_behind(channel, state, since):
                if not state.registered:
                    await ingest.register(self._store, channel)
                try:
                    with in_background(chore):
                        await self._read(channel, state, since)
                except GoneError:
                    await removal.purge_channel(self._store, channel)
                    raise
            elif routine and (state.gap_until or state.unchecked_until):
                self._after_gaps.add(channel, lacks_messages=bool(state.gap_until))

    async def _read(self, channel: Channel, state: ChannelState, since: datetime | None) -> None:
        began = now()
        has_gap = self._has_gap(channel, state)
        oldest_held = await ingest.time_at(self._store, channel, 0)
        start = await self._start_of(channel, state, since, oldest_held)
        # A routine reading is for lost events, which would leave outlines out of date too.
        is_routine = not self._is_behind(channel, state, since)
        complete = complete_period(state, self._settings)
        plan = Plan(complete, self._settings.backfill_messages, opens_every_thread=is_routine)
        result = await self._history.read(channel, start, plan)

        unchecked_until = began if result.skipped else _unchecked_until(result, oldest_held)
        if unchecked_until and not has_gap:
            unchecked_until = state.unchecked_until and min(unchecked_until, state.unchecked_until)
        read_from, gap = result.complete_from, {}
        if read := read_period(state):
            if read_from > max(read.end, start):
                gap = {"gap_from": state.gap_from or read.end, "gap_until": read_from}
            if gap or read_from <= read.end:
                read_from = min(read_from, read.start)
            if not state.unchecked_until:
                self._after_gaps.heard_until[channel] = read.end
            # Whatever caused the gap may have left work half done, under a lease yet to end.
            lease_ends = now() + timedelta(seconds=self._settings.lease_seconds)
            await UPKEEP.advance(self._store, channel, lease_ends)
            await self._note_missing_events(channel, result.times, began)
        await set_state(
            self._store,
            channel,
            read_from=read_from,
            read_until=began,
            unchecked_until=unchecked_until,
            **gap,
        )
        lacks_messages = bool(gap or state.gap_until)
        if lacks_messages or (unchecked_until and not state.events_missing_since):
            self._after_gaps.add(channel, lacks_messages=lacks_messages)

    async def _start_of(
        self,
        channel: Channel,
        state: ChannelState,
        since: datetime | None,
        oldest_held: datetime | None,
    ) -> datetime:
        """From when history is to be read."""
        present = now()
        if read := read_period(state):
            starts = [read.end - horizon(self._settings)]
            if since and since < read.start:
                starts.append(since)
            if oldest_held and self._has_gap(channel, state):
                recent = await ingest.time_at(self._store, channel, -COMPARED_AT_ONCE)
                starts.append(max(read.start, (recent or oldest_held) - 2 * EDGE))
        else:
            starts = [since or present, present - timedelta(days=self._settings.backfill_days)]
            if awaited := await removal.awaited_times(self._store, channel):
                starts.append(moment(min(awaited.values())) - 2 * EDGE)
        return max(min(starts), state.oldest_kept(present, self._settings.retention_days))

    async def _note_missing_events(
        self, channel: Channel, times: Sequence[datetime], found_at: datetime
    ) -> None:
        """Record it if history had messages from while events should have come, and none came."""
        state = await read_state(self._store, channel)
        expected_from = max(state.last_event, self.last_gap(channel))
        missing = [time for time in times if expected_from < time <= found_at - EVENT_DELAY]
        if missing and not state.events_missing_since:
            metrics.log.warning(
                "%s has messages for which no event came: check that the platform sends events",
                channel,
            )
            await set_state(self._store, channel, events_missing_since=min(missing))


def _unchecked_until(result: HistoryResult, oldest_held: datetime | None) -> datetime | None:
    """Up to when the messages that were held before a reading were not compared by it."""
    compared_from = result.complete_from + EDGE
    return compared_from if oldest_held and oldest_held <= compared_from else None
