"""Finding the phrases of `cues.toml` in text."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import filterfalse, product
from typing import Literal, cast

from unbraid.core.words import UNSPACED_LETTERS, words

Cue = Literal[
    "question", "ask", "problem", "follows", "you", "everyone", "aside", "shares",
    "advice", "pass", "thanks", "solved", "hedge", "unsolved", "news", "decides",
    "holds", "details", "proposes", "objects", "fails", "recovers", "tries",
]  # fmt: skip

UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]")
_CONTRACTION = re.compile(r"['’´](?=(?:t|s|m|d|re|ve|ll)\b)", re.IGNORECASE)
# Laughter, a stretched word such as "heyyy", and hiragana, in which Japanese writes its grammar.
_NO_TERM = re.compile(r"^(?:[ha]{4,}|[he]{5,}|[ja]{4,}|[ха]{4,})$|([a-zа-я])\1\1|[\u3040-\u309f]")
_START = "^"


@dataclass(frozen=True, slots=True)
class _Node:
    cues: set[Cue] = field(default_factory=set)
    following: dict[str, "_Node"] = field(default_factory=dict)


@dataclass(frozen=True)
class Lexicon:
    """The cues of all languages.

    `phrases` is a tree of words; `unspaced` is matched against the text itself.
    """

    phrases: _Node
    unspaced: dict[Cue, re.Pattern[str]]
    lead_in: re.Pattern[str]
    frame: re.Pattern[str]
    common: frozenset[str]
    vague: frozenset[str]

    def read(self, sentence: str) -> tuple[frozenset[Cue], frozenset[str]]:
        """A sentence's cues, and its terms: the words that may say what it is about."""
        tokens = _tokens(sentence)
        cues = self._spaced_cues([_START, *tokens])
        if not sentence.isascii() and UNSPACED.search(sentence):
            cues.update(cue for cue, pattern in self.unspaced.items() if pattern.search(sentence))
        return frozenset(cues), frozenset(filter(_is_term, set(tokens) - self.common))

    def _spaced_cues(self, tokens: list[str]) -> set[Cue]:
        cues: set[Cue] = set()
        for at, token in enumerate(tokens):
            node = self.phrases.following.get(token)
            while node:
                cues |= node.cues
                at += 1
                node = node.following.get(tokens[at]) if at < len(tokens) else None
        return cues


def substance(terms: Collection[str]) -> float:
    """About how many words the terms come to.

    In a script without spaces, a word makes two or so.
    """
    if "".join(terms).isascii():
        return len(terms)
    return sum(0.6 if UNSPACED.match(each) else 1.0 for each in terms)


@cache
def lexicon() -> Lexicon:
    """Read on first use."""
    listed: defaultdict[str, list[str]] = defaultdict(list)
    for language in tomllib.loads(
        files(__package__).joinpath("cues.toml").read_text(encoding="utf-8")
    ).values():
        for name, text in language.items():
            listed[name].extend(text.split() if name in ("common", "vague") else _expand(text))
    common, vague = (frozenset(map(str.casefold, listed.pop(name))) for name in ("common", "vague"))
    greeted = rf"(?:{'|'.join(listed.pop('greeting'))}) \w+(?:[,!:]+|\.)(?:\s+|$)"
    unbound = rf"(?!\s+(?:{'|'.join(listed.pop('binds'))})\b)"
    lead_in = re.compile(f"{greeted}|{_opener(listed.pop('lead_in'), unbound)}", re.IGNORECASE)
    frame = re.compile(_opener(listed.pop("frame")), re.IGNORECASE)

    phrases = _Node()
    unspaced = {}
    for name, entries in listed.items():
        cue = cast(Cue, name)
        for entry in entries:
            if not UNSPACED.search(entry):
                node = phrases
                for token in [_START] * entry.startswith(_START) + _tokens(entry):
                    node = node.following.setdefault(token, _Node())
                node.cues.add(cue)
        if pattern := "|".join(filter(UNSPACED.search, entries)):
            unspaced[cue] = re.compile(pattern)
    return Lexicon(phrases, unspaced, lead_in, frame, common, vague)


def _tokens(text: str) -> list[str]:
    return words(_CONTRACTION.sub("", text))


def _is_term(word: str) -> bool:
    return len(word) > 1 and not _NO_TERM.search(word)


def _expand(text: str) -> Iterator[str]:
    for entry in text.split(","):
        # The split leaves the bracketed choices at the odd places.
        choices = [part.split("|") for part in re.split(r"[()]", entry)]
        yield from (" ".join("".join(parts).split()) for parts in product(*choices))


def _opener(phrases: Iterable[str], condition: str = "") -> str:
    """A pattern for the longest of the phrases and its punctuation.

    `hi-res` and `ok.py` are no greetings.
    """
    longest_first = sorted(phrases, key=len, reverse=True)
    by_initial: defaultdict[str, list[str]] = defaultdict(list)
    for phrase in filterfalse(UNSPACED.search, longest_first):
        by_initial[phrase[0]].append(re.escape(phrase[1:]))
    # Grouped, because `re` tries alternatives one by one.
    spaced = "|".join(f"{initial}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    unspaced = "|".join(each for each in longest_first if UNSPACED.search(each)) or "(?!)"
    ending = r"(?:(?: ?[,!]+| \.\.+|[,.!:;…]*)(?:\s+|$)|,)(?:[-–—]\s+)?"
    return rf"(?:{spaced}){condition}{ending}|(?:{unspaced})(?:[\s、。，！!,.]+|$)"
