"""Time zones, as people type them. A guess must never put a digest at another hour."""

import re
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import BadArgumentError
from unbraid.bot.contract.view import Code, Quote

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([0-9]{1,2})(?:[:.]?(00|30|45)|[.,](5|75))?")
_FRACTIONS = {"5": "30", "75": "45"}
_FURTHEST_HOURS = {"+": 14, "-": 12}
# People write these all year for a zone that has daylight saving.
_ABBREVIATIONS = {
    **dict.fromkeys(("et", "est", "edt", "eastern"), "America/New_York"),
    **dict.fromkeys(("pt", "pst", "pdt", "pacific"), "America/Los_Angeles"),
    "cest": "CET",
    "eest": "EET",
}
# The database has "MST" for Arizona, which is not what most who write it mean.
_MISLEADING = {"localtime", "Factory", "EST", "MST"}
_LONGEST_ABBREVIATION = 4


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - _MISLEADING}


def known_zone(name: str | None) -> str | None:
    """A zone's name as the database spells it, if the database has it."""
    return _zones().get(name.lower()) if name else None


def parse_zone(text: str, _: ParsingContext) -> str:
    """A `Recurrence.zone`, from a zone's name, a city, an offset or a clear abbreviation."""
    typed = text.lower().removeprefix("in ").removesuffix(" time").replace("−", "-")[:60]
    if offset := _parse_offset(typed.replace(" ", "")):
        return offset
    typed = typed.replace(" ", "_")
    if zone := _ABBREVIATIONS.get(typed) or known_zone(typed):
        return zone

    cities = sorted(zone for name, zone in _zones().items() if name.endswith(f"/{typed}"))
    if len(cities) == 1 and len(typed) > _LONGEST_ABBREVIATION:
        return cities[0]
    refusal = ("“", Quote(text[:40]), "” is not a time zone that Unbraid can be sure of. ")
    if meant := cities or _misspelt(typed):
        raise BadArgumentError(*refusal, "Did you mean ", Code(meant[0]), "?")
    raise BadArgumentError(*refusal, "Name your nearest large city, as Continent/City.")


def _parse_offset(typed: str) -> str | None:
    found = _OFFSET.fullmatch(typed)
    if not found:
        return None
    sign, hours, minutes = found[1], int(found[2]), found[3] or _FRACTIONS.get(found[4], "00")
    if minutes != "00":
        return f"{sign}{hours:02}:{minutes}" if hours < _FURTHEST_HOURS[sign] else None
    # The database's signs are the other way round: Etc/GMT-2 is two hours ahead of UTC.
    return known_zone(f"etc/gmt{'-' if sign == '+' else '+'}{hours}")


def _misspelt(typed: str) -> list[str]:
    """Abbreviations and offsets that look alike lie hours apart, so only places are matched."""
    if len(typed) <= _LONGEST_ABBREVIATION or any(character.isdigit() for character in typed):
        return []
    places = {}
    for name, zone in sorted(_zones().items()):
        if "/" in name and not name.startswith("etc/"):
            places[name if "/" in typed else name.rpartition("/")[2]] = zone
    return [places[name] for name in get_close_matches(typed, places, 1, 0.85)]
