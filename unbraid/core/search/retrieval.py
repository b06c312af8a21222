"""The messages that share most words with a query, by BM25 over an index.

An index has a run of postings for each term. A posting is eight bytes: a number that stands for a
message and grows with its time, and in the last byte, how many words the message has.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.search.query import SearchQuery

_POSTING = np.dtype(">u8")
_MOST_WORDS = 255
_USUAL_WORDS = 10
# BM25's k1 and b.
_SATURATION, _LENGTH_MATTERS = 1.2, 0.5
# Having all the words counts for this much beside BM25, or a long log that holds an error's exact
# text would lose to short messages with a word of it.
_COVERAGE = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    """A message that has some of a query's terms.

    Attributes:
        channel: Its channel's name or id.
        number: What its postings call it.
        bm25: Around 1 for a message of usual length with every term.
        shares: For each term, its share of the query's rarity if the message has it, else 0.
    """

    channel: str
    number: int
    bm25: float
    shares: NDArray[np.float64]


def posting(number: int, word_count: int) -> bytes:
    """What an index holds for a message under each of its terms."""
    return (number << 8 | min(word_count, _MOST_WORDS)).to_bytes(_POSTING.itemsize)


def retrieve(
    query: SearchQuery,
    postings: Mapping[str, Sequence[bytes]],
    numbers: Mapping[str, range],
    messages: int,
    limit: int,
) -> list[Candidate]:
    """The best candidates in order, and of equals the newest.

    Args:
        query: What is looked for.
        postings: For each channel, the postings of each of the query's terms.
        numbers: For each channel, the numbers of the messages that may be found.
        messages: How many the channels have in all.
        limit: The most to give.
    """
    if not query.terms or not postings:
        return []
    weights = _weights(query, postings, messages)
    required = [term in query.required for term in query.terms]
    tables = {channel: _tabulate(runs) for channel, runs in postings.items()}
    channels = list(tables)
    owners = np.repeat(np.arange(len(tables)), [len(entries) for entries, _ in tables.values()])
    entries = np.concatenate([entries for entries, _ in tables.values()])  # [messages]
    holds = np.concatenate([holds for _, holds in tables.values()])  # [messages, terms]

    found = (entries >> 8).astype(np.int64)
    bounds = np.array([(numbers[channel].start, numbers[channel].stop) for channel in channels])
    is_wanted = (found >= bounds[owners, 0]) & (found < bounds[owners, 1])
    rows = np.flatnonzero(is_wanted & holds[:, required].all(axis=1))

    coverage = holds @ weights
    length = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * (entries & _MOST_WORDS) / _USUAL_WORDS
    bm25 = coverage * (_SATURATION + 1) / (1 + _SATURATION * length)
    score = bm25 + _COVERAGE * coverage
    if len(rows) > limit:
        rows = rows[score[rows] >= np.partition(score[rows], -limit)[-limit]]
    best = rows[np.lexsort((-found[rows], -score[rows]))][:limit]
    return [
        Candidate(channels[owners[row]], int(found[row]), float(bm25[row]), holds[row] * weights)
        for row in best.tolist()
    ]


def _weights(
    query: SearchQuery, postings: Mapping[str, Sequence[bytes]], messages: int
) -> NDArray[np.float64]:
    """Each term's share of the query's rarity. An author's is a filter, and has none."""
    sizes = np.array([[len(run) for run in runs] for runs in postings.values()])
    uses = sizes.sum(axis=0) / _POSTING.itemsize
    rarity = np.log1p(max(messages, 1) / (np.maximum(uses, 0.5) + 0.5))
    rarity[[term.startswith("@") for term in query.terms]] = 0
    weights: NDArray[np.float64] = rarity / (rarity.sum() or 1)
    return weights


def _tabulate(runs: Sequence[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """The distinct postings in order, and which terms each has."""
    joined = np.frombuffer(b"".join(runs), _POSTING).astype(np.uint64)
    terms = np.repeat(np.arange(len(runs)), [len(run) // _POSTING.itemsize for run in runs])
    entries, rows = np.unique(joined, return_inverse=True)
    holds = np.zeros((len(entries), len(runs)), bool)
    holds[rows, terms] = True
    return entries, holds
