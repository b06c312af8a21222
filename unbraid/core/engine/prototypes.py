"""A new message, scored against the Bi-CL clusters and the LDS topics of its completed window.

Both methods run once for each block, on the window before its anchor. A message then takes its
place among that window's clusters and topics, as the mean of their members, weighted by how well it
fits each. Two messages' places can be compared although their windows differ.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.lds import window_topics
from unbraid.core.engine.linker.lookback import Lookback
from unbraid.core.engine.linker.scales import Features
from unbraid.core.engine.table import NOT_RUN, PLACE_DIM, Table
from unbraid.core.engine.window_models import WindowSlots
from unbraid.core.engine.windows import WINDOW

PROTOTYPE_FEATURES = ("prototype_similarity", "prototype_fit")
TOPIC_FEATURES = ("topic_similarity", "topic_fit")


def place_messages(bicl: BiCL, table: Table, lookback: Lookback) -> Features:
    """Note each new row's places in the table, and give how well it fits them: each `[rows]`."""
    _run_new_windows(bicl, table, lookback.anchors)
    rows, vectors = lookback.rows, table.traits.member
    vectors[rows] = _member_vectors(table, rows)
    slots = WindowSlots.ending(table, lookback.anchors, table.first[rows])
    columns = (rows[:, None] - slots.position - 1).clamp_min(0)
    labels = table.traits.window_labels[lookback.anchors].long().clamp_min(0)  # [rows, 2, WINDOW]

    def by_group(values: Tensor) -> Tensor:
        """Give each slot the sum over its cluster, and over its topic."""
        masked = (values * slots.mask)[:, None].expand_as(labels)
        return torch.zeros_like(masked).scatter_add_(2, labels, masked).gather(2, labels)

    members = vectors.index_select(0, slots.position.flatten()).view(len(rows), WINDOW, 2, -1)
    alike = (members[:, :, 0] @ vectors[rows, 0, :, None])[..., 0]
    # Bi-CL clusters by who speaks as well as by what is said.
    alike += lookback.same_author.gather(1, columns)
    is_named = lookback.names.gather(1, columns) >= Naming.NEAR
    size = by_group(torch.ones_like(alike)).clamp_min(1)
    fit_cluster = 3 * by_group(alike)[:, 0] / size[:, 0]
    fit_cluster += 4 * by_group(is_named.float())[:, 0].clamp_max(1)
    fit_topic = 3 * by_group(lookback.shared_terms.gather(1, columns))[:, 1].log1p()
    fit_topic -= size[:, 1].log()
    fits = torch.stack([fit_cluster, fit_topic], 1)  # [rows, 2, WINDOW]
    weights = (fits - size.log()).masked_fill(~slots.mask[:, None], -1e4).softmax(2)
    places = (weights[:, :, None] @ members.transpose(1, 2))[:, :, 0]
    has_window = slots.mask[:, :1]
    table.traits.places[rows] = F.normalize(places, dim=2) * has_window[..., None]
    prototype_fit, topic_fit = ((weights * fits).sum(2) * has_window / 4).unbind(1)
    return {"prototype_fit": prototype_fit, "topic_fit": topic_fit}


def place_features(table: Table, rows: Tensor, candidates: Tensor) -> Features:
    """How alike the places of each row and its candidates are: each `[rows, candidates]`."""
    places = table.traits.places
    theirs = places.index_select(0, candidates.flatten()).view(*candidates.shape, 2, PLACE_DIM)
    prototype, topic = torch.einsum("rcpd,rpd->prc", theirs, places[rows])
    return {"prototype_similarity": prototype, "topic_similarity": topic}


def _run_new_windows(bicl: BiCL, table: Table, anchors: Tensor) -> None:
    labels = table.traits.window_labels
    anchors = torch.unique_consecutive(anchors[labels[anchors, 0, 0] == NOT_RUN])
    anchors = anchors[anchors > table.first[anchors]]
    if len(anchors):
        slots = WindowSlots.ending(table, anchors, table.first[anchors])
        clusters = bicl.cluster(slots.for_bicl(table)).labels
        topics = window_topics(slots.terms(table), slots.mask)
        labels[anchors] = torch.stack([clusters, topics], 1).to(labels.dtype)


def _member_vectors(table: Table, rows: Tensor) -> Tensor:
    """What each message adds to a prototype, and to a topic: `[rows, 2, PLACE_DIM]`."""
    utterance, meaning = table.encoded.utterance[rows], table.encoded.meaning[rows].float()
    return F.normalize(torch.stack([_resized(utterance), _resized(meaning)], 1), dim=2)


def _resized(vectors: Tensor) -> Tensor:
    return F.pad(vectors, (0, PLACE_DIM - vectors.shape[1]))
