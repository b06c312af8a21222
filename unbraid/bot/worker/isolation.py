"""A job that failed before is run alone, in trials, to find any message that crashes the engine.

A trial is noted in Redis before it begins, and struck out by any worker that lives through it,
however late. So a stall, a lost lease or a death that another channel caused is not held against
a message.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, rankings
from unbraid.bot.store.rankings import RankingJob, RankingResult
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.engine_thread import EngineHungError, EngineThread
from unbraid.bot.worker.ranking import Ranker, place_without_engine, rank_alone, rank_jobs
from unbraid.core.engine.ranking import ChannelCache
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

# One death in a trial may be chance, such as a restart.
FATAL_DEATHS = 2
# The names of the two trials of a whole job. That of one message is its id.
_WHOLE, _REST = "~whole", "~rest"


class LeaseLostError(Exception):
    """The job can no longer be written, so it is not worth finishing."""


class _OutOfMemoryError(Exception):
    """The machine is short of memory, which is no message's fault."""


class CrashIsolator:
    """Finishes a job whatever the engine makes of its messages."""

    def __init__(self, store: Store, engine: Ranker, thread: EngineThread) -> None:
        self._store = store
        self._engine = engine
        self._thread = thread

    async def run(self, job: RankingJob) -> tuple[RankingJob, RankingResult]:
        """Try the whole job, then each new message, then the job without those that failed."""
        try:
            if result := await self._trial(job, _WHOLE, partial(self._rank, job)):
                return job, result
            await self._check_engine()
            job = await self._set_aside_crashing_messages(job)
            if result := await self._trial(job, _REST, partial(self._rank, job)):
                return job, result
            cause = "crash the engine"
        except _OutOfMemoryError:
            cause = "need more memory than there is"
        consequence = "and stay unlinked until they are tried again"
        size = job.stop - job.start
        metrics.log.error("%d messages in %s %s %s", size, job.channel, cause, consequence)
        return job, place_without_engine(job)

    def _rank(self, job: RankingJob) -> RankingResult:
        with metrics.INFERENCE.time():
            return rank_jobs(self._engine, [job], [ChannelCache()])[0]

    async def _set_aside_crashing_messages(self, job: RankingJob) -> RankingJob:
        for message in job.unencoded:
            if message.id in job.aside:
                continue
            if await self._trial(job, message.id, partial(rank_alone, self._engine, message)):
                continue
            if await rankings.set_aside(self._store, job.lease, message.id):
                metrics.SET_ASIDE.inc()
                metrics.log.error(
                    "message %s in %s crashes the engine and is set aside", message.id, job.channel
                )
            job = replace(job, aside=job.aside | {message.id})
        return job

    async def _trial(
        self, job: RankingJob, name: str, work: Callable[[], RankingResult]
    ) -> RankingResult | None:
        """None means that the work raises, or is known to kill or hang whoever does it."""
        deaths = await rankings.begin_trial(self._store, job.lease, name)
        if deaths is None:
            raise LeaseLostError
        if deaths >= FATAL_DEATHS:
            return None
        result = None
        try:
            result = await self._thread.run(work)
        except EngineHungError:
            raise
        except Exception as error:
            metrics.report("engine", error, f"looking for the cause in {job.channel}")
            if _is_out_of_memory(error):
                raise _OutOfMemoryError from None
            # Work that leaves the engine broken, as a CUDA error does, ends the worker, and so
            # counts as a death.
            await self._check_engine()
        await rankings.end_trial(self._store, job.channel, name)
        return result

    async def _check_engine(self) -> None:
        probe = Message("probe", now(), "probe", "Does it work?")
        try:
            await self._thread.run(partial(rank_alone, self._engine, probe))
        except EngineHungError:
            raise
        except Exception as error:
            if _is_out_of_memory(error):
                raise _OutOfMemoryError from None
            advice = "run `unbraid doctor`, and check the model and device"
            raise UnbraidError(f"the engine fails on any message: {advice}") from None


def _is_out_of_memory(error: Exception) -> bool:
    """Torch raises a plain `RuntimeError` on the CPU, and a subclass of it on a GPU."""
    if isinstance(error, RuntimeError):
        return "out of memory" in str(error) or "can't allocate memory" in str(error)
    return isinstance(error, MemoryError)
