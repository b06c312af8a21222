"""The channels of one export, as one report."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.report.contents import Report


@dataclass(frozen=True, slots=True)
class Workspace:
    """One channel or more.

    Attributes:
        name: The export's, or its only channel's.
        channels: In the order to list them.
        left_out: How many private channels and direct messages it does not hold.
    """

    name: str
    channels: Sequence[Report]
    left_out: int = 0

    @property
    def last_time(self) -> datetime | None:
        """That of the last message in any channel, to which every wait is counted."""
        times = [channel.messages[-1].time for channel in self.channels if channel.messages]
        return max(times, default=None)
