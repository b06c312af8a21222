"""The scheduler: queues digests when they are due, and keeps each channel's keys in order.

Schedules are JSON in Redis and advance by compare-and-swap, so any number of schedulers may run,
and one that was down catches up with a single digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import CLOCK_SLACK, NEVER, now
from unbraid.bot.store import Store, headings, ingest, loading, posts, queue, schedules
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.removal import POSTS_KEPT
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import DIGESTS, UPKEEP
from unbraid.bot.telemetry import metrics

_DIGEST_SECONDS = 1
_UPKEEP_SECONDS = 2
_STUCK = timedelta(minutes=10)
_UPKEEP_RETRY = timedelta(seconds=30)
# A schedule that cannot be worked out, as in a time zone that this machine does not know.
_SCHEDULE_ERRORS = (LookupError, ValueError)


class Scheduler:
    """`clock` gives the time by which digests are due and messages expire."""

    def __init__(
        self, store: Store, settings: ServiceSettings, clock: Callable[[], datetime] = now
    ) -> None:
        self._store = store
        self._settings = settings
        self._clock = clock
        # The latest time that the clock has shown. Before this process began, it may have been any.
        self._latest = NEVER

    async def run(self) -> None:
        """Tick until cancelled."""
        await run_until_first_ends(
            _repeat(self.fire_digests, _DIGEST_SECONDS), _repeat(self.keep_up, _UPKEEP_SECONDS)
        )

    async def fire_digests(self) -> None:
        """Queue every digest that is due."""
        present = self._clock()
        if present < self._latest - CLOCK_SLACK:
            await self._follow_clock_back(present)
            self._latest = present
        self._latest = max(self._latest, present)

        for channel, _ in await DIGESTS.due(self._store, present):
            try:
                for schedule in await schedules.read_schedules(self._store, channel):
                    if schedule.due <= present:
                        await self._fire(channel, schedule, present)
                await queue.announce_backlog(self._store, channel)
                await schedules.index_schedules(self._store, channel)
            except Exception as error:
                metrics.report("scheduler", error, f"the digests of {channel} wait")
                if isinstance(error, _SCHEDULE_ERRORS):
                    await DIGESTS.put(self._store, channel, present + _STUCK)

    async def _fire(self, channel: Channel, schedule: Schedule, present: datetime) -> None:
        until = schedule.rhythm.last_due(schedule.due, present)
        due = schedule.rhythm.next_after(until)
        if until <= schedule.since:  # The clock is behind, and the last digest covered this time.
            await schedules.advance(self._store, channel, schedule, replace(schedule, due=due))
            return

        waiting = await self._untaken_digest(channel, schedule)
        if waiting:
            # It grows, so that a gateway that comes back posts once.
            post = replace(waiting, query=replace(waiting.query, until=schedule.query(until).until))
        else:
            period = (schedule.since, until)
            key = post_key(channel, "digest", schedule.slot, *period, schedule.last_post)
            post = Post(key, schedule.query(until), schedule.target, now(), also=schedule.also)
        newest = await loading.time_beside(self._store, channel, until, -1)
        covered = newest or schedule.covered or schedule.since
        advanced = replace(schedule, since=until, due=due, last_post=post.key, covered=covered)
        await schedules.advance(self._store, channel, schedule, advanced, post, waiting)

    async def _untaken_digest(self, channel: Channel, schedule: Schedule) -> Post | None:
        """The last digest, if no gateway has taken it for a long time."""
        last = await self._last_digest(channel, schedule)
        if last is None or last.attempted or last.id or last.problem:
            return None
        return last if now() - last.created > _STUCK else None

    async def _last_digest(self, channel: Channel, schedule: Schedule) -> Post | None:
        if schedule.last_post is None:
            return None
        return await posts.read_post(self._store, channel, schedule.last_post)

    async def _follow_clock_back(self, present: datetime) -> None:
        """Bring forward all that was put off while the clock was ahead."""
        for channel, time in await UPKEEP.due(self._store, NEVER):
            if time > present + ingest.UPKEEP_EVERY + CLOCK_SLACK:
                await UPKEEP.advance(self._store, channel, present)
        for channel, _ in await DIGESTS.due(self._store, NEVER):
            try:
                await self._reset_schedules(channel, present)
            except Exception as error:
                metrics.report("scheduler", error, f"upkeep will look at the digests of {channel}")

    async def _reset_schedules(self, channel: Channel, present: datetime) -> None:
        """A schedule that is further ahead than it can be goes on from what it really covered."""
        for schedule in await schedules.read_schedules(self._store, channel):
            if schedule.due <= schedule.rhythm.next_after(present + CLOCK_SLACK):
                continue
            since = min(schedule.since, schedule.covered or present - schedule.rhythm.period)
            last = await self._last_digest(channel, schedule)
            if last and last.query.until > since:
                query = replace(last.query, until=since)
                ended = replace(last, query=query, created=min(last.created, now()))
                await posts.swap(self._store, channel, last, ended)
            reset = replace(schedule, since=since, due=schedule.rhythm.next_after(present))
            await schedules.advance(self._store, channel, schedule, reset)
        await schedules.index_schedules(self._store, channel)

    async def keep_up(self) -> None:
        """Once an hour for each channel: expire what is old, and finish what a crash left."""
        for channel, seen in await UPKEEP.due(self._store, self._clock()):
            present = self._clock()
            retry_at = present + _UPKEEP_RETRY
            if not await UPKEEP.move(self._store, channel, seen, retry_at):
                continue
            try:
                await self._tidy(channel, present)
            except Exception as error:
                metrics.report("scheduler", error, f"the upkeep of {channel} is not finished")
                if not isinstance(error, _SCHEDULE_ERRORS):
                    continue
            await UPKEEP.move(self._store, channel, retry_at, present + ingest.UPKEEP_EVERY)

    async def _tidy(self, channel: Channel, present: datetime) -> None:
        if (await read_state(self._store, channel)).registered:
            await ingest.register(self._store, channel)
        await headings.expire(self._store, channel, present, self._settings.retention_days)
        await posts.drop_posts_before(self._store, channel, present - POSTS_KEPT)
        await self._reset_schedules(channel, present)


async def _repeat(job: Callable[[], Awaitable[None]], seconds: float) -> None:
    """The pauses are on the monotonic clock, so that the ticks go on if the time is set back."""
    while True:
        try:
            await job()
        except Exception as error:
            metrics.report("scheduler", error, "trying again")
        await asyncio.sleep(seconds)
