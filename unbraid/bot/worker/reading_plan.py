"""When a worker reads the channels that it has ranked, so that a burst is read once.

The plan is only in memory. If it is lost, Redis still knows what is unread, and the channel is read
as soon as somebody asks, at its next message, or at its hourly upkeep.
"""

import time

from unbraid.bot.contract.events import Channel

READ_AFTER_SECONDS = 20.0


class ReadingPlan:
    """Each channel is due a fixed time after the first ranking since it was last read."""

    def __init__(self) -> None:
        self._waiting: dict[Channel, float] = {}  # The earliest first.
        self._due: set[Channel] = set()

    def add(self, channel: Channel) -> None:
        """Note that a channel was ranked."""
        if channel not in self._due:
            self._waiting.setdefault(channel, time.monotonic() + READ_AFTER_SECONDS)

    def newly_due(self) -> list[Channel]:
        """The channels whose time has come since the last call, which are now to be queued."""
        found = []
        for channel, due in self._waiting.items():
            if due > time.monotonic():
                break
            found.append(channel)
        for channel in found:
            del self._waiting[channel]
            self._due.add(channel)
        return found

    def is_due(self, channel: Channel) -> bool:
        """Whether a channel has waited long enough."""
        return channel in self._due

    def remove(self, channel: Channel) -> None:
        """Note that a channel was read."""
        self._waiting.pop(channel, None)
        self._due.discard(channel)
