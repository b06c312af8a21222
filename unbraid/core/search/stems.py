"""Which language a text is in, and the stems and parts of its words."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files

import Stemmer

_LISTED = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
_STOP_WORDS_OF = {language: frozenset(text.split()) for language, text in _LISTED.items()}
STOP_WORDS = frozenset[str]().union(*_STOP_WORDS_OF.values())

ENGLISH = "english"
LATIN_LANGUAGES = tuple(language for language in _LISTED if language != "russian")
_LANGUAGE_OF_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
JOINING_LANGUAGES = ("german", "dutch", "danish", "swedish", "norwegian", "finnish")
# A compound's part has so many letters, and what is joined to it has so many.
_SHORTEST_PART, _LONGEST_PART, _SHORTEST_REST = 5, 12, 3
# Hebrew joins "and", "the", "in", "to", "from", "as" and "that" to the next word.
_HEBREW_PREFIXES = re.compile("[ובלמכשה]{1,2}(?=[א-ת]{3})")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa"})
_NUMBERED = re.compile(r"([a-z]{3,})\d+")


def language_of(spoken: Iterable[str]) -> tuple[str, int]:
    """The language in Latin letters with most stop words among these, and how many it has."""
    said = STOP_WORDS.intersection(spoken)
    counts = Counter({each: len(said & _STOP_WORDS_OF[each]) for each in LATIN_LANGUAGES})
    return counts.most_common(1)[0]


@lru_cache(maxsize=4096)
def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def languages_for(word: str, latin: Iterable[str]) -> list[str]:
    """The languages whose stemmers suit a word. `latin` has those for one in Latin letters."""
    script = _script_of(word[0])
    if script == "LATIN":
        return list(latin)
    return [_LANGUAGE_OF_SCRIPT[script]] if script in _LANGUAGE_OF_SCRIPT else []


def stem(word: str, language: str = ENGLISH) -> str:
    """A word in lower case, without its ending."""
    # A stemmer costs next to nothing to make, and two threads must not share one.
    stemmed: str = Stemmer.Stemmer(language, 0).stemWord(word)
    return stemmed


def compound_parts(stemmed: str, language: str) -> list[str]:
    """What a stem may begin and end with, in a language that writes compounds as one word."""
    if language not in JOINING_LANGUAGES:
        return []
    longest = min(_LONGEST_PART, len(stemmed) - _SHORTEST_REST)
    parts = []
    for length in range(_SHORTEST_PART, longest + 1):
        parts += [stemmed[:length], stemmed[-length:]]
    return parts


def other_spellings(word: str) -> list[str]:
    """A word without what is joined to it, or with its umlauts spelt out."""
    if prefixes := _HEBREW_PREFIXES.match(word):
        return [word[length:] for length in range(1, prefixes.end() + 1)]
    if numbered := _NUMBERED.fullmatch(word):
        return [numbered[1]]
    spelt_out = word.translate(_UMLAUTS)
    return [spelt_out] if spelt_out != word else []
