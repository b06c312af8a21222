"""The present, the ends of time, and times as whole numbers."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NEVER = datetime(2200, 1, 1, tzinfo=UTC)
# A stored time that is further ahead than this was written by a wrong clock.
CLOCK_SLACK = timedelta(minutes=10)
_MICROSECOND = timedelta(microseconds=1)


def now() -> datetime:
    """The present."""
    return datetime.now(UTC)


def stamp(time: datetime) -> int:
    """Microseconds since 1970, which a sorted set's score holds exactly."""
    return (time - EPOCH) // _MICROSECOND


def moment(value: bytes | float) -> datetime:
    """The inverse of `stamp`."""
    return EPOCH + _MICROSECOND * int(float(value))
