"""Seeded faults and rate limits, the same for both stand-ins."""

import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass
class Faults:
    """The chance of each fault. Change any at any time; `fired` counts those that happened."""

    seed: int = 0
    repeat_event: float = 0.0
    delay_event: float = 0.0  # The event is overtaken by those of the next `longest_delay` seconds.
    drop_socket: float = 0.0  # For each event: the connection dies with the event on its way.
    too_many_requests: float = 0.0
    server_error: float = 0.0
    drop_after_post: float = (
        0.0  # The post is accepted, and the connection dies before the response.
    )
    longest_delay: float = 0.3
    fired: Counter = field(default_factory=Counter)

    def __post_init__(self):
        self._forced = Counter()
        self._streams = {}

    def force(self, name: str, times: int = 1) -> None:
        """Make a fault strike at its next chances."""
        getattr(self, name)
        self._forced[name] += times

    def strikes(self, name: str) -> bool:
        if self._forced[name]:
            self._forced[name] -= 1
        elif not getattr(self, name) or self._stream(name).random() >= getattr(self, name):
            return False
        self.fired[name] += 1
        return True

    def delay(self) -> float:
        return self._stream("delay").uniform(0.01, self.longest_delay)

    def _stream(self, name: str) -> random.Random:
        # One stream for each fault, so that the timing of requests does not change which events are
        # hit.
        if name not in self._streams:
            self._streams[name] = random.Random(f"{self.seed}:{name}")
        return self._streams[name]


class RateLimits:
    """Sliding windows of recent calls."""

    def __init__(self, *, lifted: bool):
        self.lifted = lifted
        self.hits = 0
        self._calls = defaultdict(deque)

    def wait(self, bucket: Hashable, calls: int, seconds: float) -> float:
        """Count a call and return 0, or return how long the caller must wait."""
        if self.lifted:
            return 0.0
        now, recent = time.monotonic(), self._calls[bucket]
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        if len(recent) >= calls:
            self.hits += 1
            return recent[0] + seconds - now
        recent.append(now)
        return 0.0
