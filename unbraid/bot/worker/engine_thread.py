"""The thread that owns the engine and the reader, and the watch on calls that never end."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from unbraid.bot.telemetry import health, metrics
from unbraid.bot.worker.daemon_thread import DaemonThread

_Result = TypeVar("_Result")


class EngineHungError(Exception):
    """A call has run for too long. Its leases are left to lapse, so that others take the work."""


class EngineThread:
    """Runs one call at a time, off the event loop."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self._thread = DaemonThread("inference")
        self._hung_call: asyncio.Future[Any] | None = None

    async def run(self, work: Callable[[], _Result]) -> _Result:
        """The call's result, or `EngineHungError` if it does not come in time."""
        call = asyncio.get_running_loop().run_in_executor(self._thread, work)
        done, _ = await asyncio.wait([call], timeout=self._patience_seconds)
        if not done:
            self._hung_call = call
            raise EngineHungError
        return call.result()

    async def wait_until_free(self) -> None:
        """Fail the health check for as long as a hung call keeps the thread."""
        if self._hung_call is None:
            return
        cause = f"a batch has run for over {self._patience_seconds:g} s"
        metrics.log.error("the engine hangs: %s; restart this worker", cause)
        health.report_unwell("engine", cause)
        await asyncio.gather(self._hung_call, return_exceptions=True)
        self._hung_call = None
        health.report_well("engine")

    def close(self) -> None:
        """End the thread, without waiting for it."""
        self._thread.shutdown()
