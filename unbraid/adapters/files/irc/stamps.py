"""Where a log says when: a line's stamp, a session's heading, and the file's name."""

import re
from datetime import date, time
from functools import lru_cache
from typing import NamedTuple

from unbraid.adapters.files.times import is_time

# The year of a date that has none. It is a leap year, so that every day exists in it.
NO_YEAR = 2000

_DAY = r"(?:(?P<day>[^<>\[\]():\t]{3,32}?)(?:[ T_@-]|\] ?\[))??"
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3]){0}(?P<minute>[0-5]\d)(?:{0}(?P<second>[0-5]\d))?(?:\.\d{{1,9}})?"
    r"(?: ?(?P<half>[AaPp])[Mm])?(?P<zone>Z|[+-][01]\d:?[0-5]\d)?"
)
_STAMPS = (
    re.compile(rf"[\[(]?{_DAY}{_CLOCK.format(':')}(?:[\])]|(?=[ \t<*-]|$))"),
    re.compile(rf"\[{_DAY}{_CLOCK.format('[.]')}\]"),
)
_HEADING = re.compile(
    r"(?:--- Log (?:opened|(?P<closed>closed))|--- Day changed"  # irssi
    r"|Session (?:Start|Time|(?P<ended>Close|Ident)):"  # mIRC
    r"|\*{4} (?:(?P<ending>ENDING)|[^a-z\d]{5,60}(?= ))"  # HexChat and XChat, in any language
    r"|\[00:00(?::00)?\] ---(?= \S+ \S+ +\d\d? \d{4}$))(?P<rest>.*)"  # Eggdrop
)
_HEADING_DATE = re.compile(r"(\S{1,30} {1,3}\d\d?|\d\d? \S{1,30})(?: (\d\d?):\d\d:\d\d)? (\d{4})$")
_DATE_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?!\d)"
    r"|(?<!\d)(\d\d)([A-Z][a-z]{2})((?:19|20)\d\d)(?!\d)"  # Eggdrop
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Day(NamedTuple):
    """A date as the log spells it, with NO_YEAR where it has none."""

    text: str
    has_year: bool = True


class Stamp(NamedTuple):
    """The start of a line, and the `rest` of it. `zone` is an offset, or empty."""

    day: Day | None
    clock: time
    zone: str
    rest: str


class Heading(NamedTuple):
    """A line that the client writes about the log. One that opens a session or a day dates it."""

    day: Day | None = None
    hour: int = 0


def read_stamp(line: str) -> Stamp | None:
    """The stamp that a line starts with."""
    found = _STAMPS[0].match(line) or _STAMPS[1].match(line)
    if not found:
        return None
    day = _day(found["day"]) if found["day"] else None
    if found["day"] and not day:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "Pp" else 0)
    clock = time(hour, int(found["minute"]), int(found["second"] or 0))
    return Stamp(day, clock, found["zone"] or "", line[found.end() :])


def read_heading(line: str) -> Heading | None:
    """The heading that a line is. One whose date cannot be read is none."""
    found = _HEADING.match(line[:200].rstrip())
    if not found:
        return None
    if found["closed"] or found["ended"] or found["ending"]:
        return Heading()
    dated = _HEADING_DATE.search(found["rest"])
    day = _day(f"{dated[1]} {dated[3]}") if dated else None
    return Heading(day, int(dated[2] or 0)) if dated and day else None


def day_in_name(name: str) -> date | None:
    """The day that a file's name or path holds."""
    found = _DATE_IN_NAME.search(name)
    try:
        if found and found[1]:
            return date(int(found[1]), int(found[2]), int(found[3]))
        return date(int(found[6]), _MONTHS.index(found[5]) + 1, int(found[4])) if found else None
    except ValueError:
        return None


def without_day(name: str) -> str:
    """A file's name or path without the day that it holds."""
    return _DATE_IN_NAME.sub("", name)


@lru_cache(maxsize=1024)
def _day(text: str) -> Day | None:
    numbers = re.findall(r"\d+", text)
    has_month_name = text.lower() != text.upper()
    has_year = len(numbers) > (1 if has_month_name else 2) or any(len(n) >= 4 for n in numbers)
    if numbers and (unspaced := re.fullmatch(r"(\d\d?[月월] +\d\d?)( \d{4})?", text)):
        text = f"{unspaced[2] or NO_YEAR} {unspaced[1]}"
    elif not has_year:
        text = f"{text} {NO_YEAR}"
    return Day(text, has_year) if numbers and is_time(text) else None
