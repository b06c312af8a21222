"""A queue of places to visit, in which one that fails comes back after a growing pause."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.platform import GoneError, RefusedError
from unbraid.bot.telemetry import metrics

_LONGEST_PAUSE = 60

Place = Space | Channel
_Place = TypeVar("_Place", bound=Place)


class RetryQueue(Generic[_Place]):
    """It holds each place at most once."""

    def __init__(self, visit: Callable[[_Place], Awaitable[None]]) -> None:
        self._visit = visit
        self._order: asyncio.Queue[_Place] = asyncio.Queue()
        self._waiting: set[_Place] = set()
        self._failures: dict[_Place, int] = {}

    def add(self, place: _Place) -> None:
        """Queue a place, unless it is already waiting."""
        if place not in self._waiting:
            self._waiting.add(place)
            self._order.put_nowait(place)

    def discard(self, place: Place) -> None:
        """Take a place out, if it is waiting."""
        self._waiting -= {place}

    async def work(self) -> None:
        """Visit places until cancelled. Several of these may run."""
        while True:
            place = await self._order.get()
            if place in self._waiting:
                self._waiting.remove(place)
                await self._try(place)

    async def _try(self, place: _Place) -> None:
        failures = self._failures.pop(place, 0)
        try:
            await self._visit(place)
        except GoneError:
            return
        except RefusedError as error:
            metrics.report("backfill", error, f"the history of {place} is not read")
        except Exception as error:
            metrics.report("backfill", error, f"the history of {place} will be read later")
            self._failures[place] = failures + 1
            self._waiting.add(place)
            pause = min(_LONGEST_PAUSE, 2 ** min(failures, 10))
            asyncio.get_running_loop().call_later(pause, self._order.put_nowait, place)
