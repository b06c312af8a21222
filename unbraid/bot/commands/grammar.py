"""Reading what people type after `/untangle`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from unbraid.bot.contract.catalogue import SUBCOMMANDS, WEEKDAYS, Subcommand
from unbraid.bot.contract.schedule import EVERY_DAY, WORKING_DAYS, Recurrence
from unbraid.bot.contract.view import Code, Inline, Quote, Section, View, line

_BY_NAME = {each.name: each for each in SUBCOMMANDS}
_CHANNEL = re.compile(r"<#([A-Za-z0-9]+)(?:\|[^>]*)?>")
_AMOUNT = re.compile(r"([0-9]{1,6}) ?([a-z]*)")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])(?:[:.]([0-5][0-9]))?(am|pm)?")
_UNITS = {
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), timedelta(minutes=1)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), timedelta(days=1)),
    **dict.fromkeys(("w", "week", "weeks"), timedelta(weeks=1)),
}
_LONGEST = timedelta(days=3660)
_MAX_HOURS = 168


class DeclinedError(Exception):
    """The request is not carried out, and the view says why."""

    def __init__(self, *spans: Inline | str, forms: tuple[Subcommand, ...] = ()) -> None:
        super().__init__("declined")
        lines = (line(*spans), *(line(Code(form.usage), f" {form.description}") for form in forms))
        self.view = View("", (Section(lines),))


@dataclass(frozen=True, slots=True)
class Command:
    """A subcommand with its arguments, by parameter name."""

    form: Subcommand
    arguments: Mapping[str, str]

    def mistake(self, *spans: Inline | str) -> DeclinedError:
        """What is wrong, followed by the right form."""
        return DeclinedError(*spans, forms=(self.form,))


def parse(text: str) -> Command:
    """A period alone, or nothing, means `list`."""
    channel = _CHANNEL.search(text)
    words = re.sub(
        r"(?i)(?<=[0-9]) +(?=(am|pm|h|hours?|days?)\b)", "", _CHANNEL.sub(" ", text)
    ).split()
    if (
        not words
        or words[0][0].isdigit()
        or words[0].lower() in ("today", "yesterday", "since", "last")
    ):
        words.insert(0, "list")
    names = (" ".join(words[:2]).lower(), words[0].lower())
    form = next((_BY_NAME[name] for name in names if name in _BY_NAME), None)
    if form is None:
        raise _unknown(*names)

    values = words[len(form.name.split()) :]
    parameters = [each for each in form.parameters if not each.channel]
    if values and parameters and parameters[0].name == "since":
        values = [" ".join(values)]
    arguments = {each.name: value for each, value in zip(parameters, values, strict=False)}
    command = Command(form, arguments | ({"channel": channel[1]} if channel else {}))
    if any(value.startswith("#") for value in values):
        raise command.mistake("Pick the channel from the list that opens as you type #.")
    if len(values) > len(parameters) or (channel and len(parameters) == len(form.parameters)):
        raise command.mistake("That is more than this command takes.")
    if missing := [each for each in parameters[len(values) :] if each.required]:
        raise command.mistake(f"Missing: {missing[0].name}. {missing[0].description}.")
    return command


def _unknown(two_words: str, first_word: str) -> DeclinedError:
    close = [name for name in _BY_NAME if name.split()[0] == first_word]
    close = get_close_matches(two_words, close, 2, 0.8) or close
    close = (
        close
        or get_close_matches(two_words, _BY_NAME, 2, 0.7)
        or get_close_matches(first_word, _BY_NAME, 2, 0.6)
    )
    if not close and get_close_matches(first_word, ["yesterday", "today"]):
        close = ["list"]
    forms = tuple(_BY_NAME[name] for name in close or ("list", "help"))
    return DeclinedError(
        "There is no command “", Quote(two_words[:40]), "”. Did you mean:", forms=forms
    )


def period(command: Command, present: datetime, timezone: str | None) -> datetime | int | None:
    """When the period starts, or how many messages it holds, or None if the command does not say."""
    text = re.sub(r"^(since|last) | ago$", "", command.arguments.get("since", "").lower())
    if not text:
        return None
    if text in ("today", "yesterday"):
        zone: tzinfo = (
            ZoneInfo(_zones()[timezone.lower()])
            if timezone and timezone.lower() in _zones()
            else UTC
        )
        midnight = present.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        return (midnight - timedelta(days=text == "yesterday")).astimezone(UTC)
    if text in ("hour", "day", "week"):
        return present - _UNITS[text]
    if (found := _AMOUNT.fullmatch(text)) and (amount := int(found[1])):
        if found[2] in ("", "message", "messages"):
            return amount
        if found[2] in _UNITS:
            return present - min(_LONGEST, amount * _UNITS[found[2]])
    raise command.mistake(
        "“",
        Quote(text[:40]),
        "” is not a period. Try 2h, 3d, yesterday, or 200 for that many messages.",
    )


def amount(command: Command, name: str, largest: int) -> int:
    """A whole number of the unit that the parameter is named for, with or without that unit."""
    found = _AMOUNT.fullmatch(command.arguments[name].lower())
    if (
        not found
        or (found[2] and _UNITS.get(found[2]) != _UNITS[name])
        or not 1 <= int(found[1]) <= largest
    ):
        raise command.mistake(f"Give a number of {name} from 1 to {largest}.")
    return int(found[1])


def rhythm(command: Command) -> Recurrence:
    """The rhythm that a `digest` command asks for."""
    zone = _zone(command)
    if "hours" in command.arguments:
        return Recurrence(zone, hours=amount(command, "hours", _MAX_HOURS))
    clock = _CLOCK.fullmatch(command.arguments["time"].lower())
    if not clock or (clock[3] and not 1 <= int(clock[1]) <= 12):
        raise command.mistake("Give a time of day from 00:00 to 23:59.")
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
    days = WORKING_DAYS if command.form.name == "digest weekdays" else EVERY_DAY
    if (
        "day" in command.arguments
        and (days := command.arguments["day"].lower()[:3]) not in WEEKDAYS
    ):
        raise command.mistake("Give a day of the week, such as mon.")
    return Recurrence(zone, days, hour, int(clock[2] or 0))


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def _zone(command: Command) -> str:
    typed = command.arguments.get("zone", "UTC").lower()
    if typed in _zones():
        return _zones()[typed]
    close = [name for name in _zones() if name.endswith(f"/{typed}")] or get_close_matches(
        typed, _zones(), 1
    )
    example = _zones()[min(close)] if close else "Europe/Berlin"
    raise command.mistake(
        "“", Quote(typed[:40]), "” is not a time zone. Name one like ", Code(example), "."
    )
