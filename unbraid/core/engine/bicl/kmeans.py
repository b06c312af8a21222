"""K-means for many windows at once, each with its own K, and two ways to choose K unsupervised.

Nothing is random and no step depends on the rest of the batch. Labels are `[windows, messages]`, -1
for padding.
"""

import torch
from torch import Tensor

LLOYD_STEPS = 5

# Two points that stand apart from the rest are equally good seeds. This prefers the earlier,
# whatever the rounding.
_TIE_BREAK = 1e-4


def squared_distances(vectors: Tensor) -> Tensor:
    """`[windows, messages, dim]` to `[windows, messages, messages]`."""
    gram = vectors @ vectors.mT
    norms = gram.diagonal(dim1=1, dim2=2)
    return (norms[:, :, None] + norms[:, None, :] - 2 * gram).clamp_min(0)


def choose_seeds(distances: Tensor, mask: Tensor, count: int) -> Tensor:
    """`[windows, count]` positions: each, as one more centre, lowers the inertia most.

    This is greedy k-means++ with every message as a candidate. The first K serve for any smaller K.
    """
    distances = distances * mask[:, None, :]
    rows = torch.arange(len(mask), device=mask.device)
    penalty = torch.where(
        mask, _TIE_BREAK * torch.arange(mask.shape[1], device=mask.device), torch.inf
    )
    reached, seeds = distances, []
    for _ in range(count):
        seeds.append((reached.sum(2) + penalty).argmin(1))
        reached = torch.minimum(distances, reached[rows, seeds[-1]][:, None, :])
    return torch.stack(seeds, 1)


def membership(labels: Tensor, count: int) -> Tensor:
    """`[windows, count, messages]`, true where the message is in the cluster."""
    return labels[:, None, :] == torch.arange(count, device=labels.device)[:, None]


def centroids(vectors: Tensor, labels: Tensor, count: int) -> Tensor:
    """`[windows, count, dim]`: each cluster's mean, zero for an empty one."""
    members = membership(labels, count).to(vectors.dtype)
    return members / members.sum(2, keepdim=True).clamp_min(1) @ vectors


def lloyd(
    distances: Tensor, mask: Tensor, seeds: Tensor, counts: Tensor, steps: int = LLOYD_STEPS
) -> Tensor:
    """Labels after Lloyd's steps from each window's first `counts` seeds.

    A cluster that empties stays empty.
    """
    count = seeds.shape[1]
    to_centres = distances.gather(
        1, seeds[:, :, None].expand(-1, -1, mask.shape[1])
    )  # [windows, count, messages]
    unused = (torch.arange(count, device=mask.device) >= counts[:, None])[:, :, None]

    def assign() -> Tensor:
        return to_centres.masked_fill(unused, torch.inf).min(1).indices.masked_fill(~mask, -1)

    for _ in range(steps):
        members = membership(assign(), count).to(distances.dtype)
        sizes = members.sum(2, keepdim=True)
        shares, unused = members / sizes.clamp_min(1), sizes == 0
        # |x - mean|² is x's mean squared distance to the members, less half of theirs to each
        # other.
        to_members = shares @ distances
        to_centres = to_members - (to_members * shares).sum(2, keepdim=True) / 2
    return assign()


def kmeans(vectors: Tensor, mask: Tensor, counts: Tensor, steps: int = LLOYD_STEPS) -> Tensor:
    """Cluster each window's `[messages, dim]` vectors into at most its `counts` clusters."""
    distances = squared_distances(vectors)
    counts = counts.minimum(mask.sum(1)).clamp_min(1)
    return lloyd(distances, mask, choose_seeds(distances, mask, int(counts.max())), counts, steps)


def elbow(vectors: Tensor, mask: Tensor) -> Tensor:
    """`[windows]`: the K whose inertia is furthest below the line from 1 to n (Thorndike, 1953)."""
    distances, most = squared_distances(vectors), mask.shape[1]
    inertia = torch.stack(
        [
            _inertia(distances, labels, k)
            for k, labels in enumerate(_sweep(distances, mask, most), 1)
        ]
    )
    last = (mask.sum(1) - 1).clamp_min(1)
    along = (torch.arange(most).to(inertia)[:, None] / last).clamp_max(1)  # [most, windows]
    below = torch.lerp(inertia[0], inertia[-1], along) - inertia
    return (below - _TIE_BREAK * along).argmax(0) + 1


def silhouette(vectors: Tensor, mask: Tensor, most: int) -> Tensor:
    """`[windows]`: the K with the best silhouette (Rousseeuw, 1987), or 1 if none is positive."""
    distances = squared_distances(vectors)
    scores = [
        mean_silhouette(distances.sqrt(), labels, k) - _TIE_BREAK * k
        for k, labels in enumerate(_sweep(distances, mask, most), 1)
    ]
    return torch.stack(scores).argmax(0) + 1


def mean_silhouette(distances: Tensor, labels: Tensor, count: int) -> Tensor:
    """`[windows]`, from plain distances.

    A message alone in its cluster, or in the only cluster, scores 0.
    """
    members = membership(labels, count)
    sizes = members.sum(2, keepdim=True)
    totals = members.to(distances.dtype) @ distances  # [windows, count, messages]
    own_size = (sizes * members).sum(1)
    within = (totals * members).sum(1) / (own_size - 1).clamp_min(1)
    between = (totals / sizes).masked_fill(members | (sizes == 0), torch.inf).amin(1)
    scores = (between - within) / torch.maximum(between, within).clamp_min(1e-9)
    return torch.where((own_size > 1) & between.isfinite(), scores, 0).sum(1) / (labels >= 0).sum(
        1
    ).clamp_min(1)


def _sweep(distances: Tensor, mask: Tensor, most: int) -> list[Tensor]:
    seeds, sizes = choose_seeds(distances, mask, most), mask.sum(1)
    return [lloyd(distances, mask, seeds[:, :k], sizes.clamp(1, k)) for k in range(1, most + 1)]


def _inertia(distances: Tensor, labels: Tensor, count: int) -> Tensor:
    members = membership(labels, count).to(distances.dtype)
    return torch.sum((members @ distances * members).sum(2) / (2 * members.sum(2).clamp_min(1)), 1)
