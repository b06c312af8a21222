"""Work that an adapter starts and does not wait for."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, Self

from unbraid.bot.events import Event
from unbraid.bot.platform import PlatformError, Service, StoreUnavailableError

log = logging.getLogger(__name__)


class Tasks:
    """Tasks whose failures are logged and stop nothing else. Leaving the context cancels those that remain."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        self._running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, PlatformError):
            log.warning("A call to the platform failed: %s", error)
        elif error and not isinstance(error, StoreUnavailableError):
            log.error("An adapter's task failed", exc_info=error)


async def announce(service: Service, event: Event) -> None:
    """Deliver an event that the platform will not repeat, however long Redis is away. The service logs the cause."""
    while True:
        try:
            return await service.receive(event)
        except StoreUnavailableError:
            await asyncio.sleep(2)
