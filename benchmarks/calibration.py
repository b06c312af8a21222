"""How far a placement's `confidence` is from how often it is right."""

from collections.abc import Sequence

import numpy as np

from unbraid.core.message import Placement
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.figures import Result, is_scored

BINS = 10


def calibration_error(results: Sequence[Result]) -> float:
    """The expected calibration error, from 0 to 1, over ten equal bins. Notices are left out."""
    confidence, right = [], []
    for chat, placements in results:
        seen: set[str | None] = set()
        for message, placement in zip(chat.messages, placements, strict=True):
            label = chat.conversation.get(message.id)
            if label is not None and is_scored(chat, message.id) and not message.system:
                confidence.append(placement.confidence)
                right.append(_is_right(chat, placement, is_first=label not in seen))
            seen.add(label)
    return mean_gap(confidence, right)


def mean_gap(confidence: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error of any guesses."""
    bins = np.minimum(np.multiply(confidence, BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(confidence, right))).sum() / len(right))


def _is_right(chat: LabelledChat, placement: Placement, *, is_first: bool) -> bool:
    """A reply is right when its parent is in its true conversation, and an opener when it opens."""
    if placement.parent is None:
        return is_first and placement.id in chat.parents.get(placement.id, (placement.id,))
    if placement.parent in chat.parents.get(placement.id, ()):
        return True
    return chat.conversation.get(placement.parent) == chat.conversation[placement.id]
