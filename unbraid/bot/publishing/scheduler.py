"""The scheduler: queues digests when they are due, and keeps each channel's keys in order.

APScheduler drives the ticks and works out due times. The schedules themselves are JSON in Redis and advance by
compare-and-swap, so any number of schedulers may run, and one that was down catches up with a single digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, ingest, posts, queue, schedules
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import DIGESTS, UPKEEP
from unbraid.bot.telemetry import metrics

POSTS_KEPT = timedelta(days=365)
_STUCK = timedelta(minutes=10)


class Scheduler:
    """`private` says that the Redis is this process's own, so that its file is this process's to rewrite."""

    def __init__(
        self,
        store: Store,
        settings: ServiceSettings,
        clock: Callable[[], datetime] = now,
        *,
        private: bool = False,
    ) -> None:
        self._store, self._settings, self._clock, self._private = store, settings, clock, private
        self._tasks = Tasks()
        self._running: set[Callable[[], Awaitable[None]]] = set()

    async def run(self) -> None:
        """Tick until cancelled."""
        ticker = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        jobs = {self.fire_digests: 1, self.keep_up: 2} | (
            {self._rewrite_file: 3600} if self._private else {}
        )
        for job, seconds in jobs.items():
            ticker.add_job(
                self._launch, "interval", args=[job], seconds=seconds, next_run_time=now()
            )
        ticker.start()
        try:
            await asyncio.Future()
        finally:
            ticker.shutdown(wait=False)
            await self._tasks.drain(1)

    async def _launch(self, job: Callable[[], Awaitable[None]]) -> None:
        """Start a job unless its last run is still going, which APScheduler would warn of at every tick."""

        async def run() -> None:
            try:
                await job()
            except Exception as error:
                metrics.report("scheduler", error, "trying again")
            finally:
                self._running.discard(job)

        if job not in self._running:
            self._running.add(job)
            self._tasks.start(run())

    async def fire_digests(self) -> None:
        """Queue every digest that is due."""
        present = self._clock()
        for channel, _ in await DIGESTS.due(self._store, present):
            try:
                for schedule in await schedules.read_schedules(self._store, channel):
                    if schedule.due <= present:
                        await self._fire(channel, schedule, present)
            except (
                LookupError,
                ValueError,
            ) as error:  # Such as a time zone that this machine does not know.
                metrics.report("scheduler", error, f"the digests of {channel} wait")
                await DIGESTS.put(self._store, channel, present + _STUCK)
                continue
            await queue.announce_backlog(self._store, channel)
            await schedules.index_schedules(self._store, channel)

    async def _fire(self, channel: Channel, schedule: Schedule, present: datetime) -> None:
        until = schedule.rhythm.last_due(schedule.due, present)
        last = (
            await posts.read_post(self._store, channel, schedule.last_post)
            if schedule.last_post
            else None
        )
        if (
            last
            and not (last.attempted or last.id or last.problem)
            and now() - last.created > _STUCK
        ):
            # No gateway has taken the last digest. It grows, so that one that comes back posts once.
            post = replace(last, query=replace(last.query, until=until))
        else:
            last, key = None, post_key(channel, "digest", schedule.target, schedule.since, until)
            post = Post(key, Query("digest", schedule.since, until), schedule.target, now())
        advanced = replace(
            schedule, since=until, due=schedule.rhythm.next_after(until), last_post=post.key
        )
        await schedules.advance(self._store, channel, schedule, advanced, post, last)

    async def keep_up(self) -> None:
        """Once an hour for each channel: expire what is old, and finish whatever a crash left half done."""
        for channel, seen in await UPKEEP.due(self._store, self._clock()):
            present = self._clock()
            if not await UPKEEP.move(self._store, channel, seen, present + ingest.UPKEEP_EVERY):
                continue
            state = await read_state(self._store, channel)
            await ingest.expire(
                self._store, channel, state.oldest_kept(present, self._settings.retention_days)
            )
            if state.registered:
                await ingest.register(self._store, channel)
            await posts.drop_posts_before(self._store, channel, present - POSTS_KEPT)
            await schedules.index_schedules(self._store, channel)

    async def _rewrite_file(self) -> None:
        """Erased text stays in the append-only file until that is rewritten."""
        await self._store.call("BGREWRITEAOF")
