"""The words in dates and times, in the languages of Unicode's locale data, which Babel ships."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from babel import Locale, localedata

# Beside each language with a two-letter code: locales whose words differ from their language's.
_OTHER_LOCALES = "ar_DZ ar_MA ar_SY de_AT es_MX fil fr_CA pt_PT sr_Latn uz_Cyrl zh_Hant"
_WIDTHS = ("abbreviated", "wide")
# A word of an alphabet, or one character of any other script.
_UNIT = re.compile(r"[a-z\u00df-\u02af\u0370-\u052f\u1e00-\u1fff]+|[^\x00-\x7f]")
_LONGEST_PHRASE = 16
_PATTERN_LITERAL = re.compile(r"'([^']*)'|([^\x00-\x7f]+)")
_HALVES = {"am": range(12), "pm": range(12, 24)}


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a phrase says: a month, the hours of a part of the day, that it is UTC, or nothing."""

    month: int | None = None
    hours: frozenset[int] | None = None
    utc: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    """A locale's phrases, and whether it writes the year ahead of the month and the day."""

    phrases: Mapping[str, Meaning]
    year_first: bool

    def meanings(self, text: str) -> tuple[Meaning, ...] | None:
        """What the words between two numbers say, or None if they are not this language's."""
        units, found = _units(text), []
        while units:
            for size in range(min(len(units), _LONGEST_PHRASE), 0, -1):
                if meaning := self.phrases.get("".join(units[:size])):
                    break
            else:
                return None
            if meaning != Meaning():
                found.append(meaning)
            del units[:size]
        return tuple(found)


def normalized(text: str) -> str:
    """In lower case, with ASCII digits, plain spaces and no marks of writing direction."""
    if text.isascii():
        return text.lower()
    characters = []
    for character in unicodedata.normalize("NFKC", text).casefold().replace("−", "-"):
        if character.isdecimal():
            characters.append(str(unicodedata.decimal(character)))
        elif unicodedata.category(character) != "Cf":
            characters.append(character)
    return "".join(characters)


@cache
def english() -> Language:
    """With the endings and short forms that people type."""
    phrases = dict(_language("en").phrases)
    phrases |= dict.fromkeys(("st", "nd", "rd", "th", "of", "tues", "thur", "thurs"), Meaning())
    for name, meaning in list(phrases.items()):
        if meaning.month:
            phrases[name[:4]] = meaning
    return Language(phrases, year_first=False)


@cache
def other_languages() -> list[Language]:
    """Loaded only for a file that English does not read."""
    names = [name for name in localedata.locale_identifiers() if len(name) == 2]
    return [_language(name) for name in (*sorted(names), *_OTHER_LOCALES.split())]


def _language(name: str) -> Language:
    locale = Locale.parse(name)
    # Where a phrase has two meanings the later wins, so a month wins over a weekday.
    phrases = {"t": Meaning(), "z": Meaning(utc=True)}
    for text, meaning in (*_fillers(locale), *_day_periods(locale), *_months(locale)):
        phrases["".join(_units(normalized(text)))] = meaning
    phrases |= {half: Meaning(hours=frozenset(hours)) for half, hours in _HALVES.items()}
    phrases |= dict.fromkeys(("utc", "gmt"), Meaning(utc=True))
    return Language(phrases, locale.date_formats["short"].pattern.startswith("y"))


def _units(text: str) -> list[str]:
    return [unit for unit in _UNIT.findall(text) if unicodedata.category(unit[0])[0] in "LM"]


def _fillers(locale: Locale) -> Iterator[tuple[str, Meaning]]:
    """Weekdays, and the words that a locale's patterns put among the numbers."""
    for width in _WIDTHS:
        for weekday in locale.days["format"][width].values():
            yield weekday, Meaning()
    formats = (locale.date_formats, locale.time_formats, locale.datetime_formats)
    patterns = [str(pattern) for styles in formats for pattern in styles.values()]
    for in_quotes, bare in _PATTERN_LITERAL.findall(" ".join(patterns)):
        for word in (in_quotes or bare).split():
            yield word, Meaning()
    # Babel leaves out the patterns that join a date and a time with a word.
    for word in ("at", "à", "às", "um", "om", "alle", "a las", "kl", "klo", "o", "в", "h", "uhr"):
        yield word, Meaning()


def _day_periods(locale: Locale) -> Iterator[tuple[str, Meaning]]:
    periods: dict[str, frozenset[int]] = {}
    for period, rules in locale.day_period_rules.get(None, {}).items():
        if "from" in rules[0]:
            start, stop = rules[0]["from"] // 3600, rules[0]["before"] // 3600
            hours = range(start, stop if stop > start else stop + 24)
            periods[period] = frozenset(hour % 24 for hour in hours)
    periods |= {half: frozenset(hours) for half, hours in _HALVES.items()}
    for period, period_hours in periods.items():
        for width in _WIDTHS:
            if text := locale.day_periods["format"][width].get(period):
                yield text, Meaning(hours=period_hours)


def _months(locale: Locale) -> Iterator[tuple[str, Meaning]]:
    for use in ("format", "stand-alone"):
        for width in _WIDTHS:
            for number, text in locale.months[use][width].items():
                is_numbered = any(character.isdecimal() for character in text)
                yield text, Meaning() if is_numbered else Meaning(month=number)
                if not is_numbered and len(text.split()) > 1:
                    yield text.split()[-1], Meaning(month=number)
