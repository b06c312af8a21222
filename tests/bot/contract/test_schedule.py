from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from unbraid.bot.contract.schedule import Recurrence


def due_times(rhythm, start, count):
    times = [datetime.fromisoformat(start).replace(tzinfo=UTC)]
    for _ in range(count):
        times.append(rhythm.next_after(times[-1]))
    return [f"{each.astimezone(ZoneInfo(rhythm.zone)):%a %H:%M%z}" for each in times[1:]]


@pytest.mark.parametrize(
    ("rhythm", "start", "expected"),
    [
        (
            Recurrence("America/New_York", hour=1, minute=30),
            "2026-10-31T12:00",
            ["Sun 01:30-0400", "Mon 01:30-0500"],
        ),
        (Recurrence("America/New_York", hour=1, minute=30), "2026-11-01T06:10", ["Mon 01:30-0500"]),
        (
            Recurrence("America/New_York", hour=2, minute=30),
            "2026-03-07T12:00",
            ["Sun 03:30-0400", "Mon 02:30-0400"],
        ),
        (
            Recurrence("Europe/Berlin", "mon-fri", 9),
            "2026-03-27T07:59",
            ["Fri 09:00+0100", "Mon 09:00+0200"],
        ),
        (Recurrence("Asia/Tokyo", "mon", 9), "2026-03-10T00:00", ["Mon 09:00+0900"]),
        (
            Recurrence("Asia/Kolkata", hours=8),
            "2026-03-10T00:00",
            ["Tue 08:00+0530", "Tue 16:00+0530", "Wed 00:00+0530"],
        ),
        (
            Recurrence("Europe/Berlin", hours=1),
            "2026-03-28T23:30",
            ["Sun 01:00+0100", "Sun 03:00+0200", "Sun 04:00+0200"],
        ),
    ],
)
def test_a_digest_is_due_once_by_the_local_clock(rhythm, start, expected):
    assert due_times(rhythm, start, len(expected)) == expected


def test_hours_that_do_not_divide_a_day_are_kept_exactly():
    rhythm = Recurrence("Europe/Berlin", hours=5)
    first = rhythm.next_after(datetime(2026, 3, 28, 22, tzinfo=UTC))
    assert rhythm.next_after(first) - first == timedelta(hours=5)
