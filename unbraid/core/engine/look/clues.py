"""What the linker has worked out of a message, passed on so that the look need not do it again."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.passes import Passes

Floats = NDArray[np.float32]
TIES = ("probability", "overlap", "rare_terms", "names", "named_by", "mine", "my_latest", "allowed")
PROBABILITY, ALLOWED = TIES.index("probability"), len(TIES) - 1


class Clues(NamedTuple):
    """One message's."""

    ties: Floats  # [TIES, LOOKBACK], to the messages before it, oldest first
    own: Floats  # the linker's features of the message, and then of its channel

    def copy(self) -> "Clues":
        """A copy lets the rest of the batch be freed."""
        return Clues(self.ties.copy(), self.own.copy())


def gather_clues(passes: Passes, probability: Tensor, finalists: Tensor) -> list[Clues]:
    """Each ranked row's, from the `[rows, 1 + finalists]` probabilities of the second pass."""
    lookback = passes.ranked_lookback
    columns = (lookback.rows[:, None] - finalists - 1).clamp_min(0)
    answers = torch.zeros_like(lookback.overlap).scatter_add_(1, columns, probability[:, 1:])
    native = lookback.is_native_parent
    ties = {
        "probability": torch.where(native.any(1, keepdim=True), native, answers),
        "overlap": lookback.overlap,
        "rare_terms": lookback.rare_terms,
        "names": lookback.names >= Naming.NEAR,
        "named_by": lookback.named_by >= Naming.NEAR,
        "mine": lookback.same_author,
        "my_latest": lookback.same_author
        & (lookback.same_author.cumsum(1, dtype=torch.int16) == 1),
        "allowed": lookback.allowed,
    }
    oldest_first = torch.stack([ties[name] for name in TIES], 1).flip(2)
    own = torch.cat([passes.message[lookback.rows], passes.channel_matrix[passes.ranked]], 1)
    return list(map(Clues, oldest_first.cpu().numpy(), own.cpu().numpy()))
