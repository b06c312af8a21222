"""Boosted trees, evaluated with numpy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
# Features by name, each with one value for each row.
Columns = dict[str, NDArray[Any]]

_BATCH_ROWS = 256


@dataclass(frozen=True)
class Forest:
    """A yes-or-no model: the sum of its trees' leaves is the log-odds of yes.

    The node arrays hold all the trees. A row goes to node `left` if its feature is at most the
    threshold, and else to `left + 1`. A leaf is its own `left`, with an infinite threshold.
    """

    features: tuple[str, ...]
    roots: Indices  # [trees]
    feature: Indices  # [nodes]
    threshold: Floats  # [nodes]
    left: Indices  # [nodes]
    value: Floats  # [nodes]
    depth: int

    def probability(self, columns: Mapping[str, NDArray[Any]]) -> Floats:
        """The probability of yes for each row."""
        probabilities: Floats = expit(self.log_odds(stack(columns, self.features)))
        return probabilities

    def log_odds(self, rows: Floats) -> Floats:
        """The log-odds for each of `[rows, features]`. No row's result depends on another row."""
        totals = np.zeros(len(rows))
        for start in range(0, len(rows), _BATCH_ROWS):
            batch = rows[start : start + _BATCH_ROWS]
            offsets = np.arange(len(batch))[:, None] * batch.shape[1]
            nodes = np.tile(self.roots, (len(batch), 1))  # [rows, trees]
            for _ in range(self.depth):
                values = batch.take(offsets + self.feature.take(nodes))
                nodes = self.left.take(nodes) + (values > self.threshold.take(nodes))
            totals[start : start + _BATCH_ROWS] = self.value.take(nodes).sum(axis=1)
        return totals


def stack(columns: Mapping[str, NDArray[Any]], names: tuple[str, ...]) -> Floats:
    """The named columns as `[rows, features]`."""
    by_feature = np.array([columns[name] for name in names], dtype=np.float32)
    return np.ascontiguousarray(by_feature.T)
