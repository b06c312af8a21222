"""Either paper's method alone, with no linker: a window that ends with each message."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl import BiCL, Windows
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.lds import infer_windows
from unbraid.core.engine.linker.lookback import Lookback
from unbraid.core.engine.ranking import Method
from unbraid.core.engine.table import Table
from unbraid.core.engine.windows import WINDOW

_LDS_TERMS = 32
_LDS_OPENS = 1 / 60  # a message opens a conversation unless some reply weight exceeds this
_LDS_SHARPNESS = 600
# Bi-CL's logits: being of one cluster decides, and then likeness and nearness.
_SAME_CLUSTER, _SIMILARITY, _STEP_BACK, _BICL_OPENS = 60, 4, 0.25, 25.0


@dataclass(frozen=True)
class WindowSlots:
    """Some windows' messages, oldest first and then padding: both are `[windows, WINDOW]`."""

    position: Tensor
    mask: Tensor

    @classmethod
    def ending_with(cls, table: Table, rows: Tensor) -> Self:
        starts = torch.maximum(rows + 1 - WINDOW, table.first[rows])
        position = starts[:, None] + torch.arange(WINDOW, device=rows.device)
        mask = position <= rows[:, None]
        return cls(torch.where(mask, position, starts[:, None]), mask)

    def for_bicl(self, table: Table) -> Windows:
        speakers = table.encoded.author[self.position]
        is_sure = table.traits.naming[self.position] >= Naming.NEAR
        named = table.traits.addressee[self.position]
        return Windows(
            utterances=table.encoded.utterance[self.position],
            speakers=speakers,
            mentions=(named[:, :, None] == speakers[:, None]) & is_sure[:, :, None],
            seconds=table.encoded.seconds[self.position],
            mask=self.mask,
        )

    def terms(self, table: Table) -> Tensor:
        """`[windows, WINDOW, terms]`, with 0 for padding."""
        counts, steps = table.encoded.term_count, torch.arange(_LDS_TERMS, device=self.mask.device)
        places = (counts.cumsum(0) - counts)[self.position, None] + steps
        is_term = (steps < counts[self.position, None]) & self.mask[..., None]
        return F.pad(table.encoded.terms, (0, 1)).take(torch.where(is_term, places, -1))


def score_alone(
    method: Method, bicl: BiCL, table: Table, lookback: Lookback
) -> tuple[Tensor, Tensor, Tensor]:
    """Score the window that ends with each row: probabilities, candidates, and which are allowed.

    By Bi-CL, a message answers an earlier one of its own cluster, and opens a conversation when
    there is none. LDS takes the greatest reply weight.
    """
    rows, candidates = lookback.rows, lookback.earlier[:, :WINDOW]
    slots = WindowSlots.ending_with(table, rows)
    start = slots.position[:, :1]
    windows = torch.arange(len(rows), device=rows.device)[:, None]
    pairs = (windows, rows[:, None] - start, (candidates - start).clamp_min(0))
    allowed = lookback.allowed[:, :WINDOW] & (candidates >= start)
    if method == "bicl":
        found = bicl.cluster(slots.for_bicl(table))
        links = _SAME_CLUSTER * found.same_cluster[pairs] + _SIMILARITY * found.similarity[pairs]
        links -= _STEP_BACK * torch.arange(WINDOW, device=rows.device)
        opens = _BICL_OPENS
    else:
        links = _LDS_SHARPNESS * infer_windows(slots.terms(table), slots.mask).weights[pairs]
        opens = _LDS_SHARPNESS * _LDS_OPENS
    logits = F.pad(links.masked_fill(~allowed, -torch.inf), (1, 0), value=opens)
    return logits.double().softmax(1), candidates, allowed
