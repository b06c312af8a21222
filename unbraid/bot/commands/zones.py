"""Time zones, as people type them. A guess must never put a digest at another hour."""

import re
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import BadArgumentError
from unbraid.bot.contract.view import Code, Quote

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([0-9]{1,2})(?::?00)?")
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
    """The database's name for a zone, a city, a whole-hour offset or a clear abbreviation."""
    typed = text.lower().removeprefix("in ").removesuffix(" time").replace("−", "-")[:60]
    if offset := _OFFSET.fullmatch(typed.replace(" ", "")):
        # The database's signs are the other way round: Etc/GMT-2 is two hours ahead of UTC.
        sign = "-" if offset[1] == "+" else "+"
        typed = f"etc/gmt{sign}{int(offset[2])}"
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


def _misspelt(typed: str) -> list[str]:
    """Abbreviations and offsets that look alike lie hours apart, so only places are matched."""
    if len(typed) <= _LONGEST_ABBREVIATION or any(character.isdigit() for character in typed):
        return []
    places = {}
    for name, zone in sorted(_zones().items()):
        if "/" in name and not name.startswith("etc/"):
            places[name if "/" in typed else name.rpartition("/")[2]] = zone
    return [places[name] for name in get_close_matches(typed, places, 1, 0.85)]
