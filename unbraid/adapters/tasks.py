"""Work that an adapter starts and does not wait for."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from unbraid.bot.contract.platform import StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.telemetry import metrics

Start = Callable[[Awaitable[None]], object]


@asynccontextmanager
async def background(platform: str) -> AsyncIterator[Start]:
    """Give a function that starts work whose failure stops nothing else. What remains at the end is cancelled."""

    async def reporting(work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            report(platform, error, "a request was not answered")

    tasks = Tasks()
    try:
        yield lambda work: tasks.start(reporting(work))
    finally:
        await tasks.drain(0)


def report(platform: str, error: BaseException, consequence: str) -> None:
    """Log and count a failure, unless it is Redis's, which the service has reported and will make up for."""
    if not isinstance(error, StoreUnavailableError):
        metrics.report(platform, error, consequence)
