"""One log file. A message's id is its line's number from 0."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from unbraid.adapters.files import limits
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.decoding import TextFile
from unbraid.adapters.files.irc.content import read_content, shows_star_notices
from unbraid.adapters.files.irc.stamps import NO_YEAR, Day, Heading, read_heading, read_stamp
from unbraid.adapters.files.times import read_times
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_FORMATTING = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d\x1e\x1f]|\x1b\[[\d;]*m")
_STAR_CLIENTS = ("Session ", "**** ")
_CLOCK_CHANGE = timedelta(hours=1)
_HALF_YEAR = timedelta(days=183)


@dataclass(frozen=True, slots=True)
class _Line:
    """`day` is the line's own, or that of the `heading` just above it."""

    number: int
    rest: str
    clock: time | None = None
    day: Day | None = None
    zone: str = ""
    heading: Heading | None = None


def is_log(head: Sequence[str]) -> bool:
    """Whether a file starts with a client's heading, or most of its first lines are a client's."""
    known = 0
    for number, line in enumerate(map(_plain, head)):
        if read_heading(line):
            if number == 0:
                return True
            known += 1
        elif line.startswith("=== "):
            known += 1
        elif stamp := read_stamp(line):
            weechat = bool(stamp.day) and stamp.rest.count("\t") >= 2
            known += read_content(stamp.rest, star_notices=False, weechat=weechat).kind != "unknown"
    return known * 2 >= len(head) > 0


def filled_lines(text: TextFile) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, numbered from 0."""
    return ((number, line) for number, line in enumerate(text.lines()) if line.strip())


def read_log(
    text: TextFile, context: ReadContext, named_day: date | None, file: str = ""
) -> list[Message]:
    """Read a log.

    Args:
        text: The log.
        context: The options.
        named_day: The day in the file's name.
        file: The name that places are given under, where there are several files.
    """
    context.suspects = "anyone"
    place = f"{quoted(file)}, line" if file else "line"
    numbered = limits.counted(lambda: filled_lines(text), text.size)
    lines, star_notices = _stamped_lines(numbered, context, place)
    days = _days(lines, context, named_day, place)
    messages, unknown = [], []
    for line, moment in zip(lines, _times(lines, days, context, named_day), strict=True):
        kind, nick, said = read_content(line.rest, star_notices=star_notices)
        if kind == "unknown" and said:
            unknown.append(line)
            context.unclear.add("Not understood, and kept as notices", f"{place} {line.number + 1}")
        messages.append(Message(str(line.number), moment, nick, said, system=kind != "spoken"))
    if unknown and not file and all(message.system for message in messages):
        raise UnbraidError(
            f"line {unknown[0].number + 1}: {quoted(unknown[0].rest.strip())} is in no IRC "
            "client's form, and nobody speaks in the log; write lines like [09:00] <nick> words"
        )
    return messages


def _plain(line: str) -> str:
    """Without colours, and with the plain spaces that a log copied from a web page has lost."""
    return _FORMATTING.sub("", line).replace("\xa0", " ").lstrip("\ufeff ")


def _stamped_lines(
    numbered: Iterable[tuple[int, str]], context: ReadContext, place: str
) -> tuple[list[_Line], bool]:
    """The lines that are messages, and whether the client puts a star ahead of notices."""
    lines, star_notices = [], False
    above: Heading | None = None
    for number, raw in numbered:
        line = _plain(raw)
        if heading := read_heading(line):
            above = heading if heading.day else above
            star_notices = star_notices or line.startswith(_STAR_CLIENTS)
        elif line.startswith("==="):
            lines.append(_Line(number, line))
        elif stamp := read_stamp(line):
            lines.append(_Line(number, stamp.rest, stamp.clock, stamp.day, stamp.zone, above))
            star_notices = star_notices or shows_star_notices(stamp.rest)
            above = None
        elif line.strip():
            context.skipped.add("with no time", f"{place} {number + 1}")
    return lines, star_notices


def _days(
    lines: Sequence[_Line], context: ReadContext, named_day: date | None, place: str
) -> list[date | None]:
    """Each line's day, where its stamp or a heading above it gives one."""
    headed = [(line, line.heading.day) for line in lines if line.heading and line.heading.day]
    announced = _read_days(headed, context, place, None)
    current = next(iter(announced.values()), named_day)
    stamped = _read_days([(line, line.day) for line in lines if line.day], context, place, current)
    if current is None and not any(day.has_year for day in stamped):
        context.dated = False
        if stamped:
            context.note("The log gives no year; put a day in its name, as in 2024-03-25.log.")

    days: list[date | None] = []
    for line in lines:
        day = None
        if line.heading and line.heading.day and line.clock:
            # A session that opens just before midnight may have its first line after it.
            is_next_day = line.heading.hour - line.clock.hour > 12
            current = day = announced[line.heading.day] + timedelta(days=is_next_day)
        if line.day:
            day = stamped[line.day]
            current = day = day if line.day.has_year else _in_year_of(day, current or day)
        days.append(day)
    return days


def _read_days(
    found: Sequence[tuple[_Line, Day]], context: ReadContext, place: str, first: date | None
) -> dict[Day, date]:
    first_lines: dict[Day, int] = {}
    for line, day in found:
        first_lines.setdefault(day, line.number + 1)
    cells = [(f"{place} {number}", day.text) for day, number in first_lines.items()]
    times = read_times(cells, context, first)
    return {day: moment.date() for day, moment in zip(first_lines, times, strict=True)}


def _in_year_of(day: date, before: date) -> date:
    """A log runs forwards, so a day that is far behind the one before it is next year's."""
    try:
        placed = day.replace(year=before.year)
        return placed.replace(year=before.year + 1) if before - placed > _HALF_YEAR else placed
    except ValueError:  # 29 February, in a year without one
        return before


def _times(
    lines: Sequence[_Line],
    days: Sequence[date | None],
    context: ReadContext,
    named_day: date | None,
) -> Iterator[datetime]:
    """The lines are in order, so a clock that goes back has wrapped or was set."""
    clocks = [line.clock for line in lines if line.clock is not None]
    day = next(filter(None, days), None) or named_day or date(NO_YEAR, 1, 1)
    has_24_hours = any(days) or any(clock.hour > 12 for clock in clocks)
    wrap = timedelta(hours=24 if has_24_hours else 12)
    now, ahead = datetime.combine(day, clocks[0] if clocks else time()), timedelta()
    for line, own_day in zip(lines, days, strict=True):
        if own_day:
            day, ahead = own_day, timedelta()
        if line.clock is not None:
            shown = datetime.combine(day, line.clock) + ahead
            if now - shown > _CLOCK_CHANGE and not own_day:
                ahead, shown = ahead + wrap, shown + wrap
            now = shown if now - shown > _CLOCK_CHANGE else max(now, shown)
        if line.zone:
            yield datetime.fromisoformat(now.isoformat() + line.zone)
        else:
            yield now.replace(tzinfo=context.zone)
