"""How well a piece fits each conversation that it might join.

A *window* is the `LOOKBACK` messages before the piece, oldest first. A *signal* is a number for
each of those. Four *views* gather a signal over a conversation: its whole, its end, its first
message and its last. This runs for one piece at a time, so it is written in few numpy calls.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.look.clues import ALLOWED, PROBABILITY, TIES, Floats
from unbraid.core.engine.look.scene import Piece, Scene

CONVERSATIONS = 11
UNPLACED = -1
_WHOLE, _END, _FIRST, _LAST = range(4)
_STEPS_BACK = np.arange(LOOKBACK, 0, -1, dtype=np.float32)
_ONES = np.ones(LOOKBACK, np.float32)
_DISTANCES = np.array([_ONES, _STEPS_BACK, 1 / _STEPS_BACK])
_FADING = np.array([[0.993**_STEPS_BACK], [0.87**_STEPS_BACK]])  # of the whole, and of the end
_TIME_SCALES = np.array([[120], [3600], [86_400]], np.float32)
# Conversations are shortlisted by the linker's word, then by nearness, terms, people and meaning.
_WORTH = {"probability": 30, "overlap": 1, "my_latest": 0.5}
_TIE_PRIORITY = np.array([_WORTH.get(name, 0) for name in TIES[:ALLOWED]] * 2, np.float32)
_NEAR_PRIORITY = 2 / _STEPS_BACK
_SHORTLISTED_MESSAGES = 96
_CENTRING_PRIOR = 8  # zeros, so that a channel's first messages are not their own centre
_SHARPNESS = 8
_LEAST_CHANCE, _LEAST_SIGNAL = 1e-3, 0.03


@dataclass(frozen=True, slots=True)
class Evidence:
    """The choices of a piece. The first is to stand alone, and the rest are conversations."""

    conversations: list[int]  # [choices - 1], their numbers
    prior: Floats  # [choices], the linker's log-probability
    choices: Floats  # [choices, features]
    piece: Floats  # [1, features]
    pools: Floats  # [pools, choices]


@dataclass(frozen=True, slots=True)
class _Meanings:
    """Utterance vectors less what the window's messages share."""

    window: Floats  # [LOOKBACK, dim]
    similarity: Floats  # [2, LOOKBACK], to the piece's prototype and to its first message
    spread: Floats  # [2, 1], the length of those two


def within_reach(scene: Scene, row: int, conversation_of: NDArray[np.int64]) -> NDArray[np.int64]:
    """The number of each conversation in a row's window, where the row could answer the message."""
    allowed = scene.ranking(row).clues.ties[ALLOWED]
    return np.where(allowed, conversation_of[row - LOOKBACK : row], UNPLACED)


def weigh(scene: Scene, piece: Piece, conversation_of: NDArray[np.int64]) -> Evidence | None:
    """`conversation_of` has a number for each row. None means that there is nothing to join."""
    row = piece.rows[0]
    window = slice(row - LOOKBACK, row)
    ties, meanings = _ties(scene, piece), _meanings(scene, piece, window)
    priority = _TIE_PRIORITY @ ties + _NEAR_PRIORITY + meanings.similarity[0]
    shortlist = within_reach(scene, row, conversation_of)[(-priority).argsort(stable=True)]
    conversations = [*dict.fromkeys(shortlist[shortlist >= 0][:_SHORTLISTED_MESSAGES].tolist())]
    del conversations[CONVERSATIONS:]
    if not conversations:
        return None

    members = conversation_of[window] == np.array(conversations)[:, None]
    views = _views(members)
    fits = _prototype_fits(scene, window, views, meanings)
    parts = [_structure(scene, window, members, views, ties), fits]
    features = np.concatenate(parts)  # [features, conversations]

    chances = members @ ties[PROBABILITY]
    choices = np.zeros((1 + len(conversations), 3 + len(features)), np.float32)
    choices[0, :2] = 1, scene.ranking(row).opens
    choices[1:, 1], choices[1:, 3:] = chances, features.T
    prior = choices[:, 2] = np.log(choices[:, 1] + _LEAST_CHANCE)
    likeness = np.exp(_SHARPNESS * fits[0])
    pools = np.zeros((3, len(choices)), np.float32)
    pools[0, 0], pools[1, 1:], pools[2, 1:] = 1, chances, likeness / likeness.sum()
    return Evidence(conversations, prior, choices, _describe(scene, piece, meanings), pools)


