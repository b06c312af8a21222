"""A chat's span of time, cut into hours, days, weeks, months, quarters or years."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

_MOST_PERIODS = 30
# A period of which the chat covers less than this share is only a part.
_WHOLE_FROM = 0.8


@dataclass(frozen=True, slots=True)
class Unit:
    """A length of period. Its times are those of a wall clock, with no zone.

    Attributes:
        name: Such as "week".
        start_of: The start of the period that holds a time.
        longest: From any period's start, this far on lies in the next.
        label: What to call the period that has a start.
    """

    name: str
    start_of: Callable[[datetime], datetime]
    longest: timedelta
    label: Callable[[datetime], str]


@dataclass(frozen=True, slots=True)
class Period:
    """`is_part` if the chat begins or ends well inside it."""

    start: datetime
    is_part: bool


def _hour(time: datetime) -> datetime:
    return time.replace(minute=0, second=0, microsecond=0)


def _day(time: datetime) -> datetime:
    return _hour(time).replace(hour=0)


def _week(time: datetime) -> datetime:
    return _day(time) - timedelta(days=time.weekday())


def _month(time: datetime) -> datetime:
    return _day(time).replace(day=1)


def _quarter(time: datetime) -> datetime:
    return _month(time).replace(month=time.month - (time.month - 1) % 3)


def _year(time: datetime) -> datetime:
    return _month(time).replace(month=1)


def _date(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


_UNITS = (
    Unit("hour", _hour, timedelta(hours=1), lambda start: f"{start.day} {start:%b %H:%M}"),
    Unit("day", _day, timedelta(days=1), _date),
    Unit("week", _week, timedelta(days=7), _date),
    Unit("month", _month, timedelta(days=31), lambda start: f"{start:%b %Y}"),
    Unit("quarter", _quarter, timedelta(days=92), lambda at: f"Q{at.month // 3 + 1} {at.year}"),
    Unit("year", _year, timedelta(days=366), lambda start: str(start.year)),
)


def unit_for(first: datetime, last: datetime) -> Unit:
    """The shortest that gives few enough periods for a chart."""
    for unit in _UNITS:
        if not list(islice(periods(unit, first, last), _MOST_PERIODS, _MOST_PERIODS + 1)):
            return unit
    return _UNITS[-1]


def periods(unit: Unit, first: datetime, last: datetime) -> Iterator[Period]:
    """Every period from the one that holds `first` to the one that holds `last`."""
    start = unit.start_of(first)
    while start <= last:
        stop = unit.start_of(start + unit.longest)
        covered = min(stop, last) - max(start, first)
        yield Period(start, is_part=covered < _WHOLE_FROM * (stop - start))
        start = stop
