"""The worker: takes channels from the queue and keeps their conversations current."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from unbraid.bot import metrics
from unbraid.bot.events import Channel
from unbraid.bot.inference import Ranker, infer, placed, reply_link, try_alone
from unbraid.bot.settings import Settings
from unbraid.bot.store import Store, queue, turns
from unbraid.bot.store.queue import Backlog, Job
from unbraid.bot.store.records import now
from unbraid.bot.store.state import set_state
from unbraid.bot.store.turns import Lease, Outcome, Turn
from unbraid.bot.tasks import Tasks, renewing
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

BATCH_CHANNELS = 16
# Turns that began and never ended point at a message that kills the process, and not at bad luck.
CAREFUL_AFTER = 3
GIVE_UP_AFTER = 8

_Result = TypeVar("_Result")


class Worker:
    """One consumer of the queue. A channel gets a turn of bounded length, then goes to the back of the line."""

    def __init__(self, store: Store, engine: Ranker, settings: Settings) -> None:
        self._store, self._engine = store, engine
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._name = secrets.token_hex(8)
        self._thread = ThreadPoolExecutor(1, "inference")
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

    async def _work(self, jobs: Sequence[Job]) -> None:
        token = secrets.token_hex(8)
        leases = [
            Lease("lease", channel, token, self._lease_ms) for channel in dict.fromkeys(job.channel for job in jobs)
        ]
        async with renewing(self._store, leases):
            claims = await asyncio.gather(
                *(turns.claim(self._store, each, self._engine.fingerprint) for each in leases)
            )
            claimed = [each for each in claims if isinstance(each, Turn)]
            backlogs = await self._finish_together([turn for turn in claimed if turn.attempts <= CAREFUL_AFTER])
            for turn in claimed:
                if turn.lease.channel not in backlogs:
                    backlogs[turn.lease.channel] = await self._commit(*await self._carefully(turn))

        busy = {lease.channel for lease, claim in zip(leases, claims, strict=True) if claim == "busy"}
        for lease, claim in zip(leases, claims, strict=True):
            if claim == "idle":  # Whoever did the work may have died before announcing its posts.
                await queue.announce_backlog(self._store, lease.channel)
        # A lost lease leaves the work undone, so the channel is queued again.
        await queue.announce(self._store, {channel: each or Backlog(work=True) for channel, each in backlogs.items()})
        # A lease's holder queues its channel again if need be. A reclaimed job is kept, as its holder may be dead.
        finished = [job for job in jobs if not (job.reclaimed and job.channel in busy)]
        await queue.finish(self._store, finished)
        for job in finished:
            metrics.TURNAROUND.observe((now() - job.queued).total_seconds())

    async def _finish_together(self, batch: Sequence[Turn]) -> dict[Channel, Backlog | None]:
        try:
            with metrics.INFERENCE.time():
                outcomes = await self._off_loop(lambda: infer(self._engine, batch))
        except Exception as error:
            metrics.report("engine", error, "trying each channel alone")
            return {}
        backlogs = await asyncio.gather(*map(self._commit, batch, outcomes))
        return {turn.lease.channel: backlog for turn, backlog in zip(batch, backlogs, strict=True)}

    async def _commit(self, turn: Turn, outcome: Outcome) -> Backlog | None:
        metrics.ENCODED.inc(len(outcome.encodings))
        backlog = await turns.commit(self._store, turn, outcome, reply_link(turn, outcome, now()))
        if backlog is None:
            metrics.log.warning("the lease on %s ended during its turn, whose results are dropped", turn.lease.channel)
        return backlog

    async def _carefully(self, turn: Turn) -> tuple[Turn, Outcome]:
        """Run one channel alone, and set aside each message that the engine fails on or dies of."""
        if turn.attempts <= CAREFUL_AFTER and (outcome := await self._attempt(turn)):
            return turn, outcome
        if not await self._passes(Message("probe", now(), "probe", "Is the engine working?")):
            raise UnbraidError("the engine fails on any message: run `unbraid doctor`, and check the model and device")
        for message, encoding in zip(turn.messages, turn.encodings, strict=True):
            if encoding or message.id in turn.aside:
                continue
            await set_state(self._store, turn.lease.channel, suspect=message.id)
            if message.id == turn.suspect or not await self._passes(message):
                await turns.set_aside(self._store, turn.lease, message.id)
                turn = replace(turn, aside=turn.aside | {message.id})
                metrics.SET_ASIDE.inc()
                metrics.log.error(
                    "message %s in %s crashes the engine and is set aside", message.id, turn.lease.channel
                )
        await set_state(self._store, turn.lease.channel, suspect=None)

        if turn.attempts <= GIVE_UP_AFTER and (outcome := await self._attempt(turn)):
            return turn, outcome
        metrics.log.error(
            "%d messages in %s crash the engine and stay unlinked", turn.stop - turn.start, turn.lease.channel
        )
        return turn, placed(turn, None)

    async def _attempt(self, turn: Turn) -> Outcome | None:
        try:
            return (await self._off_loop(lambda: infer(self._engine, [turn])))[0]
        except Exception as error:
            metrics.report("engine", error, f"looking for the cause in {turn.lease.channel}")
            return None

    async def _passes(self, message: Message) -> bool:
        try:
            await self._off_loop(lambda: try_alone(self._engine, message))
        except Exception:
            return False
        return True

    async def _off_loop(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
