"""Either paper's method alone, with no linker."""

import torch
from torch import Tensor

from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.linker.lookback import Lookback
from unbraid.core.engine.ranking import Method
from unbraid.core.engine.table import Table
from unbraid.core.engine.window_models import BICL_FEATURES, LDS_FEATURES, own_window_features
from unbraid.core.engine.windows import WINDOW

_LDS_OPENS = 0.5  # a message opens a conversation unless some `lds_weight` exceeds this
_SHARPNESS = 20


def score_alone(
    method: Method, bicl: BiCL, table: Table, lookback: Lookback
) -> tuple[Tensor, Tensor, Tensor]:
    """Score the window that ends with each row: probabilities, candidates, and which are allowed.

    By Bi-CL, a message answers an earlier one of its own cluster, and opens a conversation when
    there is none. LDS takes the greatest reply weight.
    """
    candidates = lookback.earlier[:, :WINDOW]
    wanted = frozenset(BICL_FEATURES if method == "bicl" else LDS_FEATURES)
    found = own_window_features(bicl, table, lookback.rows, candidates, wanted)
    allowed = lookback.allowed[:, :WINDOW] & found["in_window"]
    if method == "bicl":
        age = torch.arange(WINDOW, device=allowed.device) / 4
        links, opens = 60 * found["bicl_same_cluster"] + 4 * found["bicl_similarity"] - age, 25.0
    else:
        links, opens = _SHARPNESS * found["lds_weight"], _SHARPNESS * _LDS_OPENS
    logits = torch.nn.functional.pad(links.masked_fill(~allowed, -torch.inf), (1, 0), value=opens)
    return logits.double().softmax(1), candidates, allowed
