"""Holding background calls back, so that a rate limit always has room for a command."""

import asyncio
import time
from collections import deque

from unbraid.bot.contract import pace

# The share of a waiting call grows when somebody begins to wait for it.
_POLL_SECONDS = 0.25


class Allowance:
    """One of a platform's rate limits, and the calls that this process has lately made under it."""

    def __init__(self, calls: float, seconds: float) -> None:
        self._calls = calls
        self._seconds = seconds
        self._recent: deque[float] = deque()

    async def take(self) -> None:
        """Count a call, once its task may make it. A command's own never waits here."""
        while True:
            share, used = pace.allowed_share(self), self._used()
            if share == 1 or used < share * self._calls:
                break
            await asyncio.sleep(_POLL_SECONDS)
        pace.note_call(self)
        self._recent.append(time.monotonic())

    def _used(self) -> int:
        start = time.monotonic() - self._seconds
        while self._recent and self._recent[0] <= start:
            self._recent.popleft()
        return len(self._recent)
