"""Background work that outlives its caller, and ends in good order."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

DRAIN_SECONDS = 8

_Result = TypeVar("_Result")


class Tasks:
    """A set of running tasks."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        """Run the work whether or not anyone waits for it. It must report its own failures."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()

    async def drain(self, seconds: float = DRAIN_SECONDS) -> None:
        """Give the tasks time to finish, then cancel them."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)
        await _stop(self._running)


async def _stop(tasks: Iterable[asyncio.Task[Any]]) -> None:
    stopping = list(tasks)
    for task in stopping:
        task.cancel()
    await asyncio.gather(*stopping, return_exceptions=True)


async def run_until_first_ends(*parts: Coroutine[Any, Any, None]) -> None:
    """Run parts until one ends, then stop the others and raise what it raised."""
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await _stop(tasks)
    for task in done:
        task.result()
