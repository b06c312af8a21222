"""What is left to do after a gap in the events, once answers have stopped waiting.

First the rest of the missed messages are read, if one reading did not take them all. Then all that
is held is compared with the platform.
"""

import asyncio
from collections.abc import Callable
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.ingest.history import EDGE, HistoryReader, Plan
from unbraid.bot.ingest.periods import Period, complete_period, horizon
from unbraid.bot.ingest.retry_queue import Place, RetryQueue
from unbraid.bot.store import Store, ingest
from unbraid.bot.store.state import read_state, set_state

_FILLERS = 3
# The check of a large forum takes many minutes, at a call a second.
_CHECKERS = 8


class AfterGaps:
    """`lock_of` gives the lock that a channel's reading holds, and `last_gap` is `Backfill`'s.

    Attributes:
        heard_until: For a channel that is yet to be checked, up to when its events surely came.
    """

    def __init__(
        self,
        store: Store,
        history: HistoryReader,
        settings: ServiceSettings,
        lock_of: Callable[[Channel], asyncio.Lock],
        last_gap: Callable[[Channel], datetime],
    ) -> None:
        self._store = store
        self._history = history
        self._settings = settings
        self._lock_of = lock_of
        self._last_gap = last_gap
        self._to_fill = RetryQueue(self._fill_gap)
        self._to_check = RetryQueue(self._check_older)
        self._checking: set[Channel] = set()
        self.heard_until: dict[Channel, datetime] = {}

    def add(self, channel: Channel, *, lacks_messages: bool) -> None:
        """Queue a channel."""
        (self._to_fill if lacks_messages else self._to_check).add(channel)

    def discard(self, place: Place) -> None:
        """Take a place out, if it is waiting."""
        self._to_fill.discard(place)
        self._to_check.discard(place)

    async def run(self) -> None:
        """Work until cancelled."""
        fillers = [self._to_fill.work() for _ in range(_FILLERS)]
        checkers = [self._to_check.work() for _ in range(_CHECKERS)]
        await run_until_first_ends(*fillers, *checkers)

    async def _fill_gap(self, channel: Channel) -> None:
        state = await read_state(self._store, channel)
        if not (state.gap_from and state.gap_until):
            return
        oldest = state.oldest_kept(now(), self._settings.retention_days)
        start = max(state.gap_from - horizon(self._settings), state.read_from or EPOCH, oldest)
        await self._history.read(channel, start, Plan(complete_period(state, self._settings)))
        async with self._lock_of(channel):
            if (await read_state(self._store, channel)).gap_until == state.gap_until:
                await set_state(self._store, channel, gap_from=None, gap_until=None)
        self._to_check.add(channel)

    async def _check_older(self, channel: Channel) -> None:
        if channel in self._checking:  # That check starts again if there was another gap.
            return
        self._checking.add(channel)
        try:
            await self._check_held(channel)
        finally:
            self._checking.discard(channel)

    async def _check_held(self, channel: Channel) -> None:
        gap = Period(self.heard_until.get(channel, EPOCH), self._last_gap(channel))
        state = await read_state(self._store, channel)
        if not state.unchecked_until:
            return
        if oldest_held := await ingest.time_at(self._store, channel, 0):
            complete = complete_period(state, self._settings)
            plan = Plan(complete, new_after=state.read_from or now())
            await self._history.check(channel, oldest_held - 2 * EDGE, plan, gap)
        if self._last_gap(channel) == gap.end:
            await set_state(self._store, channel, unchecked_until=None)
        else:
            self._to_check.add(channel)
