"""Bi-CL and LDS on windows of a table."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from unbraid.core.engine.bicl import BiCL, Windows
from unbraid.core.engine.lds import infer_windows
from unbraid.core.engine.linker.scales import Features
from unbraid.core.engine.table import Table
from unbraid.core.engine.windows import WINDOW

BICL_FEATURES = ("bicl_similarity", "bicl_prototype", "bicl_same_cluster")
LDS_FEATURES = ("lds_weight", "lds_topics")
_LDS_TERMS = 32


@dataclass(frozen=True)
class WindowSlots:
    """Some windows' messages, oldest first and then padding: both are `[windows, WINDOW]`."""

    position: Tensor
    mask: Tensor

    @classmethod
    def ending(cls, table: Table, stops: Tensor, first: Tensor) -> Self:
        """The windows that end just before `stops`, in the channels that begin at `first`."""
        starts = torch.maximum(stops - WINDOW, first)
        position = starts[:, None] + torch.arange(WINDOW, device=stops.device)
        mask = position < stops[:, None]
        return cls(torch.where(mask, position, starts[:, None]), mask)

    def for_bicl(self, table: Table) -> Windows:
        slots = torch.arange(WINDOW, device=self.mask.device)
        columns = (slots[:, None] - slots - 1).clamp_min(0).expand(len(self.mask), 2, -1, -1)
        # [windows, 2, later, earlier]: the later names the earlier, and the other way round.
        both = table.traits.mentions[self.position].transpose(1, 2).gather(3, columns).tril(-1)
        return Windows(
            utterances=table.encoded.utterance[self.position],
            speakers=table.encoded.author[self.position],
            mentions=both[:, 0] | both[:, 1].mT,
            seconds=table.encoded.seconds[self.position],
            mask=self.mask,
        )

    def terms(self, table: Table) -> Tensor:
        """`[windows, WINDOW, terms]`, with 0 for padding."""
        counts, steps = table.encoded.term_count, torch.arange(_LDS_TERMS, device=self.mask.device)
        places = (counts.cumsum(0) - counts)[self.position, None] + steps
        is_term = (steps < counts[self.position, None]) & self.mask[..., None]
        padded = torch.nn.functional.pad(table.encoded.terms, (0, 1))
        return padded.take(torch.where(is_term, places, -1))


def own_window_features(
    bicl: BiCL, table: Table, rows: Tensor, candidates: Tensor, wanted: frozenset[str]
) -> Features:
    """What either method says of `[rows, candidates]` in the window that ends with each row.

    A window for each message costs many times the rest of a ranking. It serves a method that is
    used alone, and the linkers of format 1, which were trained on these features.
    """
    slots = WindowSlots.ending(table, rows + 1, table.first[rows])
    pairs: Features = {}  # each [rows, WINDOW, WINDOW]
    if not wanted.isdisjoint(BICL_FEATURES):
        found = bicl.cluster(slots.for_bicl(table))
        values = (found.similarity, found.prototype_similarity, found.same_cluster)
        pairs |= zip(BICL_FEATURES, values, strict=True)
    if not wanted.isdisjoint(LDS_FEATURES):
        structure = infer_windows(slots.terms(table), slots.mask)
        pairs |= zip(
            LDS_FEATURES, (30 * structure.weights, structure.topic_similarity), strict=True
        )
    start = slots.position[:, :1]
    window, own = torch.arange(len(rows), device=rows.device)[:, None], rows[:, None] - start
    inside, theirs = candidates >= start, (candidates - start).clamp_min(0)
    features = {name: values[window, own, theirs] * inside for name, values in pairs.items()}
    return {"in_window": inside, **features}
