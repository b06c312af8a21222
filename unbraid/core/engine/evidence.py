"""What Bi-CL and LDS say of the pairs of messages in each window."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unbraid.core.engine.bicl import BiCL, Windows
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.lds import infer_windows
from unbraid.core.engine.linker.history import Features, Floats, History, Indices
from unbraid.core.engine.windows import WINDOW, Block

BICL_FEATURES = ("bicl_similarity", "bicl_prototype", "bicl_same_cluster")
LDS_FEATURES = ("lds_weight", "lds_topics")
_LDS_TERMS = 32


@dataclass(frozen=True)
class Evidence:
    """For each message of some consecutive blocks, a value for each slot of its window."""

    window_start: Indices  # [rows]
    values: dict[str, Floats]  # each [rows, WINDOW]

    def of(self, candidates: Indices) -> Features:
        """The values of `[rows, candidates]` positions, zero for those before the window."""
        slots = candidates - self.window_start[:, None]
        inside = slots >= 0
        cells = slots.clip(0) + WINDOW * np.arange(len(slots))[:, None]
        return {"in_window": inside} | {
            name: each.take(cells) * inside for name, each in self.values.items()
        }


@torch.no_grad()
def gather_evidence(
    bicl: BiCL,
    runs: Sequence[tuple[History, Sequence[Block]]],
    device: torch.device,
    wanted: Sequence[str],
) -> list[Evidence]:
    """Read the windows of all runs' blocks in one batch, by the methods that `wanted` needs."""
    parts = [_window_inputs(history, blocks) for history, blocks in runs]
    inputs = {
        name: torch.from_numpy(np.concatenate([each[name] for each in parts])).to(device)
        for name in parts[0]
    }
    terms = inputs.pop("terms")
    pairs: dict[str, Tensor] = {}  # each [windows, WINDOW, WINDOW]
    if not set(BICL_FEATURES).isdisjoint(wanted):
        found = bicl.cluster(Windows(**inputs))
        pairs |= zip(
            BICL_FEATURES,
            (found.similarity, found.prototype_similarity, found.same_cluster),
            strict=True,
        )
    if not set(LDS_FEATURES).isdisjoint(wanted):
        structure = infer_windows(terms, inputs["mask"])
        pairs |= zip(
            LDS_FEATURES, (30 * structure.weights, structure.topic_similarity), strict=True
        )
    arrays = {name: each.float().cpu().numpy() for name, each in pairs.items()}

    evidence, first_window = [], 0
    for _, blocks in runs:
        window = np.repeat(np.arange(len(blocks)), [each.stop - each.start for each in blocks])
        starts = np.array([each.window_start for each in blocks])[window]
        slot = np.arange(blocks[0].start, blocks[-1].stop) - starts
        evidence.append(
            Evidence(
                starts, {name: each[first_window + window, slot] for name, each in arrays.items()}
            )
        )
        first_window += len(blocks)
    return evidence


def _window_inputs(history: History, blocks: Sequence[Block]) -> dict[str, NDArray[np.generic]]:
    stops = np.array([each.stop for each in blocks])[:, None]
    slots = np.array([each.window_start for each in blocks])[:, None] + np.arange(WINDOW)
    mask = slots < stops
    slots = np.minimum(slots, stops - 1)

    counts = history.encoded.term_counts
    places = (counts.cumsum() - counts)[:, None] + np.arange(_LDS_TERMS)
    terms = np.append(history.encoded.terms, 0)[
        np.where(np.arange(_LDS_TERMS) < counts[:, None], places, -1)
    ]
    return {
        "utterances": history.encoded.utterance[slots],
        "speakers": history.author[slots],
        "mentions": history.names(slots[:, :, None], slots[:, None, :]) >= Naming.NEAR,
        "seconds": history.seconds[slots],
        "mask": mask,
        "terms": terms.astype(np.int32)[slots] * mask[..., None],
    }
