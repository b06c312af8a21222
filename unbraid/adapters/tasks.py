"""Work that an adapter starts and does not wait for."""

from collections.abc import Coroutine
from typing import Any, Self

from unbraid.bot.contract.platform import StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.telemetry import metrics


class Background:
    """Runs work whose failure stops nothing else. Leaving the context cancels what remains."""

    def __init__(self, platform: str) -> None:
        self._platform = platform
        self._tasks = Tasks()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._tasks.drain(0)

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """Start the work. If it fails, that is logged and counted."""
        self._tasks.start(self._run(work))

    async def _run(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Exception as error:
            report(self._platform, error, "a request was not answered")


def report(platform: str, error: BaseException, consequence: str) -> None:
    """Log and count a failure. The service has already reported those of Redis."""
    if not isinstance(error, StoreUnavailableError):
        metrics.report(platform, error, consequence)
