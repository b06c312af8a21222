"""What somebody types into a search: words, "phrases" and filters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Self

from unbraid.core.errors import UnbraidError
from unbraid.core.items import Status
from unbraid.core.search.terms import (
    author_term,
    fold,
    query_words,
    status_term,
    text_terms,
    words_of,
)
from unbraid.core.words import UNSPACED_LETTERS

MAX_QUERY = 4000
_MAX_WORDS = 60
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」＂", '"'))
# A space may follow the colon only before a # or an @, where a platform needs it to offer names.
_PHRASE_OR_FILTER = re.compile(
    r'"(?P<phrase>[^"]{1,4000})"'
    r"|(?<!\S)(?P<name>in|from|is|since|before):(?: (?=<?[#@]))?"
    r'(?P<value><[^<>]{1,100}>|"[^"]{1,100}"|[^\s"]{1,100})',
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w(?:[_./]|::)\w|[A-Za-z]\d|^--?[a-z]")
_ONE_WORD = re.compile(rf"[^\W\d_{UNSPACED_LETTERS}]{{2}}|\d\d")
STATUSES: dict[str, tuple[Status, ...]] = {
    "solved": ("solved",),
    "answered": ("answered", "solved"),
    "open": ("unanswered",),
    "unanswered": ("unanswered",),
}


@dataclass(frozen=True, slots=True)
class SearchQuery:
    """A query, taken apart.

    Attributes:
        text: Its words and phrases as they were typed, without the filters.
        words: For each word that says something, the terms to look up and what each counts for.
        required: The words that every hit has: those of its phrases.
        phrases: What every hit holds exactly, folded.
        identifiers: What a good hit holds exactly, folded.
        authors: The terms of the people, one of whom wrote every hit. Empty for anyone.
        statuses: Those that a hit's item may have. Empty for any, and for no item at all.
        filters: The values of `in`, `since` and `before`, which only the caller can make out.
    """

    text: str
    words: Mapping[str, Mapping[str, float]]
    required: frozenset[str] = frozenset()
    phrases: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    statuses: tuple[Status, ...] = ()
    filters: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of_words(cls, text: str) -> Self:
        """A query in which nothing is a phrase or a filter."""
        tokens = [token.strip("`'\"()[],:;?!.") for token in text.split()]
        identifiers = [fold(token) for token in tokens if _IDENTIFIER.search(token)]
        words = dict(islice(query_words(text).items(), _MAX_WORDS))
        return cls(text, words, identifiers=tuple(identifiers[:_MAX_WORDS]))

    @classmethod
    def parse(cls, typed: str) -> Self:
        """Raises `UnbraidError` for a query that is too long, or a filter that means nothing."""
        if len(typed) > MAX_QUERY:
            raise UnbraidError(f"A search takes up to {MAX_QUERY:,} characters. Shorten it.")
        phrases: list[str] = []
        filters: dict[str, list[str]] = {}

        def take(found: re.Match[str]) -> str:
            if found["phrase"]:
                phrases.append(found["phrase"])
                return f" {found['phrase']} "
            filters.setdefault(found["name"].lower(), []).append(found["value"].strip('"'))
            return " "

        text = " ".join(_PHRASE_OR_FILTER.sub(take, typed.translate(_QUOTES)).split())
        plain = cls.of_words(text)
        if not plain.words and not phrases:
            phrases.append(text.rstrip("?!.") or text)  # The index leaves such words out.
        return cls(
            text=text,
            words=plain.words,
            required=frozenset(words_of(" ".join(phrases).lower())).intersection(plain.words),
            phrases=tuple(filter(None, map(_comparable, phrases))),
            identifiers=plain.identifiers,
            authors=tuple(author_term(_person(value)) for value in filters.pop("from", ())),
            statuses=_statuses(filters.pop("is", [])),
            filters=filters,
        )

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing at all."""
        return not (self.words or self.phrases or self.conditions or self.filters)

    @property
    def conditions(self) -> list[tuple[str, ...]]:
        """Its filters as terms. Every hit is under one term of each."""
        statuses = tuple(map(status_term, self.statuses))
        return [terms for terms in (self.authors, statuses) if terms]

    @property
    def terms(self) -> list[str]:
        """All that is to be looked up in an index."""
        return list(dict.fromkeys(chain(*self.words.values(), *self.conditions)))

    def words_in(self, text: str) -> set[str]:
        """Those of its words under which a text would be found."""
        terms = set(text_terms(text))
        return {word for word, lookups in self.words.items() if not terms.isdisjoint(lookups)}

    def has_phrases_in(self, text: str) -> bool:
        """Whether a text has every phrase."""
        comparable = _comparable(text)
        return all(holds(comparable, phrase) for phrase in self.phrases)


def holds(text: str, part: str) -> bool:
    """Whether a text has the part, and not in the middle of a word or a number."""
    start = text.find(part)
    while start >= 0:
        if not _is_inside_a_word(text, start) and not _is_inside_a_word(text, start + len(part)):
            return True
        start = text.find(part, start + 1)
    return False


def _is_inside_a_word(text: str, at: int) -> bool:
    return at > 0 and _ONE_WORD.match(text, at - 1) is not None


def _comparable(text: str) -> str:
    return fold(text).replace('"', "")


def _person(value: str) -> str:
    """The id in a platform's `<@id|name>`, or else the name."""
    return value.removeprefix("<").removesuffix(">").lstrip("@!").partition("|")[0]


def _statuses(values: list[str]) -> tuple[Status, ...]:
    statuses: list[Status] = []
    for value in values:
        if value.lower() not in STATUSES:
            raise UnbraidError(
                "After is: comes solved, answered or open. To search for such text, quote it."
            )
        statuses += STATUSES[value.lower()]
    return tuple(statuses)
