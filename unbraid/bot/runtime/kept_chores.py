"""A gateway's background work on kept answers: checks, older history and counts of repeats."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.pace import in_background
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.ingest.older_history import OlderHistory
from unbraid.bot.ingest.retry_queue import RetryQueue
from unbraid.bot.publishing.repeats import compare_next
from unbraid.bot.store import keeping, kept, loading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import read_state
from unbraid.bot.views.presenter import Presenter

_POLL_SECONDS = 1.0
_HISTORY_READERS = 2
_CHECKED_AT_ONCE = 50
# An event may be lost without a known gap.
_CHECK_EVERY = timedelta(days=30)


class KeptChores:
    """Checks and counts go a little at a time, so that the channels take turns."""

    def __init__(self, presenter: Presenter, backfill: Backfill) -> None:
        self._store, self._platform = presenter.store, presenter.platform
        self._searcher, self._backfill = presenter.searcher, backfill
        history = OlderHistory(self._store, self._platform, presenter.settings.lease_seconds)
        self._to_read = RetryQueue(history.read)
        self._to_check = RetryQueue(self._check)
        self._to_compare = RetryQueue(self._compare)
        self._timetable = kept.for_gateways(self._platform.name)
        self._gaps_seen: dict[Channel, datetime] = {}

    async def run(self) -> None:
        """Work until cancelled."""
        with in_background():
            readers = [self._to_read.work() for _ in range(_HISTORY_READERS)]
            others = (self._watch(), self._to_check.work(), self._to_compare.work())
            await run_until_first_ends(*readers, *others)

    async def _watch(self) -> None:
        while True:
            with suppress(*STORE_ERRORS):
                for channel, due in await self._timetable.due(self._store, NEVER):
                    if self._platform.serves(channel.space):
                        await self._look_at(channel, due)
            await asyncio.sleep(_POLL_SECONDS)

    async def _look_at(self, channel: Channel, due: datetime) -> None:
        gap = self._backfill.last_gap(channel)
        if due > now() and self._gaps_seen.get(channel) == gap:
            return
        self._gaps_seen[channel] = gap
        state = await read_state(self._store, channel)
        has_work = state.is_fetching_older or await kept.count(self._store, channel)
        tomorrow = now() + timedelta(days=1)
        await self._timetable.move(self._store, channel, due, tomorrow if has_work else None)
        for chores in (self._to_read, self._to_check, self._to_compare) if has_work else ():
            chores.add(channel)

    async def _check(self, channel: Channel) -> None:
        """Find the edits and deletions that no event told of."""
        before = max(self._backfill.last_gap(channel), now() - _CHECK_EVERY)
        if ids := await keeping.least_checked(self._store, channel, before, _CHECKED_AT_ONCE):
            messages = await loading.read_messages(self._store, channel, ids)
            await self._backfill.confirm(channel, list(messages.values()), every=True)
            await kept.FOR_WORKERS.put_by(self._store, channel, now())
            self._to_check.add(channel)

    async def _compare(self, channel: Channel) -> None:
        if await compare_next(self._store, self._searcher, channel):
            self._to_compare.add(channel)
