"""What somebody types into a search: words, "phrases" and filters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from unbraid.core.errors import UnbraidError
from unbraid.core.items import Status
from unbraid.core.search.terms import author_term, fold, terms_of

MAX_QUERY = 4000
_MAX_TERMS = 60
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」＂", '"'))
# A space may follow the colon only before a # or an @, where a platform needs it to offer names.
_PHRASE_OR_FILTER = re.compile(
    r'"(?P<phrase>[^"]{1,4000})"'
    r"|(?<!\S)(?P<name>in|from|is|since|before):(?: (?=<?[#@]))?"
    r'(?P<value><[^<>]{1,100}>|"[^"]{1,100}"|[^\s"]{1,100})',
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w(?:[_./]|::)\w|[A-Za-z]\d|^--?[a-z]")
_STATUSES: dict[str, tuple[Status, ...]] = {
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
        terms: What to look up in an index.
        required: The terms that every hit has: those of its phrases, and its author's.
        phrases: What every hit holds exactly, folded.
        identifiers: What a good hit holds exactly, folded.
        statuses: Those that a hit's item may have. Empty for any, and for no item at all.
        filters: The values of `in`, `since` and `before`, which only the caller can make out.
    """

    text: str
    terms: tuple[str, ...]
    required: frozenset[str] = frozenset()
    phrases: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    statuses: tuple[Status, ...] = ()
    filters: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of_words(cls, text: str) -> Self:
        """A query in which nothing is a phrase or a filter."""
        tokens = [token.strip("`'\"()[],:;?!.") for token in text.split()]
        identifiers = [fold(token) for token in tokens if _IDENTIFIER.search(token)]
        terms = tuple(terms_of(text)[:_MAX_TERMS])
        return cls(text, terms, identifiers=tuple(identifiers[:_MAX_TERMS]))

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

        plain = cls.of_words(
            " ".join(_PHRASE_OR_FILTER.sub(take, typed.translate(_QUOTES)).split())
        )
        required = {term for phrase in phrases for term in terms_of(phrase.lower())}
        authors = [author_term(_person(value)) for value in filters.pop("from", ())]
        return cls(
            text=plain.text,
            terms=(*plain.terms, *authors[-1:]),
            required=frozenset(required.intersection(plain.terms).union(authors[-1:])),
            phrases=tuple(filter(None, map(fold, phrases))),
            identifiers=plain.identifiers,
            statuses=_statuses(filters.pop("is", [])),
            filters=filters,
        )

    def is_held_by(self, folded: str) -> bool:
        """Whether a folded text has every phrase."""
        return all(phrase.replace('"', "") in folded.replace('"', "") for phrase in self.phrases)


def _person(value: str) -> str:
    """The id in a platform's `<@id|name>`, or else the name."""
    return value.removeprefix("<").removesuffix(">").lstrip("@!").partition("|")[0]


def _statuses(values: list[str]) -> tuple[Status, ...]:
    statuses: list[Status] = []
    for value in values:
        if value.lower() not in _STATUSES:
            raise UnbraidError(
                "After is: comes solved, answered or open. To search for such text, quote it."
            )
        statuses += _STATUSES[value.lower()]
    return tuple(statuses)
