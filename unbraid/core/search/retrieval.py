"""The messages that pass a query's filters, and share most words with it or are nearest in meaning.

An index has a run of postings for each term. A posting names a message by a number that grows with
its time.
"""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery

# `id` and `author` are the ends of hashes. The first tells apart the messages of one instant.
POSTING = np.dtype([("number", ">u8"), ("id", ">u2"), ("words", "u1"), ("author", "u1")])
# How many messages are ranked for their words, and how many more for their meaning.
RANKED, NEAREST = 200, 60
# How many are looked through for those that have a phrase.
LOOKED_THROUGH = 2000

_MOST_WORDS = 255
_USUAL_WORDS = 12
# BM25's k1 and b.
_SATURATION, _LENGTH_MATTERS = 1.2, 0.5
# Having all the words counts for this much beside BM25, or a long log that holds an error's exact
# text would lose to short messages with a word of it.
_COVERAGE = 0.5
# Of one author's messages that are as long and match as well, so many go before all other messages.
_ALIKE = 5

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Lookup:
    """What a channel's index holds for a query, in the period that is searched.

    Attributes:
        size: How many messages the period has.
        postings: The run of each of the query's terms that has one.
        latest: The numbers of the newest messages, for a query that has no terms.
        described: The numbers of the messages that open or settle an item.
        nearness: For each of those, how near it is in meaning. Higher is nearer.
    """

    size: int
    postings: Mapping[str, bytes]
    latest: Sequence[int] = ()
    described: Numbers = field(default_factory=lambda: np.zeros(0, np.int64))
    nearness: Floats = field(default_factory=lambda: np.zeros(0))

    def __add__(self, other: "Lookup") -> "Lookup":
        """What two indexes of one channel hold together. A message may be in both."""
        postings = dict(self.postings)
        for term, run in other.postings.items():
            postings[term] = postings.get(term, b"") + run
        return Lookup(
            size=self.size + other.size,
            postings=postings,
            latest=[*self.latest, *other.latest],
            described=np.concatenate([self.described, other.described]),
            nearness=np.concatenate([self.nearness, other.nearness]),
        )


@dataclass(frozen=True, slots=True)
class Candidate:
    """A message that may be a hit.

    Attributes:
        channel: Its channel's name or id.
        number: What its postings call it.
        bm25: Around 1 for a message of usual length with every word.
        rarities: For each word, its share of the query's rarity.
        shares: The same, as far as the message has the word.
    """

    channel: str
    number: int
    bm25: float
    rarities: Floats
    shares: Floats


@dataclass(frozen=True, slots=True)
class _Table:
    """A row for each message of one index that has a word of the query, is near, or is listed."""

    numbers: Numbers  # [messages], in order
    words: NDArray[np.uint8]  # [messages]
    authors: NDArray[np.uint8]  # [messages]
    strengths: Floats  # [messages, the query's words]
    nearness: Floats  # [messages], minus infinity if it is not among the nearest
    passes: NDArray[np.bool_]  # [messages]


def posting(number: int, message: Message, word_count: int) -> bytes:
    """What an index holds for a message under each of its terms."""
    id_hash, author_hash = _hash(message.id) & 0xFFFF, _hash(message.author) & 0xFF
    return struct.pack(">QHBB", number, id_hash, min(word_count, _MOST_WORDS), author_hash)


def numbers_in(postings: NDArray[np.void]) -> Numbers:
    """The number of each posting's message."""
    return postings["number"].astype(np.int64)


