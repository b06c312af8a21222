"""A column of times. It is read as a whole, so that one row can settle another's meaning."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from unbraid.adapters.files import date_words, spellings
from unbraid.adapters.files.chat import DateOrder, ReadContext, quoted
from unbraid.adapters.files.date_words import Language
from unbraid.adapters.files.spellings import Glossary
from unbraid.core.errors import UnbraidError

_YEARS = range(1970, 2200)
_LONGEST_VALUE = 120
# Such as PST or CEST, which stand for several zones, and which some language may have as a word.
_ZONE_ABBREVIATION = re.compile(r":\d\d(?: ?[ap]m)? \(?(?!gmt|sat)(?:[a-z]{1,4}t|msk|mes?z)\)?$")


def zone_named(name: str) -> tzinfo:
    """The time zone of an IANA name."""
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UnbraidError(
            f"--timezone {quoted(name)} is unknown; give a name such as Europe/Berlin"
        ) from None


def read_times(
    cells: Sequence[tuple[str, str]], context: ReadContext, first_day: date | None = None
) -> list[datetime]:
    """Read each (place, value), or say which one is unreadable or ambiguous.

    `first_day` is the first value's day, if something else in the file tells it.
    """
    values = [_normalized(value) for _, value in cells]
    orders = (context.dates,) if context.dates else spellings.ORDERS
    columns = list(_readings(values, orders))
    whole = [column for column in columns if len(column) == len(cells)]
    if not whole:
        place, value = cells[max(map(len, columns))]
        raise UnbraidError(
            f"{place}: {quoted(value)} is not a date and time; write it like 2024-03-25 14:30:00"
        )
    if first_day and cells:
        whole = [c for c in whole if f"{c[0]:%m%d}" == f"{first_day:%m%d}"] or whole
    for other in whole[1:]:
        for (place, value), one, another in zip(cells, whole[0], other, strict=True):
            if one != another:
                raise UnbraidError(f"{place}: {quoted(value)} {_ambiguity(one, another)}")
    return [time if time.tzinfo else time.replace(tzinfo=context.zone) for time in whole[0]]


def is_time(value: str) -> bool:
    """Whether a value is a date, with or without a time, in any reading."""
    return any(_readings([_normalized(value)], spellings.ORDERS))


def is_day_alone(value: str) -> bool:
    """Whether a value that `read_times` takes names a day and no time in it."""
    value = _normalized(value)
    for glossary in _glossaries([value], [date_words.english()]):
        if (spelling := spellings.parse(value, glossary)).times:
            return not spelling.has_clock
    glossaries = _glossaries([value], date_words.other_languages())
    return not any(spellings.parse(value, glossary).has_clock for glossary in glossaries)


def unix_time(seconds: str) -> datetime | None:
    """A count of seconds, exact to the microsecond, or None if it is not one."""
    found = re.fullmatch(r"(\d{1,10})(?:\.(\d*))?", seconds, re.ASCII)
    if not found:
        return None
    microseconds = int(found[1] + f"{found[2] or '':0<6}"[:6])
    return spellings.EPOCH + timedelta(microseconds=microseconds)


def _normalized(value: str) -> str:
    """A spreadsheet puts an apostrophe ahead of a cell to keep it as text."""
    if len(value) > _LONGEST_VALUE:
        return ""
    text = " ".join(date_words.normalized(value).split()).lstrip("'")
    return "" if _ZONE_ABBREVIATION.search(text) else text


def _readings(values: Sequence[str], orders: Sequence[DateOrder]) -> Iterator[list[datetime]]:
    """The column in each language and order, as far as its first value that is no time there."""
    [english] = _glossaries(values, [date_words.english()])
    columns = _columns(values, english, orders)
    yield from columns
    furthest = max(map(len, columns))
    if furthest < len(values) and re.search(r"\d", values[furthest]):
        for glossary in _glossaries(values, date_words.other_languages()):
            yield from _columns(values, glossary, orders)


def _glossaries(values: Sequence[str], languages: Iterable[Language]) -> list[Glossary]:
    """The different things that some languages make of a column's words."""
    worded = (value for value in values if not spellings.is_standard(value))
    phrases = dict.fromkeys(words for value in worded for words in spellings.WORDS.findall(value))
    glossaries: list[Glossary] = []
    for language in languages:
        known = {}
        for words in phrases:
            meanings = language.meanings(words)
            if meanings is None:
                break
            known[words] = meanings
        # Without a word of its own, a language has no say in where the year stands.
        glossary = Glossary(known, language.year_first and bool(known))
        if glossary not in glossaries:
            glossaries.append(glossary)
    return glossaries


def _columns(
    values: Sequence[str], glossary: Glossary, orders: Sequence[DateOrder]
) -> list[list[datetime]]:
    columns: dict[DateOrder, list[datetime]] = {order: [] for order in orders}
    for row, value in enumerate(values):
        spelling = spellings.parse(value, glossary)
        for order, column in columns.items():
            time = spelling.times.get(order)
            if len(column) == row and time and time.year in _YEARS:
                column.append(time)
        if all(len(column) <= row for column in columns.values()):
            break
    return list(columns.values())


def _ambiguity(one: datetime, other: datetime) -> str:
    if one.date() != other.date() and (one.day, one.month) == (other.month, other.day):
        return (
            f"could be {one.day} {one:%B} or {other.day} {other:%B}; "
            "give --dates day-first or --dates month-first"
        )
    return (
        f"is {one:%Y-%m-%d %H:%M} in one language and {other:%Y-%m-%d %H:%M} in another; "
        "write it as the one that you mean"
    )