def _ties(scene: Scene, piece: Piece) -> Floats:
    """The first message's ties to the window, and below them the sum of its replies'."""
    first, *replies = piece.rows
    ties = np.zeros((2 * ALLOWED, LOOKBACK), np.float32)
    ties[:ALLOWED] = scene.ranking(first).clues.ties[:ALLOWED]
    for row in replies:
        ties[ALLOWED:, row - first :] += scene.ranking(row).clues.ties[:ALLOWED, : first - row]
    return ties


def _meanings(scene: Scene, piece: Piece, window: slice) -> _Meanings:
    """A prototype is a mean in which long messages count for more."""
    count = min(LOOKBACK, window.stop - scene.blanks) + _CENTRING_PRIOR
    centre = _ONES @ scene.utterances[window] / count
    weights = np.zeros((2, len(piece.rows)), np.float32)
    weights[0], weights[1, 0] = piece.weights, 1
    means = weights @ (scene.utterances.take(piece.rows, 0) - centre)
    spread = np.sqrt(np.vecdot(means, means))[:, None] + 1e-3
    earlier = scene.utterances[window] - centre
    return _Meanings(earlier, means / spread @ earlier.T, spread)


def _views(members: NDArray[np.bool_]) -> Floats:
    """`[views, conversations, LOOKBACK]`, from which messages each conversation has."""
    views = np.zeros((4, *members.shape), np.float32)
    np.multiply(members, _FADING, out=views[:_FIRST])
    views[_END] /= (views[_END] @ _ONES)[:, None]
    each = np.arange(len(members))
    views[_FIRST, each, members.argmax(1)] = 1
    views[_LAST, each, views[_END].argmax(1)] = 1
    return views


def _gathered(signals: Floats, views: Floats) -> Floats:
    """From `[signals, LOOKBACK]` to `[signals * views, conversations]`."""
    gathered = signals @ views.reshape(-1, LOOKBACK).T
    return gathered.reshape(-1, views.shape[1])


def _structure(
    scene: Scene, window: slice, members: NDArray[np.bool_], views: Floats, ties: Floats
) -> Floats:
    """All but meaning: ties, people, times and sizes, as `[features, conversations]`."""
    waited = np.abs(scene.seconds[window.stop] - scene.seconds[window]).astype(np.float32)
    lately = _TIME_SCALES / (_TIME_SCALES + waited)
    signals = np.concatenate([ties, scene.cues[:, window], _DISTANCES, lately, [waited / 60]])
    authors = scene.author[window]
    is_by_another = authors != authors[members.argmax(1), None]
    answers = np.vecdot(views, is_by_another)  # [views, conversations]
    logs: Floats = np.log(np.concatenate([_gathered(signals, views), answers]) + _LEAST_SIGNAL)
    return logs


def _prototype_fits(scene: Scene, window: slice, views: Floats, meanings: _Meanings) -> Floats:
    """Bi-CL's comparisons, `[features, conversations]`. The first is of two prototypes."""
    length, similarity = scene.length[window], meanings.similarity
    weights = views[_WHOLE] * length
    prototypes = weights @ meanings.window  # [conversations, dim]
    spread = np.sqrt(np.vecdot(prototypes, prototypes))[None] + 1e-3
    cosines = similarity @ weights.T / spread
    peaks = np.concatenate([np.exp(_SHARPNESS * similarity), scene.turns[:, window]])
    logs = np.log(np.concatenate([_gathered(peaks, views), spread]) + _LEAST_SIGNAL)
    return np.concatenate([cosines, cosines - cosines.max(1, keepdims=True), logs])


def _describe(scene: Scene, piece: Piece, meanings: _Meanings) -> Floats:
    """The piece by itself."""
    rows = piece.rows
    first, answer = rows[0], rows[min(1, len(rows) - 1)]
    authors, seconds = (
        scene.author[rows].tolist(),
        scene.seconds[[first, answer, rows[-1]]].tolist(),
    )
    counts = [
        len(rows) - 1,
        len(set(authors)) - 1,
        authors.count(authors[0]) - 1,
        len(rows) > 1 and authors[1] != authors[0],
        answer - first,
        abs(seconds[1] - seconds[0]) / 60,
        abs(seconds[2] - seconds[0]) / 60,
        piece.weights[0],
        *meanings.spread[:, 0].tolist(),
        *scene.turns.take([first, answer], 1).ravel().tolist(),
    ]
    own_features = scene.ranking(first).clues.own
    return np.concatenate([own_features, np.log1p(counts, dtype=np.float32)])[None]
