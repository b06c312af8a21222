"""The worker: takes channels from the queue, and keeps their conversations and items current."""

import asyncio
import secrets
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Literal

from cachetools import TTLCache

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import now
from unbraid.bot.store import (
    Store,
    encoders,
    keeping,
    kept,
    queue,
    rankings,
    reading_jobs,
    timetables,
)
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.formats import all_channels
from unbraid.bot.store.leases import Lease, renewing
from unbraid.bot.store.model_queue import MODEL_PAUSE
from unbraid.bot.store.queue import Backlog, QueueEntry
from unbraid.bot.store.rankings import RankingJob, RankingResult
from unbraid.bot.store.reading_jobs import ReadingJob
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.engine_thread import EngineHungError, EngineThread
from unbraid.bot.worker.isolation import CrashIsolator, LeaseLostError
from unbraid.bot.worker.keeping import Keeper
from unbraid.bot.worker.ranking import Ranker, rank_jobs
from unbraid.bot.worker.reading import read_job
from unbraid.bot.worker.reading_plan import ReadingPlan
from unbraid.bot.worker.searches import serve_searches
from unbraid.bot.worker.unasked_posts import unasked_posts
from unbraid.core.engine.ranking import ChannelCache
from unbraid.core.errors import UnbraidError
from unbraid.core.items import ItemRecord, Reader
from unbraid.core.message import Message, Placement

BATCH_CHANNELS = 16
# A cache holds no text, but it derives from text, so it does not outlast a deletion by long.
CACHED_MESSAGES, CACHE_SECONDS = 65_536, 600
# A call into the engine that takes this many times the lease counts as hung.
HUNG_AFTER_LEASES = 10

_Claim = RankingJob | Literal["busy", "idle", "failed"]


