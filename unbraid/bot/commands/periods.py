"""Periods, amounts, days and times of day, as people type them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from zoneinfo import ZoneInfo

from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import BadArgumentError
from unbraid.bot.commands.zones import known_zone
from unbraid.bot.contract.schedule import EVERY_DAY, WORKING_DAYS
from unbraid.bot.contract.view import Quote

_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNITS = {
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), timedelta(minutes=1)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), timedelta(days=1)),
    **dict.fromkeys(("w", "week", "weeks"), timedelta(weeks=1)),
    **dict.fromkeys(("month", "months"), timedelta(days=30)),
}
_LEAD_INS = ("since", "from", "for", "in", "the", "last", "past")
_KEYWORDS = ("today", "yesterday", "this", "since", "last", "past")
_LONGEST_PERIOD = timedelta(days=3660)
_AMOUNT = re.compile(r"([0-9]{1,6}) ?([a-z]*)")
_CLOCK = re.compile(r"(?:at )?([01]?[0-9]|2[0-3])(?:[:.]([0-5][0-9]))? ?(am|pm)?")
_CLOCK_WORDS = {"noon": time(12), "midnight": time(0)}


def starts_a_period(word: str) -> bool:
    """Whether a line that starts with this word gives a period and no command."""
    word = word.lower()
    return word[0].isdigit() or word in _KEYWORDS or _weekday(word) is not None


def resembles_period(words: Sequence[str]) -> bool:
    """Whether each word is a number, or nearly a word of a period. "404 error" is neither."""
    known = (*_UNITS, *_DAY_NAMES, *_LEAD_INS, *_KEYWORDS, "messages")
    letters = (word.lower().lstrip("0123456789-./") for word in words)
    return all(not each or get_close_matches(each, known, 1, 0.7) for each in letters)


def parse_period(text: str, context: ParsingContext) -> datetime | int:
    """When a period starts, or how many messages it holds."""
    words = text.lower().removesuffix(" ago").split()
    while len(words) > 1 and words[0] in _LEAD_INS:
        words.pop(0)
    phrase = " ".join(words)

    zone = ZoneInfo(known_zone(context.timezone) or "UTC")
    if first_day := _first_day(phrase, context.present.astimezone(zone).date()):
        return datetime.combine(first_day, time(0), zone).astimezone(UTC)
    if phrase.removeprefix("an ").removeprefix("a ") in ("hour", "day", "week", "month"):
        return context.present - _UNITS[words[-1]]
    found = _AMOUNT.fullmatch(phrase)
    if found and (amount := int(found[1])):
        if found[2] in ("", "message", "messages"):
            return amount
        if found[2] in _UNITS:
            return context.present - min(_LONGEST_PERIOD, amount * _UNITS[found[2]])
    advice = "Try 2h, 3d, last week, since monday, or 200 for that many messages."
    raise BadArgumentError("“", Quote(text[:40]), f"” is not a period. {advice}")


def parse_start(text: str, context: ParsingContext) -> datetime:
    """When a period starts, for a command that covers several channels."""
    start = parse_period(text, context)
    if isinstance(start, int):
        raise BadArgumentError("This spans channels, so give a time, such as 2h, 3d or yesterday.")
    return start


def _first_day(phrase: str, today: date) -> date | None:
    """Today's own weekday means a week ago, as nobody says "since monday" of this morning."""
    if (weekday := _weekday(phrase)) is not None:
        return today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
    if "-" in phrase:
        with suppress(ValueError):
            day = date.fromisoformat(phrase)
            return max(day, today - _LONGEST_PERIOD) if day <= today else None
    days_back = {
        "today": 0,
        "this morning": 0,
        "yesterday": 1,
        "this week": today.weekday(),
        "this month": today.day - 1,
    }
    return today - timedelta(days=days_back[phrase]) if phrase in days_back else None


def parse_amount(text: str, unit: str, largest: int) -> int:
    """A whole number of `hours` or `days`, with or without that unit."""
    found = _AMOUNT.fullmatch(text.lower())
    if found and _UNITS.get(found[2] or unit) == _UNITS[unit] and 1 <= int(found[1]) <= largest:
        return int(found[1])
    raise BadArgumentError(f"Give a number of {unit} from 1 to {largest}.")


def parse_time_of_day(text: str, _: ParsingContext) -> time:
    """A time by the 24-hour clock, or with am or pm."""
    text = text.lower()
    if named := _CLOCK_WORDS.get(text.removeprefix("at ")):
        return named
    found = _CLOCK.fullmatch(text)
    if not found or (found[3] and not 1 <= int(found[1]) <= 12):
        raise BadArgumentError("Give a time of day from 00:00 to 23:59.")
    hour = int(found[1])
    if found[3]:
        hour = hour % 12 + (12 if found[3] == "pm" else 0)
    return time(hour, int(found[2] or 0))


def parse_days(text: str, _: ParsingContext) -> str:
    """One weekday, a list or a range of them, in the form that `Recurrence.days` takes."""
    text = text.lower().replace(" to ", "-").replace("–", "-").replace(" - ", "-")
    chosen: set[int] = set()
    for part in re.split(r"[ ,/&+]", text):
        if part in ("", "and", "on", "at"):
            continue
        first_name, _dash, last_name = part.partition("-")
        first, last = _weekday(first_name), _weekday(last_name or first_name)
        if first is None or last is None:
            chosen.clear()
            break
        for step in range((last - first) % 7 + 1):
            chosen.add((first + step) % 7)
    if not chosen:
        raise BadArgumentError("Give a day of the week, or several: mon, or mon,thu, or mon-fri.")
    if len(chosen) == len(_DAY_NAMES):
        return EVERY_DAY
    if chosen == set(range(5)):
        return WORKING_DAYS
    return ",".join(_DAY_NAMES[day][:3] for day in sorted(chosen))


def _weekday(word: str) -> int | None:
    """Monday is 0. A name may be cut to three letters or more, and may be plural."""
    for number, name in enumerate(_DAY_NAMES):
        if len(word) >= 3 and f"{name}s".startswith(word):
            return number
    return None
