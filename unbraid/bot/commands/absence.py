"""When somebody went away, judged by when they spoke."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from unbraid.bot.contract.times import EPOCH

_ABSENCE = timedelta(hours=6)
# Someone just back from leave still means the leave, although they have slept since.
_LEAVE = timedelta(days=3)
_JUST_BACK = timedelta(days=2)


def start_of_last_absence(spoke: Iterable[datetime], present: datetime) -> datetime | None:
    """When a person last spoke before a real absence, or None if that lies before all we know.

    What they have said since coming back, such as "morning all", does not count as catching up.
    """
    times = [EPOCH, *sorted(spoke), present]
    absences = [(left, back) for left, back in pairwise(times) if back - left >= _ABSENCE]
    chosen, _ = absences[-1]
    for left, back in absences[1:]:
        if back - left >= _LEAVE and present - back <= _JUST_BACK:
            chosen = left
    return None if chosen == EPOCH else chosen
