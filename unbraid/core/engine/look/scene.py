"""A ranked span as the look sees it, and the pieces that it is cut into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import stbsv
from scipy.special import expit

from unbraid.core.engine.encoding.encoder import Gists
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.linker.messages import LENGTH, QUESTION
from unbraid.core.engine.look.clues import PROBABILITY, Floats
from unbraid.core.engine.look.model import Weights, apply_head
from unbraid.core.engine.ranking import CONTEXT_AFTER, EncoderName, Ranking

_Kind = TypeVar("_Kind", bound=np.generic)
_PIECE_SIZE = 12
_LIKELY = 0.5


@dataclass(frozen=True, slots=True)
class Piece:
    """A message, and the first few of those that likely descend from it."""

    rows: list[int]  # in the scene; the message's own is first
    weights: Floats  # each one's share in the prototype: by its length, and how surely it belongs


class Scene:
    """Ranked messages, from row `LOOKBACK` on, after those before them. Blanks fill any lack.

    Attributes:
        utterances: `[rows, dim]`, of length one.
        turns: `[2, rows]`, that a message's words open a conversation, and end one.
    """

    def __init__(
        self, gists: Gists, encoder: EncoderName, head: Weights, rankings: Sequence[Ranking]
    ) -> None:
        self.rankings = rankings
        self.blanks = LOOKBACK + len(rankings) - len(gists.author)
        self.seconds = self._padded(gists.seconds)
        self.author = self._padded(gists.author)
        self.cues = self._padded(gists.cues[:, [LENGTH, QUESTION]]).T.copy()
        self.length = self.cues[0]
        utterances, logits = apply_head(head, gists.vectors[encoder].astype(np.float32))
        self.utterances, self.turns = self._padded(utterances), self._padded(expit(logits)).T

        answers = [each.clues.ties[PROBABILITY, -CONTEXT_AFTER:] for each in rankings]
        self._band = np.ones((len(rankings), CONTEXT_AFTER + 1), np.float32)
        self._band[:, :-1] = np.negative(answers)

    def ranking(self, row: int) -> Ranking:
        return self.rankings[row - LOOKBACK]

    def piece(self, row: int) -> Piece:
        """A message descends from this one as surely as its likely parents do.

        That is a triangular system, with a band of the probabilities that one answers another.
        """
        band = self._band[row - LOOKBACK :][: CONTEXT_AFTER + 1]
        itself = np.zeros(len(band), np.float32)
        itself[0] = 1
        descent = stbsv(CONTEXT_AFTER, band.T, itself, trans=1)
        steps = (descent > _LIKELY).nonzero()[0][:_PIECE_SIZE]
        rows = row + steps
        weights = descent[steps] * self.length[rows] + 1e-3
        return Piece(rows.tolist(), weights / weights.sum())

    def _padded(self, values: NDArray[_Kind]) -> NDArray[_Kind]:
        blanks = np.zeros((self.blanks, *values.shape[1:]), values.dtype)
        return np.concatenate([blanks, values])
