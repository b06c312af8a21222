"""Rankings from either paper's method alone, with no linker."""

import numpy as np
import torch

from unbraid.core.engine.evidence import Evidence
from unbraid.core.engine.linker.passes import SpanFeatures
from unbraid.core.engine.ranking import Method, Ranking
from unbraid.core.engine.windows import WINDOW

_LDS_OPENS = 0.5  # a message opens a conversation unless some `lds_weight` exceeds this
_SHARPNESS = 20


def rank_alone(method: Method, features: SpanFeatures, evidence: Evidence) -> list[Ranking]:
    """Rank the earlier messages of each one's window.

    Bi-CL's windows are stitched by this alone: a message answers an earlier one of its own cluster,
    which an earlier window has already placed, and opens a conversation when there is none. LDS
    takes the greatest reply weight.
    """
    candidate = features.lookback.earlier[:, :WINDOW]
    found = {name: each.astype(np.float32) for name, each in evidence.of(candidate).items()}
    allowed = features.lookback.allowed[:, :WINDOW] & (found["in_window"] > 0)
    if method == "bicl":
        recency = -np.arange(WINDOW, dtype=np.float32) / 4
        links, opens = (
            60 * found["bicl_same_cluster"] + 4 * found["bicl_similarity"] + recency,
            25.0,
        )
    else:
        links, opens = _SHARPNESS * found["lds_weight"], _SHARPNESS * _LDS_OPENS
    own = slice(features.span.start - features.rows[0], features.span.stop - features.rows[0])
    logits = torch.from_numpy(np.where(allowed, links, -np.inf)[own])
    probability = torch.nn.functional.pad(logits, (1, 0), value=opens).double().softmax(1)
    return features.rankings(
        probability, torch.from_numpy(candidate[own].copy()), torch.from_numpy(allowed[own])
    )
