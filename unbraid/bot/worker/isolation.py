"""A turn that failed before is run alone, in trials, to find any message that crashes the engine or kills the worker.

A trial is noted in Redis before it begins, and struck out by any worker that lives through it, however late. So a
stall, a lost lease or a death that another channel caused is not held against a message.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, rankings
from unbraid.bot.store.rankings import Outcome, RankingJob
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.inference import Ranker, infer, placed, try_alone
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

# One death in a trial may be chance, such as a restart.
FATAL_DEATHS = 2
# The names of the two trials of a whole turn. That of one message is its id.
_WHOLE, _REST = "~whole", "~rest"


class LeaseLostError(Exception):
    """The turn can no longer be written, so it is not worth finishing."""


class CrashIsolator:
    """`off_loop` runs a function in the thread that owns the engine."""

    def __init__(
        self, store: Store, engine: Ranker, off_loop: Callable[[Callable[[], Any]], Awaitable[Any]]
    ) -> None:
        self._store, self._engine, self._off_loop = store, engine, off_loop

    async def run(self, turn: RankingJob) -> tuple[RankingJob, Outcome]:
        """Try the whole turn, then each new message, then the turn without those that failed."""
        if outcome := await self._try(turn, _WHOLE, partial(self._infer, turn)):
            return turn, outcome
        await self._check_engine()
        for message, encoding in zip(turn.messages, turn.encodings, strict=True):
            if encoding or message.id in turn.aside:
                continue
            if not await self._try(turn, message.id, partial(try_alone, self._engine, message)):
                turn = await self._set_aside(turn, message.id)
        if outcome := await self._try(turn, _REST, partial(self._infer, turn)):
            return turn, outcome
        metrics.log.error(
            "%d messages in %s crash the engine and stay unlinked",
            turn.stop - turn.start,
            turn.lease.channel,
        )
        return turn, placed(turn, None)

    def _infer(self, turn: RankingJob) -> Outcome:
        with metrics.INFERENCE.time():
            return infer(self._engine, [turn])[0]

    async def _try(
        self, turn: RankingJob, name: str, work: Callable[[], Outcome]
    ) -> Outcome | None:
        """None means that the work raises, or is known to kill whoever does it."""
        deaths = await rankings.begin_trial(self._store, turn.lease, name)
        if deaths is None:
            raise LeaseLostError
        if deaths >= FATAL_DEATHS:
            return None
        outcome: Outcome | None = None
        try:
            outcome = await self._off_loop(work)
        except Exception as error:
            metrics.report("engine", error, f"looking for the cause in {turn.lease.channel}")
            # Work that leaves the engine broken, as a CUDA error does, ends the worker and so counts as a death.
            await self._check_engine()
        await rankings.end_trial(self._store, turn.lease.channel, name)
        return outcome

    async def _check_engine(self) -> None:
        try:
            await self._off_loop(
                partial(try_alone, self._engine, Message("probe", now(), "probe", "Does it work?"))
            )
        except Exception:
            raise UnbraidError(
                "the engine fails on any message: run `unbraid doctor`, and check the model and device"
            ) from None

    async def _set_aside(self, turn: RankingJob, message_id: str) -> RankingJob:
        if await rankings.set_aside(self._store, turn.lease, message_id):
            metrics.SET_ASIDE.inc()
            metrics.log.error(
                "message %s in %s crashes the engine and is set aside",
                message_id,
                turn.lease.channel,
            )
        return replace(turn, aside=turn.aside | {message_id})
