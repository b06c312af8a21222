"""One date and time, as a program, a spreadsheet or a locale spells it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone

from unbraid.adapters.files.chat import DateOrder
from unbraid.adapters.files.date_words import Meaning

ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# What lies between a value's numbers, if it has more than ASCII's punctuation.
WORDS = re.compile(r"(?<![^0-9])[ -/:-@\[-`{-~]*[^ -@\[-`{-~][^0-9]*")

_NUMBER = re.compile(r"\d{5,19}(?:[.,]\d+)?", re.ASCII)
# `fromisoformat` takes more than this, and reads `00.20` as a fraction and `11-20` as an offset.
_ISO = re.compile(
    r"\d{4}-?(?:\d\d-?\d\d|w\d\d-?\d)"
    r"(?P<clock>[t ]\d\d(?:z|:?\d\d(?::?\d\d(?:[.,]\d+)?)?(?:z|[+-]\d\d(?::?\d\d)?)?)?)?"
)
_OFFSET = r"(?: *(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
_SECONDS = r"(?:(?P=mark)(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?"
_ANY_CLOCK = rf"(?P<hour>\d\d?)(?:(?P<mark>[:.-]| +)(?P<minute>\d\d?){_SECONDS})?{_OFFSET}"
# The clock after a date of three numbers, and after one of two and a month's name.
_CLOCK_LAST = {
    numbers: re.compile(rf"\D*(?:\d+[^\d:]+){{{numbers}}}(?<=[ ,_-])(?P<clock>{_ANY_CLOCK})\D*")
    for numbers in (2, 3)
}
_CLOCK_ELSEWHERE = re.compile(
    rf"(?<![\d:.+])(?P<clock>(?P<hour>\d\d?)(?P<mark>:|(?<![^\d ]\d\d)\.(?=\d\d(?:\.\d\d)? ))"
    rf"(?P<minute>\d\d){_SECONDS}{_OFFSET})(?![\d:])"
)
_BUDDHIST_YEARS, _BUDDHIST_ERA = range(2513, 2743), 543


@dataclass(frozen=True, slots=True)
class Glossary:
    """What the words of a column of times mean in one language."""

    meanings: Mapping[str, tuple[Meaning, ...]]
    year_first: bool


@dataclass(frozen=True, slots=True)
class Spelling:
    """A value's time in each order of day and month that makes sense of it."""

    times: Mapping[DateOrder, datetime]
    has_clock: bool


def is_standard(value: str) -> bool:
    """Whether a normalized value reads the same in every language."""
    return bool(_ISO.fullmatch(value) or _NUMBER.fullmatch(value))


def parse(value: str, glossary: Glossary) -> Spelling:
    """Read a normalized value. One that is no date has no times."""
    try:
        if _NUMBER.fullmatch(value):
            moment = _from_number(value.replace(",", "."))
            is_day = value.isdigit() and len(value) in (5, 8)
            return Spelling(dict.fromkeys(ORDERS, moment), not is_day)
        if iso := _ISO.fullmatch(value):
            with suppress(ValueError):
                moment = datetime.fromisoformat(value.upper())
                return Spelling(dict.fromkeys(ORDERS, moment), bool(iso["clock"]))
        return _from_words(value, glossary)
    except (ValueError, OverflowError, KeyError):
        return Spelling({}, has_clock=False)


def _from_number(value: str) -> datetime:
    """A spreadsheet's count of days, a compact date, or Unix time down to nanoseconds."""
    whole, _, fraction = value.partition(".")
    if len(whole) == 5 and int(whole) >= 32874:  # 1990. A smaller number is more likely a count.
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(value) * 86400))
    if len(whole) in (8, 14):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if len(whole) not in (9, 10, 12, 13, 15, 16, 18, 19):
        raise ValueError(value)
    digits = 15 if len(whole) % 3 == 0 else 16
    return EPOCH + timedelta(microseconds=int(f"{whole}{fraction}".ljust(digits, "0")[:digits]))


def _from_words(value: str, glossary: Glossary) -> Spelling:
    meanings = [meaning for words in WORDS.findall(value) for meaning in glossary.meanings[words]]
    months = [meaning.month for meaning in meanings if meaning.month]
    periods = [meaning.hours for meaning in meanings if meaning.hours]
    # Of two months the first is a weekday, as Spanish `mar` is both.
    if len(periods) > 1 or len(months) > (1 if value[:1].isdigit() else 2):
        raise ValueError(value)
    numbers = WORDS.sub(lambda words: f" {words[0][-1]}" if words[0][-1] in "+-" else " ", value)

    found = _CLOCK_LAST[2 if months else 3].fullmatch(numbers) or _CLOCK_ELSEWHERE.search(numbers)
    clock = time()
    if found:
        is_utc = any(meaning.utc for meaning in meanings)
        clock = _clock(found, periods[0] if periods else None, is_utc=is_utc)
        numbers = f"{numbers[: found.start('clock')]} {numbers[found.end('clock') :]}"
    elif periods or ":" in numbers:
        raise ValueError(value)
    times: dict[DateOrder, datetime] = {}
    for order in ORDERS:
        with suppress(ValueError):
            parts = re.findall(r"\d+", numbers)
            day = _day(parts, months[-1] if months else None, order, glossary.year_first)
            times[order] = datetime.combine(day, clock)
    return Spelling(times, has_clock=bool(found))


def _clock(found: re.Match[str], period: frozenset[int] | None, *, is_utc: bool) -> time:
    hour = int(found["hour"])
    if period:
        # A part of the day is shorter than 13 hours, so at most one of these lies in it.
        [hour] = period & ({hour % 12, hour % 12 + 12} if hour <= 12 else {hour})
    elif found["minute"] is None or (found["mark"] == "." and len(found["minute"]) == 1):
        raise ValueError(found[0])
    zone = UTC if is_utc else None
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        zone = timezone(-offset if found["sign"] == "-" else offset)
    microsecond = int(f"{found['fraction'] or '':0<6}"[:6])
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), microsecond, zone)


def _day(parts: list[str], named_month: int | None, order: DateOrder, year_first: bool) -> date:
    if len(parts) == 1 and len(parts[0]) in (5, 8) and not named_month:
        return _from_number(parts[0]).date()
    if named_month:
        day, year = parts
        month = str(named_month)
        if len(day) == 4:
            day, year = year, day
    elif parts and (len(parts[0]) == 4 or (year_first and len(parts[-1]) != 4)):
        year, month, day = parts
    elif order == "day-first":
        day, month, year = parts
    else:
        month, day, year = parts
    if len(year) == 2:
        year = f"{19 if int(year) >= 70 else 20}{year}"
    era = _BUDDHIST_ERA if int(year) in _BUDDHIST_YEARS else 0
    return date(int(year) - era, int(month), int(day))
