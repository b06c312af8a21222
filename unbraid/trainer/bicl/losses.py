"""The losses of Bi-CL (sections 3.3 to 3.5), each summed over the batch as the paper writes it.

Vectors are `[windows, messages, dim]`. Labels are `[windows, messages]`, from 0 in each window and
-1 for padding.
"""

from collections.abc import Sequence

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl.kmeans import centroids, kmeans, membership
from unbraid.core.engine.bicl.layers import EXCLUDED


def utterance_loss(
    vectors: Tensor, positives: Tensor, negatives: Tensor, temperature: float
) -> Tensor:
    """L_u and L'_u: each positive pair against its anchor's negatives.

    An anchor with no positive adds nothing.

    `positives` and `negatives` are `[windows, messages, messages]`. A message is never its own
    positive.
    """
    logits = vectors @ vectors.mT / temperature
    positives = positives & ~torch.eye(vectors.shape[1], dtype=torch.bool, device=vectors.device)
    rivals = logits.masked_fill(~negatives, EXCLUDED).logsumexp(2)
    window, anchor, positive = positives.nonzero(as_tuple=True)
    losses = F.softplus(rivals[window, anchor] - logits[window, anchor, positive])
    return torch.sum(losses / positives.sum(2)[window, anchor])


def prototype_loss(
    vectors: Tensor, labels: Tensor, temperature: float, *, fixed: bool = False
) -> Tensor:
    """L_s: each message against the means of its window's conversations.

    `fixed` passes no gradient to the means.
    """
    count = int(labels.max()) + 1
    prototypes = centroids(vectors.detach() if fixed else vectors, labels, count)
    logits = (prototypes @ vectors.mT / temperature).masked_fill(
        ~membership(labels, count).any(2, True), EXCLUDED
    )
    return F.cross_entropy(logits, labels, ignore_index=-1, reduction="sum")


def estimated_prototype_loss(
    vectors: Tensor, mask: Tensor, counts: Sequence[int], temperature: float
) -> Tensor:
    """L'_s.

    The E-step is K-means at each of several K; the M-step descends L_s on those clusters' fixed
    centroids.
    """
    clusterings = [
        kmeans(vectors.detach(), mask, torch.full_like(mask.sum(1), count)) for count in counts
    ]
    return torch.stack(
        [prototype_loss(vectors, labels, temperature, fixed=True) for labels in clusterings]
    ).mean()


def count_loss(logits: Tensor, counts: Tensor) -> Tensor:
    """L_k, from `[windows, max_conversations]` logits.

    A window with more conversations counts as having the most.
    """
    return F.cross_entropy(logits, counts.clamp_max(logits.shape[1]) - 1, reduction="sum")


def matching_loss(vectors: Tensor, labels: Tensor, clusters: Tensor) -> Tensor:
    """L_m: the mean distance from each prototype to its centroid, by the Hungarian method."""
    count = int(torch.maximum(labels, clusters).max()) + 1
    prototypes, centres = centroids(vectors, labels, count), centroids(vectors, clusters, count)
    distances = torch.linalg.vector_norm(prototypes[:, :, None] - centres[:, None, :], dim=3)
    costs, matched = distances.detach().cpu(), torch.zeros(distances.shape)
    used = zip(
        membership(labels.cpu(), count).any(2),
        membership(clusters.cpu(), count).any(2),
        strict=True,
    )
    for window, (has_members, has_centre) in enumerate(used):
        rows, columns = has_members.nonzero()[:, 0], has_centre.nonzero()[:, 0]
        row, column = linear_sum_assignment(costs[window, rows][:, columns].numpy())
        matched[window, rows[row], columns[column]] = 1 / len(rows)
    return torch.sum(distances * matched.to(distances.device))
