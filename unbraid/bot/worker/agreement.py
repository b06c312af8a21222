"""Workers agree on the encoder: one that fell back to `static` works only while no other can."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.store import Store, encoders
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry.metrics import log
from unbraid.bot.worker.ranking import Ranker

_LOOKS_A_LEASE = 6


async def work_in_agreement(
    store: Store,
    work: Callable[[], Coroutine[Any, Any, None]],
    engine: Ranker,
    lease_seconds: float,
) -> None:
    """Run a worker, which `work` starts afresh each time that its turn comes."""
    has_fallen_back = engine.fallback is not None
    pause = lease_seconds / _LOOKS_A_LEASE

    async def until_outranked() -> None:
        while True:
            with suppress(*STORE_ERRORS):
                if not has_fallen_back:
                    await encoders.note(store, "as_set", lease_seconds)
                elif await encoders.is_noted(store, "as_set"):
                    return
                else:
                    await encoders.note(store, "fallen_back", 2 * pause)
            await asyncio.sleep(pause)

    while True:
        if has_fallen_back:
            await _wait_for_turn(store, pause)
        await run_until_first_ends(work(), until_outranked())


async def _wait_for_turn(store: Store, pause: float) -> None:
    has_said_so = False
    while True:
        with suppress(*STORE_ERRORS):
            if not await encoders.is_noted(store, "as_set"):
                return
            if not has_said_so:
                log.warning("another worker has the encoder that this one lacks; standing by")
                has_said_so = True
        await asyncio.sleep(pause)
