"""The steps of variational EM (section 3), for which the paper gives no formulas.

Each step maximises, or climbs, a function that touches the bound at the present point and lies
below it elsewhere. So no step can lower the bound, none needs a line search or a stopping rule, and
each dialogue is on its own.
"""

from dataclasses import replace

import torch
from torch import Tensor

from unbraid.core.engine.lds.model import Dialogues, LDSSettings, Posterior, sum_rows

_CONJUGATE_STEPS = 2
# exp(x) <= 1 + x + _CURVE * x² / 2 for every x <= 1.
_CURVE = 1.44
# exp(-50) is nothing beside 1, and anything much smaller is subnormal, which a CPU is very slow at.
_FAR = 50.0


def start(dialogues: Dialogues, settings: LDSSettings) -> Posterior:
    """A posterior with no reply weights and even topics."""
    means = dialogues.count.new_zeros(*dialogues.mask.shape, settings.topics)
    weights = torch.zeros_like(dialogues.earlier)
    return Posterior(
        weights, weights + settings.weight_scale / 2, means, means + min(1.0, settings.noise**2)
    )


def assign(dialogues: Dialogues, posterior: Posterior, topics: Tensor) -> Tensor:
    """Φ ∝ exp(λ)β, times each entry's count: `[entries, topics]`."""
    shares = posterior.means.softmax(2).flatten(0, 1)
    joint = shares.index_select(0, dialogues.message) * topics.index_select(0, dialogues.term)
    return joint * (dialogues.count / joint.sum(1))[:, None]


def estimate_topics(counts: Tensor, settings: LDSSettings, owners: Tensor | None = None) -> Tensor:
    """The M-step: β from `[terms, topics]` expected counts.

    Terms with different `owners` have separate topics.
    """
    counts = counts + settings.smoothing
    if owners is None:
        return counts / counts.sum(0)
    return counts / sum_rows(counts, owners, int(owners.max()) + 1).index_select(0, owners)


def improve(
    dialogues: Dialogues, posterior: Posterior, assigned: Tensor, settings: LDSSettings
) -> Posterior:
    """One round of the E-step, given Φ from `assign`."""
    posterior = update_logits(dialogues, posterior, assigned, settings)
    posterior = update_spreads(dialogues, posterior, settings)
    return update_weights(dialogues, posterior, settings)


def update_logits(
    dialogues: Dialogues, posterior: Posterior, assigned: Tensor, settings: LDSSettings
) -> Posterior:
    """Move λ, then V.

    Both answer to the message's words, to its parents and to the later messages that cite it.
    """
    means, variances = posterior.means, posterior.variances
    identity = torch.eye(means.shape[1], dtype=means.dtype, device=means.device)
    innovation = identity - posterior.weights
    doubt = 2 * (posterior.spreads.square() * dialogues.earlier).sum(1)
    # Equation 7 summed over a dialogue is -½ λᵀ·precision·λ for each topic.
    precision = (innovation.mT @ innovation + torch.diag_embed(doubt)) / settings.noise**2

    expected = dialogues.lengths * (means + variances / 2).softmax(2)
    gradient = dialogues.by_message(assigned) - expected - precision @ means
    # A diagonal of absolute row sums dominates the precision, so that all messages can move at
    # once.
    means = means + (gradient / (_CURVE * expected + precision.abs().sum(2, keepdim=True))).clamp(
        -1, 1
    )

    expected = dialogues.lengths * (means + variances / 2).softmax(2)
    square = _CURVE / 2 * expected
    linear = precision.diagonal(dim1=1, dim2=2)[:, :, None] + expected - square * variances
    root = 2 / (linear + (linear.square() + 4 * square).sqrt())  # of square·V² + linear·V = 1
    return replace(posterior, means=means, variances=root.minimum(variances + 2))


def update_spreads(dialogues: Dialogues, posterior: Posterior, settings: LDSSettings) -> Posterior:
    """Move log γ by at most a half, on log γ - E|t| / b - γ² E|η_j|² / δ²."""
    spreads = posterior.spreads
    energy = (posterior.means.square() + posterior.variances).sum(2)[:, None, :] / settings.noise**2
    ratio = (posterior.weights.abs() / spreads).clamp_max(_FAR)
    linear, square = spreads / settings.weight_scale, spreads.square() * energy
    gradient = 1 - linear * (1 + ratio) * torch.exp(-ratio) - 2 * square
    # Within that half, the curvature of the two parts is at most 1.32 and 4 * _CURVE times their
    # size.
    step = (gradient / (1.32 * linear + 4 * _CURVE * square)).clamp(-0.5, 0.5)
    return replace(posterior, spreads=spreads * torch.exp(step * dialogues.earlier))


def update_weights(dialogues: Dialogues, posterior: Posterior, settings: LDSSettings) -> Posterior:
    """Move α.

    A parabola above E|t| (equation 6) makes each row a ridge regression, climbed by conjugate
    gradients.
    """
    weights, means, earlier = posterior.weights, posterior.means, dialogues.earlier
    ratio = (weights.abs() / posterior.spreads).clamp(1e-9, _FAR)
    slope = -torch.expm1(-ratio) / (ratio * posterior.spreads)
    ridge = (
        slope * (settings.noise**2 / settings.weight_scale) + posterior.variances.sum(2)[:, None, :]
    )
    scaling = earlier / (ridge + means.square().sum(2)[:, None, :])

    residual = (means - weights @ means) @ means.mT - ridge * weights
    direction, last_size = torch.zeros_like(weights), torch.ones_like(weights[:, :, :1])
    for _ in range(_CONJUGATE_STEPS):
        scaled = residual * scaling
        size = (residual * scaled).sum(2, keepdim=True)
        direction = torch.addcmul(scaled, direction, size / last_size)
        bent = torch.addcmul(direction @ means @ means.mT, ridge, direction)
        length = size / ((direction * bent).sum(2, keepdim=True) + 1e-20)
        weights, residual = (
            torch.addcmul(weights, direction, length),
            torch.addcmul(residual, bent, -length),
        )
        last_size = size + 1e-20
    return replace(posterior, weights=weights)


def first_assignment(dialogues: Dialogues, settings: LDSSettings) -> Tensor:
    """Where EM starts: topic k takes the words of the k-th stretch of each dialogue."""
    position = dialogues.mask.cumsum(1) - 0.5
    along = settings.topics * position / dialogues.mask.sum(1, keepdim=True).clamp_min(1)
    centres = torch.arange(settings.topics, device=along.device) + 0.5
    shares = torch.softmax(-(along[:, :, None] - centres).abs().clamp_max(_FAR), 2).flatten(0, 1)
    return shares.index_select(0, dialogues.message) * dialogues.count[:, None]