class Worker:
    """One consumer of the queue. A channel gets a job of bounded size, then waits in line again."""

    def __init__(self, store: Store, engine: Ranker, settings: ServiceSettings) -> None:
        self._store = store
        self._engine = engine
        self._reader = Reader.load(settings.model, engine.multilingual)
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._has_language_model = bool(settings.llm_url)
        self._name = secrets.token_hex(8)
        self._thread = EngineThread(settings.lease_seconds * HUNG_AFTER_LEASES)
        self._isolator = CrashIsolator(store, engine, self._thread)
        self._reading_plan = ReadingPlan()
        self._caches = TTLCache[Channel, ChannelCache](
            CACHED_MESSAGES, CACHE_SECONDS, getsizeof=_size
        )
        self._next_reclaim = 0.0

    async def run(self) -> None:
        """Work until cancelled, and then finish the batch in hand."""
        tasks, chores = Tasks(), Tasks()
        chores.start(self._queue_outdated())
        chores.start(serve_searches(self._store, self._engine, self._thread))
        chores.start(Keeper(self._store, self._engine, self._reader, self._thread).run())
        try:
            while True:
                try:
                    await asyncio.shield(tasks.start(self.step()))
                except UnbraidError:
                    raise
                except EngineHungError:
                    await self._thread.wait_until_free()
                except Exception as error:
                    metrics.report("worker", error, "the work stays queued")
                    self._next_reclaim = 0
                    await asyncio.sleep(1)
        finally:
            await chores.drain(0)
            await tasks.drain()
            self._thread.close()

    async def step(self) -> int:
        """Do one batch of the queue's entries, and count them."""
        self._caches.expire()
        due = self._reading_plan.newly_due()
        await queue.announce(self._store, dict.fromkeys(due, Backlog(work=True)))
        entries = await self._reclaim()
        if not entries:
            entries = await queue.take(self._store, self._name, BATCH_CHANNELS)
        if entries:
            await self._work(entries)
        return len(entries)

    async def find_records(
        self, messages: Sequence[Message], placements: Sequence[Placement]
    ) -> list[ItemRecord]:
        """What the reader finds in some messages, in its turn among the worker's jobs."""
        return await self._thread.run(partial(self._reader.read, messages, placements))

    async def _queue_outdated(self) -> None:
        """Have the channels of another engine ranked again, though nobody posts in them.

        It is done once, so that two workers with different models do not undo each other for ever.
        """
        store, fingerprint = self._store, self._engine.fingerprint
        while True:
            try:
                for channel in await all_channels(store):
                    if await rankings.make_stale_if_outdated(store, channel, fingerprint):
                        await kept.announce_kept(store, channel)
            except STORE_ERRORS:
                await asyncio.sleep(1)  # The worker's own loop reports the troubles of Redis.
            else:
                return

    async def _reclaim(self) -> list[QueueEntry]:
        """Take over from workers that fell silent. It looks six times in the span of a lease."""
        if time.monotonic() < self._next_reclaim:
            return []
        entries = await queue.reclaim(self._store, self._name, BATCH_CHANNELS, self._lease_ms)
        if not entries:
            self._next_reclaim = time.monotonic() + self._lease_ms / 1000 / 6
        return entries

    async def _work(self, entries: Sequence[QueueEntry]) -> None:
        token = secrets.token_hex(8)
        channels = list(dict.fromkeys(entry.channel for entry in entries))
        leases = [Lease("lease", channel, token, self._lease_ms) for channel in channels]
        awaited = {entry.channel for entry in entries if entry.stream == "urgent"}

        async with renewing(self._store, leases):
            claims = await asyncio.gather(*map(self._claim, leases))
            backlogs = await self._rank([job for job in claims if isinstance(job, RankingJob)])
            for lease, claim in zip(leases, claims, strict=True):
                if claim == "busy":
                    self._look_again_later(lease.channel)
                elif self._reads_now(lease.channel, claim, awaited):
                    ranking_backlog = backlogs.get(lease.channel, Backlog())
                    backlogs[lease.channel] = ranking_backlog | await self._read(lease)

        await queue.announce(self._store, backlogs)
        claim_of = dict(zip(channels, claims, strict=True))
        finished = [entry for entry in entries if _is_finished(entry, claim_of[entry.channel])]
        await queue.finish(self._store, finished)
        for entry in finished:
            metrics.TURNAROUND.observe((now() - entry.queued).total_seconds())

    async def _claim(self, lease: Lease) -> _Claim:
        """A channel that cannot be loaded, as when its node is down, holds up no other."""
        try:
            return await rankings.claim(self._store, lease, self._engine.fingerprint)
        except Exception as error:
            metrics.report("worker", error, f"the work of {lease.channel} stays queued")
            return "failed"

    async def _rank(self, jobs: Sequence[RankingJob]) -> dict[Channel, Backlog]:
        backlogs = await self._rank_together([job for job in jobs if not job.retried])
        for job in jobs:
            if job.channel not in backlogs:
                backlogs[job.channel] = await self._rank_alone(job)
        return backlogs

    async def _rank_together(self, jobs: Sequence[RankingJob]) -> dict[Channel, Backlog]:
        if not jobs:
            return {}
        # They are taken out meanwhile, as a call that hangs may still write to them later.
        caches = [self._caches.pop(job.channel, ChannelCache()) for job in jobs]
        try:
            with metrics.INFERENCE.time():
                results = await self._thread.run(partial(rank_jobs, self._engine, jobs, caches))
        except EngineHungError:
            raise
        except Exception as error:
            metrics.report("engine", error, "trying each channel alone")
            return {}
        self._caches.update(zip((job.channel for job in jobs), caches, strict=True))
        backlogs = await asyncio.gather(*map(self._commit, jobs, results))
        return {job.channel: backlog for job, backlog in zip(jobs, backlogs, strict=True)}

    async def _rank_alone(self, job: RankingJob) -> Backlog:
        try:
            job, result = await self._isolator.run(job)
        except LeaseLostError:
            return _dropped(job.channel)
        return await self._commit(job, result)

    async def _commit(self, job: RankingJob, result: RankingResult) -> Backlog:
        metrics.ENCODED.inc(len(result.encodings))
        backlog = await rankings.commit(self._store, job, result)
        self._reading_plan.add(job.channel)
        return backlog or _dropped(job.channel)

    def _look_again_later(self, channel: Channel) -> None:
        """The lease's holder may die after another worker has finished its entry."""
        self._reading_plan.remove(channel)
        self._reading_plan.add(channel)

    def _reads_now(self, channel: Channel, claim: _Claim, awaited: Collection[Channel]) -> bool:
        """After ranking, the reading waits for the rest of the burst, unless somebody waits."""
        if isinstance(claim, RankingJob):
            return channel in awaited or self._reading_plan.is_due(channel)
        return claim == "idle"

    async def _read(self, lease: Lease) -> Backlog:
        job = await reading_jobs.claim(self._store, lease, self._reader.fingerprint)
        if job == "busy":
            self._look_again_later(lease.channel)
            return Backlog()
        if job == "idle":
            self._reading_plan.remove(lease.channel)
            # Whoever did the work may have died before announcing its posts.
            await queue.announce_backlog(self._store, lease.channel)
            return Backlog()
        encodings = await self._stored_encodings(job)
        result = await self._thread.run(partial(read_job, self._reader, job, encodings))
        posts = unasked_posts(job, result, now())
        backlog = await reading_jobs.commit(self._store, job, result, posts)
        self._reading_plan.remove(lease.channel)
        if backlog:
            await keeping.follow_items(self._store, lease.channel, result.items)
        if self._has_language_model:
            await timetables.MODEL.put_by(self._store, lease.channel, now() + MODEL_PAUSE)
        return backlog or _dropped(lease.channel)

    async def _stored_encodings(self, job: ReadingJob) -> dict[str, bytes]:
        if not self._engine.multilingual:
            return {}
        ids = [message.id for message in job.messages]
        return await encoders.read_encodings(
            self._store, job.lease.channel, ids, self._engine.fingerprint
        )


def _size(cache: ChannelCache) -> int:
    """In messages. An empty cache takes about as much memory as eight, and a ranking as five."""
    return 8 + len(cache.encodings) + 5 * len(cache.rankings)


def _is_finished(entry: QueueEntry, claim: _Claim) -> bool:
    """A lease's holder queues its channel again if need be, but a reclaimed one may be dead."""
    if claim == "busy":
        return not entry.reclaimed
    return claim != "failed"


def _dropped(channel: Channel) -> Backlog:
    """A lost lease leaves the work undone, so the channel is queued again."""
    metrics.log.warning("the lease on %s ended during its job, whose results are dropped", channel)
    return Backlog(work=True)