def retrieve(query: SearchQuery, lookups: Mapping[str, Lookup], limit: int) -> list[Candidate]:
    """The nearest in meaning, then up to `limit` by their words; of equals, the newest first."""
    if not lookups:
        return []
    tables = {channel: _tabulate(query, lookup) for channel, lookup in lookups.items()}
    uses = sum(np.count_nonzero(table.strengths, axis=0) for table in tables.values())
    size = sum(lookup.size for lookup in lookups.values())
    rarity = np.log1p(max(size, 1) / (np.maximum(uses, 0.5) + 0.5))
    weights = rarity / (rarity.sum() or 1)

    # Each entry is a key to sort by, and ends in a channel, a row and that row's BM25.
    by_words: list[tuple[Any, ...]] = []
    by_meaning: list[tuple[Any, ...]] = []
    for channel, table in tables.items():
        coverage = table.strengths @ weights
        length = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * table.words / _USUAL_WORDS
        bm25 = coverage * (_SATURATION + 1) / (1 + _SATURATION * length)
        score = bm25 + _COVERAGE * coverage
        rows = np.flatnonzero(table.passes & ((coverage > 0) | (not query.words)))
        for row, is_surplus in _best(table, score, rows, limit):
            by_words.append((is_surplus, -score[row], -table.numbers[row], channel, row, bm25[row]))
        for row in np.flatnonzero(table.passes & np.isfinite(table.nearness)).tolist():
            by_meaning.append((-table.nearness[row], channel, row, bm25[row]))

    candidates = {}
    for *_, channel, row, value in [*sorted(by_meaning)[:NEAREST], *sorted(by_words)[:limit]]:
        number, shares = int(tables[channel].numbers[row]), tables[channel].strengths[row] * weights
        candidates[channel, number] = Candidate(channel, number, float(value), weights, shares)
    return list(candidates.values())


def _best(table: _Table, score: Floats, rows: Numbers, limit: int) -> Iterable[tuple[int, bool]]:
    """The best rows, and whether each is one too many of its kind, as a repeated alert is."""
    kinds = np.stack([table.authors[rows], table.words[rows], score[rows]])  # [3, rows]
    order = np.lexsort(kinds)[::-1]  # Those of a kind together, the newest first.
    rows, kinds = rows[order], kinds[:, order]
    is_surplus = np.zeros(len(rows), bool)
    is_surplus[_ALIKE:] = (kinds[:, _ALIKE:] == kinds[:, :-_ALIKE]).all(axis=0)
    best = np.lexsort((-rows, -score[rows], is_surplus))[:limit]
    return zip(rows[best].tolist(), is_surplus[best].tolist(), strict=True)


def _tabulate(query: SearchQuery, lookup: Lookup) -> _Table:
    allowed = _allowed(query, lookup)
    near, nearness = _nearest(lookup, allowed)
    others = near if query.words else np.array(lookup.latest, np.int64)
    runs = {term: np.frombuffer(run, POSTING) for term, run in lookup.postings.items()}
    rows_under = set(chain(*(query.words.values() or query.conditions))).intersection(runs)
    numbers = np.unique(np.concatenate([others, *(numbers_in(runs[term]) for term in rows_under)]))
    table = _Table(
        numbers=numbers,
        words=np.zeros(len(numbers), np.uint8),
        authors=np.zeros(len(numbers), np.uint8),
        strengths=np.zeros((len(numbers), len(query.words))),
        nearness=np.full(len(numbers), -np.inf),
        passes=np.ones(len(numbers), bool) if allowed is None else np.isin(numbers, allowed),
    )
    rows_of = {}
    for term in sorted(rows_under):
        rows = rows_of[term] = np.searchsorted(numbers, numbers_in(runs[term]))
        table.words[rows], table.authors[rows] = runs[term]["words"], runs[term]["author"]
    for column, (word, lookups) in enumerate(query.words.items()):
        for term in sorted(lookups.keys() & rows_of, key=lookups.__getitem__):
            table.strengths[rows_of[term], column] = lookups[term]
        if word in query.required:
            table.passes[table.strengths[:, column] == 0] = False
    if query.words:
        table.nearness[np.searchsorted(numbers, near)] = nearness
    return table


def _allowed(query: SearchQuery, lookup: Lookup) -> Numbers | None:
    """The messages that meet the query's conditions, or None if it has none."""
    allowed = None
    for terms in query.conditions:
        runs = b"".join([lookup.postings.get(term, b"") for term in terms])
        numbers = numbers_in(np.frombuffer(runs, POSTING))
        allowed = numbers if allowed is None else np.intersect1d(allowed, numbers)
    return allowed


def _nearest(lookup: Lookup, allowed: Numbers | None) -> tuple[Numbers, Floats]:
    numbers, nearness = lookup.described, lookup.nearness
    if allowed is not None:
        is_allowed = np.isin(numbers, allowed)
        numbers, nearness = numbers[is_allowed], nearness[is_allowed]
    if len(numbers) <= NEAREST:
        return numbers, nearness
    nearest = np.argpartition(nearness, -NEAREST)[-NEAREST:]
    return numbers[nearest], nearness[nearest]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
