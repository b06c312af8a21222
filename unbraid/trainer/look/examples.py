"""The choices that the look meets in labelled chats, found by the engine's own code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Gists
from unbraid.core.engine.grouping import place_span
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.linker.network import IMPOSSIBLE
from unbraid.core.engine.look.clues import Floats
from unbraid.core.engine.look.evidence import CONVERSATIONS, Evidence
from unbraid.core.engine.look.model import Look
from unbraid.core.engine.look.review import SURE, SpanReview
from unbraid.core.engine.look.scene import Piece
from unbraid.core.engine.ranking import Ranking, Span
from unbraid.trainer.corpus import LabelledChat

_UNKNOWN = -1
_CUT_SHORT = 0.15  # of the pieces are shown as a live channel shows them, before all their replies
_FADING = 0.75
_MOST, _SOME = 0.5, 0.25


@dataclass(frozen=True)
class RankedChat:
    """A chat without notices, as a linker that never saw it ranks it."""

    chat: LabelledChat
    fold: int
    gists: Gists
    rankings: Sequence[Ranking]


@dataclass
class Lesson:
    """What one pass over some chats met. `right` has each one's `[choices]`."""

    evidence: list[Evidence] = field(default_factory=list)
    right: list[NDArray[np.bool_]] = field(default_factory=list)


@dataclass(frozen=True)
class Examples:
    """A lesson as tensors, with the shapes of `Evidence` after a first axis, padded with zeros."""

    prior: Tensor
    choices: Tensor
    piece: Tensor
    pools: Tensor
    right: Tensor

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        evidence, width = lesson.evidence, 1 + CONVERSATIONS
        prior = np.full((len(evidence), width), IMPOSSIBLE, np.float32)
        for row, each in zip(prior, evidence, strict=True):
            row[: len(each.prior)] = each.prior
        return cls(
            prior=torch.from_numpy(prior),
            choices=_padded([each.choices for each in evidence], (width, 0)),
            piece=_padded([each.piece for each in evidence], (1, 0)),
            pools=_padded([each.pools for each in evidence], (0, width)),
            right=_padded([each[None] for each in lesson.right], (1, width))[:, 0] > 0,
        )


def _padded(matrices: Sequence[NDArray[np.generic]], least: tuple[int, int]) -> Tensor:
    height, width = np.max([least, *(each.shape for each in matrices)], 0)
    stacked = np.zeros((len(matrices), height, width), np.float32)
    for target, matrix in zip(stacked, matrices, strict=True):
        target[: len(matrix), : matrix.shape[1]] = matrix
    return torch.from_numpy(stacked)


def rehearse(
    ranked: RankedChat, look: Look, lesson: Lesson, guidance: float, random: Generator
) -> None:
    """Place a chat, and add each labelled choice to the lesson.

    That share of the choices, `guidance`, is made rightly. The rest are the look's own or, while it
    has no scorer, the linker's. So it learns to choose among conversations that hold mistakes.
    """
    messages = ranked.chat.messages
    span = Span([each.id for each in messages], (), 0, len(messages))
    review = _Rehearsal(look, span, ranked, lesson, guidance, random)
    place_span(span, messages, ranked.rankings, review, {})


class _Rehearsal(SpanReview):
    def __init__(
        self,
        look: Look,
        span: Span,
        ranked: RankedChat,
        lesson: Lesson,
        guidance: float,
        random: Generator,
    ) -> None:
        super().__init__(look, span, ranked.gists, ranked.rankings, {})
        self.sure = SURE
        self._lesson, self._guidance, self._random = lesson, guidance, random
        chat, numbers = ranked.chat, dict[str | None, int]({None: _UNKNOWN})
        labels = [numbers.setdefault(chat.conversation.get(key), len(numbers)) for key in span.ids]
        self._labels = np.array([_UNKNOWN] * LOOKBACK + labels)
        self._taught = chat.parents or chat.conversation

    def _piece(self, row: int) -> Piece:
        piece = super()._piece(row)
        if self._random.random() > _CUT_SHORT:
            return piece
        size = self._random.geometric(0.7)
        return Piece(piece.rows[:size], piece.weights[:size] / piece.weights[:size].sum())

    def _choose(self, piece: Piece, evidence: Evidence) -> Floats:
        row = piece.rows[0]
        chances: Floats = np.exp(evidence.prior)
        if self._scorer:
            chances = super()._choose(piece, evidence)
        if self._ids[row - LOOKBACK] not in self._taught or self._labels[row] == _UNKNOWN:
            return chances
        right = self._right_choices(row, np.array(evidence.conversations))
        self._lesson.evidence.append(evidence)
        self._lesson.right.append(right)
        if self._random.random() < self._guidance:
            chances *= right
        chances /= chances.sum() or 1
        return chances

    def _right_choices(self, row: int, conversations: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A conversation is right if its latest messages are mostly of the piece's own."""
        newest_first = slice(row - 1, row - LOOKBACK, -1)
        labels = self._labels[newest_first]
        known = (self._conversations[newest_first] == conversations[:, None]) & (labels != _UNKNOWN)
        weights = known * _FADING ** known.cumsum(1)
        shares = weights @ (labels == self._labels[row]) / (weights.sum(1) + 1e-9)
        is_lost = shares.max() < _MOST
        return np.append(is_lost, shares >= (_SOME if is_lost else _MOST))
