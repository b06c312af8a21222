"""The earlier messages that a message might answer: the latest, and older ones tied to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.history import Floats, History, Indices, product

LOOKBACK = 256
LATEST = 34
RETRIEVED = 14
CANDIDATES = LATEST + RETRIEVED

_IDF_RUN = 384
_COMMON_TERM = 24  # in more of the run's messages than this, a term is a function word
_RARE_TERM = 3
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Lookback:
    """How each message relates to those before it.

    Each array is `[rows, LOOKBACK]`, and column d is d + 1 messages back.
    """

    rows: Indices
    earlier: Indices
    allowed: NDArray[np.bool_]
    same_author: NDArray[np.bool_]
    names: NDArray[np.uint8]
    named_by: NDArray[np.uint8]
    similarity: Floats
    standout: Floats  # the similarity, in standard deviations over the lookback's mean
    overlap: Floats  # shared terms, weighted by how rare they are in the channel
    rare_terms: Floats


def look_back(history: History, rows: Indices) -> Lookback:
    """Relate each of these consecutive rows to its lookback."""
    earlier = rows[:, None] - np.arange(1, LOOKBACK + 1)
    exists = earlier >= 0
    earlier = earlier.clip(0)
    similarity = _similarity(history.meaning, rows, earlier) * exists
    # The prior keeps the first few messages of a channel from all standing out.
    count = exists.sum(1, keepdims=True, dtype=np.float32) + 4
    mean = similarity.sum(1, keepdims=True) / count
    spread = np.sqrt(((((similarity - mean) * exists) ** 2).sum(1, keepdims=True) + 0.05) / count)
    overlap, rare_terms = _shared_terms(history, rows)
    return Lookback(
        rows=rows,
        earlier=earlier,
        allowed=exists & _within_reach(history, rows, earlier),
        same_author=(history.author[earlier] == history.author[rows, None]) & exists,
        names=history.names(rows[:, None], earlier) * exists,
        named_by=history.names(earlier, rows[:, None]) * exists,
        similarity=similarity,
        standout=(similarity - mean) / spread,
        overlap=overlap / np.sqrt(history.encoded.term_counts[earlier] + 3, dtype=np.float32),
        rare_terms=rare_terms,
    )


def choose(lookback: Lookback) -> Indices:
    """The columns of each row's candidates, nearest first: `[rows, CANDIDATES]`."""
    priority = lookback.standout + 8 * lookback.overlap - np.arange(LOOKBACK, dtype=np.float32) / 64
    for tie in (
        lookback.same_author,
        lookback.names >= Naming.NEAR,
        lookback.named_by >= Naming.NEAR,
    ):
        priority += np.float32(5) * (tie & (tie.cumsum(1, dtype=np.int16) <= 3))
    priority[lookback.allowed.cumsum(1, dtype=np.int16) <= LATEST] = 1000
    priority[~lookback.allowed] = -1000
    return np.sort(np.argpartition(-priority, CANDIDATES - 1, axis=1)[:, :CANDIDATES], axis=1)


def _within_reach(history: History, rows: Indices, earlier: Indices) -> NDArray[np.bool_]:
    """A message in a native thread answers only that thread; one outside answers nothing inside."""
    same_thread = history.thread[rows, None] == history.thread[earlier]
    reachable: NDArray[np.bool_] = same_thread | (
        history.top_level[rows, None] & history.top_level[earlier]
    )
    return reachable


def _similarity(meaning: Floats, rows: Indices, earlier: Indices) -> Floats:
    parts = []
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        some, theirs = rows[at : at + _ROWS_AT_ONCE], earlier[at : at + _ROWS_AT_ONCE]
        first = theirs[0, -1]
        products = product(meaning[some[0] : some[-1] + 1], meaning[first : some[-1] + 1].T)
        parts.append(np.take_along_axis(products, theirs - first, 1))
    return np.concatenate(parts)


def _shared_terms(history: History, rows: Indices) -> tuple[Floats, Floats]:
    """Sorting the terms' uses by term, then position, puts each one's earlier uses before it."""
    uses = np.sort(
        history.encoded.terms << 20 | np.repeat(history.position, history.encoded.term_counts)
    )
    positions = uses & 0xFFFFF
    (mine,) = np.nonzero((positions >= rows[0]) & (positions <= rows[-1]))
    row = positions[mine]
    frequency = mine - np.searchsorted(uses, uses[mine] - np.minimum(row, _IDF_RUN))
    weight = np.log((np.minimum(row, _IDF_RUN) + 32) / (frequency + 1)) ** 2
    length = np.sqrt(np.bincount(row - rows[0], weight, len(rows)) + 30)

    repeats = np.where(frequency <= _COMMON_TERM, frequency, 0)
    use = np.repeat(np.arange(len(mine)), repeats)
    steps_back = np.arange(len(use)) - np.repeat(repeats.cumsum() - repeats, repeats) + 1
    distance = row[use] - positions[mine[use] - steps_back]
    near = (distance >= 1) & (distance <= LOOKBACK)
    use, cell = use[near], ((row[use] - rows[0]) * LOOKBACK + distance - 1)[near]

    def total(values: NDArray[np.generic]) -> Floats:
        return (
            np.bincount(cell, values[use], len(rows) * LOOKBACK)
            .astype(np.float32)
            .reshape(len(rows), LOOKBACK)
        )

    return total(weight / length[row - rows[0]] / 5), total(frequency <= _RARE_TERM)
