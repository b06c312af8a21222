"""Keeping the gateways running, so that one platform's failure stops nothing else."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping

from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.telemetry import health, metrics
from unbraid.core.errors import UnbraidError

_FIRST_PAUSE_SECONDS = 1
# Discord resets a token that logs in 1,000 times in a day. These two allow about 300.
_LONGEST_PAUSE_SECONDS = 300
_STEADY_SECONDS = 300
_RECOVERED_SECONDS = 15

RunGateway = Callable[[], Awaitable[None]]


class GatewaySupervisor:
    """Runs gateways by name, and starts one again when it fails. `/healthz` fails meanwhile.

    It gives up only when every gateway was refused, as for a bad token, and `is_still_needed`
    finds nothing else for the process to do.
    """

    def __init__(
        self, gateways: Mapping[str, RunGateway], is_still_needed: Callable[[], Awaitable[bool]]
    ) -> None:
        self._gateways = gateways
        self._is_still_needed = is_still_needed
        self._refusals: dict[str, str] = {}

    async def run(self) -> None:
        """Run until cancelled, or until a gateway ends of its own accord, as a replay does."""
        await run_until_first_ends(*map(self._keep_running, self._gateways))

    async def _keep_running(self, name: str) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            started = time.monotonic()
            failure = await self._run_once(name)
            if failure is None:
                return
            if time.monotonic() - started > _STEADY_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            await self._report(name, failure, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _run_once(self, name: str) -> Exception | None:
        self._refusals.pop(name, None)
        loop = asyncio.get_running_loop()
        recovery = loop.call_later(_RECOVERED_SECONDS, health.report_well, name)
        try:
            await self._gateways[name]()
        except Exception as error:
            task = asyncio.current_task()
            if task and task.cancelling():  # It failed while it was being stopped.
                raise
            return error
        finally:
            recovery.cancel()
        return None

    async def _report(self, name: str, failure: Exception, pause: int) -> None:
        if isinstance(failure, UnbraidError):
            cause = self._refusals[name] = str(failure)
        else:
            cause = metrics.describe(failure)
        health.report_unwell(name, cause)
        metrics.ERRORS.labels("gateway").inc()

        meanwhile = "the rest goes on"
        if len(self._refusals) == len(self._gateways):
            if not await self._is_still_needed():
                raise UnbraidError("; ".join(self._refusals.values()))
            meanwhile = "Unbraid stays up so that the stored messages expire"
        metrics.log.error("%s: %s; trying again in %d s, and %s", name, cause, pause, meanwhile)
