"""The index of the page's search.

The page has no stemmer. It finds in a table what to look up for each word and each stem of the
chat. For any other word it tries the changes of ending that the stemmers were seen to make.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from os.path import commonprefix

from unbraid.core.message import Message
from unbraid.core.search.folding import fixed_words
from unbraid.core.search.query import STATUSES
from unbraid.core.search.ranking import MOST_OF_A_PROGRAM
from unbraid.core.search.stems import STOP_WORDS
from unbraid.core.search.terms import PART, RELATIVE, fold, index_terms, query_words
from unbraid.core.words import words

_MOST_ENDINGS = 500
_SHORTEST_STEM = 3
# So that the usual endings are known however few of them a short chat has.
_INFLECTED = (
    "hooks hooked hooking boxes retry retries retried retrying cache caches cached caching "
    "stopped stopping running logged logging quickly connection connections deployment "
    "deployments configuration configurations instellingen impresoras imprimantes"
)

# For a word, each term to look up and what it counts for.
_Lookups = dict[str, dict[str, float]]


class SearchIndex:
    """A message's number is its turn to be added."""

    def __init__(self) -> None:
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._lengths: list[int] = []
        self._wordings: dict[tuple[str, str], int] = {}
        self._wording_of: list[int] = []
        self._accented: set[str] = set()

    def add(self, message: Message) -> None:
        """A notice takes a number, and is never found."""
        terms, length = ([], 0) if message.system else index_terms(message)
        for term in terms:
            self._postings[term].append(len(self._lengths))
        self._lengths.append(length)
        wording = (message.author, " ".join(sorted(fixed_words(message))) or message.text)
        self._wording_of.append(self._wordings.setdefault(wording, len(self._wordings)))
        if not message.text.isascii():
            self._accented.update(word for word in words(message.text) if word != fold(word))

    def data(self) -> dict[str, object]:
        """As the page's `words.js` reads it."""
        table: _Lookups = {}
        # The index has words without their accents, and the stemmers need them.
        for word in (*filter(str.isalpha, self._postings), *sorted(self._accented)):
            for folded, lookups in query_words(word).items():
                table.setdefault(folded, {}).update(self._indexed(lookups, besides=folded))
        endings = _endings(table)
        for term in self._postings:
            if term.startswith("+") or "~" in term:
                root = term.rpartition("~")[2].removeprefix("+")
                strength = PART if term.startswith("+") else RELATIVE
                table.setdefault(root, {}).setdefault(term, strength)
        return {
            "postings": {term: _gaps(numbers) for term, numbers in self._postings.items()},
            "lengths": self._lengths,
            "wordings": self._wording_of,
            "lookups": {word: lookups for word, lookups in table.items() if lookups},
            "endings": endings,
            "relative": RELATIVE,
            "mostOfAProgram": MOST_OF_A_PROGRAM,
            "stopWords": sorted(STOP_WORDS),
            "statuses": STATUSES,
        }

    def _indexed(self, lookups: dict[str, float], *, besides: str) -> dict[str, float]:
        terms = [term for term in lookups if term in self._postings and term != besides]
        return {term: lookups[term] for term in terms}


def _gaps(numbers: Iterable[int]) -> str:
    return " ".join(str(later - earlier) for earlier, later in pairwise([0, *numbers]))


def _endings(table: _Lookups) -> list[tuple[str, str]]:
    """Pairs such as "ies" and "i": the end of a word, and the end of its stem."""
    commonest = Counter(_changes(table)).most_common(_MOST_ENDINGS)
    return sorted({*_changes(query_words(_INFLECTED)), *dict(commonest)})


def _changes(table: _Lookups) -> Iterator[tuple[str, str]]:
    for word, lookups in table.items():
        for term, strength in lookups.items():
            stem = term.rpartition("~")[2]
            kept = len(commonprefix([word, stem]))  # noqa: RUF071
            if strength == RELATIVE and stem != word and kept >= _SHORTEST_STEM:
                yield word[kept:], stem[kept:]
