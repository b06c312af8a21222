"""Times as people and spreadsheets spell them. A column is read as a whole, so one row can settle another."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from unbraid.adapters.files.chat import DateOrder, Reading, quoted
from unbraid.core.errors import UnbraidError

_NUMBER = re.compile(r"\d{5,19}(?:[.,]\d+)?", re.ASCII)
_CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r" ?(?P<utc>z\b|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: utc)?)?"
)
_DATE_PART = re.compile(r"\d+|[^\W\d]+")
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {
    name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)
}
_FILLER = re.compile(
    r"st|nd|rd|th|t|at|of|[年月日년월일]|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS = range(1970, 2200)


def zone_named(name: str) -> tzinfo:
    """The time zone of an IANA name."""
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UnbraidError(
            f"--timezone {quoted(name)} is unknown; give a name such as Europe/Berlin"
        ) from None


def read_times(cells: Sequence[tuple[str, str]], reading: Reading) -> list[datetime]:
    """Read each (place, value), or say which one is unreadable or ambiguous."""
    orders: tuple[DateOrder, ...] = (
        (reading.dates,) if reading.dates else ("day-first", "month-first")
    )
    columns: list[list[datetime]] = []
    failed = 0
    for order in orders:
        column: list[datetime] = []
        for _, value in cells:
            if (moment := _time_in_range(value, order, reading.zone)) is None:
                failed = max(failed, len(column))
                break
            column.append(moment)
        else:
            if all(
                value[:4].isdigit() for _, value in cells
            ):  # The year leads, or it is a number: no order applies.
                return column
            columns.append(column)
    if not columns:
        place, value = cells[failed]
        raise UnbraidError(
            f"{place}: {quoted(value)} is not a date and time; write it like 2024-03-25 14:30:00"
        )
    for (place, value), one, other in zip(cells, columns[0], columns[-1], strict=True):
        if one != other:
            raise UnbraidError(
                f"{place}: {quoted(value)} could be {one.day} {one:%B} or {other.day} {other:%B}; "
                "give --dates day-first or --dates month-first"
            )
    return columns[0]


def is_day_alone(value: str) -> bool:
    """Whether a value that `read_times` takes names a day and no time in it."""
    value = value.strip().lstrip("'")
    if _NUMBER.fullmatch(value):
        return value.isdigit() and len(value) in (5, 8)
    for kind in (date, datetime):
        with suppress(ValueError):
            kind.fromisoformat(value)
            return kind is date
    return ":" not in value


def unix_time(seconds: str) -> datetime | None:
    """A count of seconds, exact to the microsecond, or None if it is not one."""
    found = re.fullmatch(r"(\d{1,10})(?:\.(\d*))?", seconds, re.ASCII)
    return (
        _EPOCH + timedelta(microseconds=int(found[1] + f"{found[2] or '':0<6}"[:6]))
        if found
        else None
    )


def _time_in_range(value: str, order: DateOrder, zone: tzinfo) -> datetime | None:
    """One time, or None if it is not one. `zone` is for a time that names none."""
    try:
        moment = _parse(value.strip().lstrip("'"), order)
    except (ValueError, OverflowError):
        return None
    if moment.year not in _YEARS:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse(value: str, order: DateOrder) -> datetime:
    if _NUMBER.fullmatch(value):
        return _from_number(value.replace(",", "."))
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    value = " ".join(value.lower().replace("−", "-").split())
    clock = _CLOCK.search(value)
    if clock is None:
        return _date(value, order)
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError(value)
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    return _date(f"{value[: clock.start()]} {value[clock.end() :]}", order).replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        microsecond=int(f"{clock['fraction'] or '':0<6}"[:6]),
        tzinfo=zone,
    )


def _from_number(value: str) -> datetime:
    """A spreadsheet's count of days, a compact date, or Unix time in seconds down to nanoseconds."""
    whole, _, fraction = value.partition(".")
    if (
        len(whole) == 5 and int(whole) >= 32874
    ):  # 1990 or later; a smaller number is more likely a count.
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(value) * 86400))
    if len(whole) in (8, 14):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if len(whole) not in (9, 10, 12, 13, 15, 16, 18, 19):
        raise ValueError(value)
    digits = 15 if len(whole) % 3 == 0 else 16
    return _EPOCH + timedelta(microseconds=int(f"{whole}{fraction}".ljust(digits, "0")[:digits]))


def _date(value: str, order: DateOrder) -> datetime:
    if re.fullmatch(r"\d{5}|\d{8}", value.strip()):
        return _from_number(value.strip())
    parts = [part for part in _DATE_PART.findall(value) if not _FILLER.fullmatch(part)]
    named = [part for part in parts if part in _MONTH]
    if len(named) == 1:
        day, year = (part for part in parts if part not in _MONTH)
        if len(day) == 4:
            day, year = year, day
        month = str(_MONTH[named[0]])
    elif parts and len(parts[0]) == 4:
        year, month, day = parts
    elif order == "day-first":
        day, month, year = parts
    else:
        month, day, year = parts
    if len(year) == 2:
        year = f"{19 if int(year) >= 70 else 20}{year}"
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}")
