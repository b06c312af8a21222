"""The worker: takes channels from the queue and keeps their conversations current."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, queue, rankings
from unbraid.bot.store.leases import Lease, renewing
from unbraid.bot.store.queue import Backlog, QueueEntry
from unbraid.bot.store.rankings import Outcome, RankingJob
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.inference import Ranker, infer, reply_link
from unbraid.bot.worker.isolation import CrashIsolator, LeaseLostError
from unbraid.core.errors import UnbraidError

BATCH_CHANNELS = 16

_Result = TypeVar("_Result")


class Worker:
    """One consumer of the queue. A channel gets a turn of bounded length, then goes to the back of the line."""

    def __init__(self, store: Store, engine: Ranker, settings: ServiceSettings) -> None:
        self._store, self._engine = store, engine
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._name = secrets.token_hex(8)
        self._thread = ThreadPoolExecutor(1, "inference")
        self._trials = CrashIsolator(store, engine, self._off_loop)
        self._next_reclaim = 0.0

    async def run(self) -> None:
        """Work until cancelled, and then finish the batch in hand."""
        tasks = Tasks()
        try:
            while True:
                try:
                    await asyncio.shield(tasks.start(self.step()))
                except UnbraidError:
                    raise
                except Exception as error:
                    metrics.report("worker", error, "the work stays queued")
                    self._next_reclaim = 0
                    await asyncio.sleep(1)
        finally:
            await tasks.drain()
            self._thread.shutdown(wait=False)

    async def step(self) -> int:
        """Do one batch of jobs, and count them."""
        jobs = []
        if time.monotonic() >= self._next_reclaim:
            jobs = await queue.reclaim(self._store, self._name, BATCH_CHANNELS, self._lease_ms)
            self._next_reclaim = 0 if jobs else time.monotonic() + self._lease_ms / 6000
        jobs = jobs or await queue.take(self._store, self._name, BATCH_CHANNELS)
        if jobs:
            await self._work(jobs)
        return len(jobs)

    async def _work(self, jobs: Sequence[QueueEntry]) -> None:
        token = secrets.token_hex(8)
        leases = [
            Lease("lease", channel, token, self._lease_ms)
            for channel in dict.fromkeys(job.channel for job in jobs)
        ]
        async with renewing(self._store, leases):
            claims = await asyncio.gather(*map(self._claim, leases))
            claimed = [each for each in claims if isinstance(each, RankingJob)]
            backlogs = await self._finish_together([turn for turn in claimed if not turn.retried])
            for turn in claimed:
                if turn.lease.channel not in backlogs:
                    backlogs[turn.lease.channel] = await self._finish_alone(turn)

        claim_of = {lease.channel: claim for lease, claim in zip(leases, claims, strict=True)}
        for channel, claim in claim_of.items():
            if claim == "idle":  # Whoever did the work may have died before announcing its posts.
                await queue.announce_backlog(self._store, channel)
        await queue.announce(self._store, backlogs)
        # A lease's holder queues its channel again if need be. A reclaimed job is kept, as its holder may be dead.
        finished = [
            job
            for job in jobs
            if (claim := claim_of[job.channel]) and not (job.reclaimed and claim == "busy")
        ]
        await queue.finish(self._store, finished)
        for job in finished:
            metrics.TURNAROUND.observe((now() - job.queued).total_seconds())

    async def _claim(self, lease: Lease) -> RankingJob | Literal["busy", "idle"] | None:
        """A channel that cannot be read, as when its node of a cluster is down, does not hold up the others."""
        try:
            return await rankings.claim(self._store, lease, self._engine.fingerprint)
        except Exception as error:
            metrics.report("worker", error, f"the work of {lease.channel} stays queued")
            return None

    async def _finish_together(self, batch: Sequence[RankingJob]) -> dict[Channel, Backlog]:
        if not batch:
            return {}
        try:
            with metrics.INFERENCE.time():
                outcomes = await self._off_loop(lambda: infer(self._engine, batch))
        except Exception as error:
            metrics.report("engine", error, "trying each channel alone")
            return {}
        backlogs = await asyncio.gather(*map(self._commit, batch, outcomes))
        return {turn.lease.channel: backlog for turn, backlog in zip(batch, backlogs, strict=True)}

    async def _finish_alone(self, turn: RankingJob) -> Backlog:
        try:
            return await self._commit(*await self._trials.run(turn))
        except LeaseLostError:
            return _dropped(turn)

    async def _commit(self, turn: RankingJob, outcome: Outcome) -> Backlog:
        metrics.ENCODED.inc(len(outcome.encodings))
        return await rankings.commit(
            self._store, turn, outcome, reply_link(turn, outcome, now())
        ) or _dropped(turn)

    async def _off_loop(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _dropped(turn: RankingJob) -> Backlog:
    """A lost lease leaves the work undone, so the channel is queued again."""
    metrics.log.warning(
        "the lease on %s ended during its turn, whose results are dropped", turn.lease.channel
    )
    return Backlog(work=True)
