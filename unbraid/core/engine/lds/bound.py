"""The lower bound on a dialogue's log likelihood: equations 4 to 7, with their slips mended."""

import math

import torch
from torch import Tensor

from unbraid.core.engine.lds.model import Dialogues, LDSSettings, Posterior


def weight_prior(dialogues: Dialogues, posterior: Posterior, settings: LDSSettings) -> Tensor:
    """E[log p(t | b)], equation 6, where E|t| = |α| + γ exp(-|α| / γ) for either sign of α."""
    size, spreads = posterior.weights.abs(), posterior.spreads
    expected = size + spreads * torch.exp(-(size / spreads).clamp_max(50))
    return _total(
        dialogues.earlier
        * (-math.log(2 * settings.weight_scale) - expected / settings.weight_scale)
    )


def logit_prior(dialogues: Dialogues, posterior: Posterior, settings: LDSSettings) -> Tensor:
    """E[log p(η | t)], equation 7, with the earlier η as uncertain as q says they are."""
    weights, means, variances = posterior.weights, posterior.means, posterior.variances
    second_moments = means.square() + variances
    doubt = 2 * posterior.spreads.square() * dialogues.earlier
    squared_error = (means - weights @ means).square() + variances + weights.square() @ variances
    squared_error = squared_error + doubt @ second_moments
    densities = -(squared_error / settings.noise**2 + math.log(2 * math.pi * settings.noise**2)) / 2
    return _total(densities * dialogues.mask[:, :, None])


def word_likelihood(dialogues: Dialogues, posterior: Posterior, topics: Tensor) -> Tensor:
    """E[log p(z | η) + log p(w | z)] + H(q(z)) at the best Φ.

    It uses Blei and Lafferty's bound on E[log Σ exp η].
    """
    shares = posterior.means.softmax(2).flatten(0, 1)
    likelihood = (
        shares.index_select(0, dialogues.message) * topics.index_select(0, dialogues.term)
    ).sum(1)
    slack = (posterior.means + posterior.variances / 2).logsumexp(
        2, True
    ) - posterior.means.logsumexp(2, True)
    return _total(
        dialogues.by_message((dialogues.count * likelihood.log())[:, None])
        - dialogues.lengths * slack
    )


def entropy(dialogues: Dialogues, posterior: Posterior) -> Tensor:
    """H(q(t)) + H(q(η))."""
    laplace = dialogues.earlier * (1 + torch.log(2 * posterior.spreads))
    gaussian = (
        dialogues.mask[:, :, None] * torch.log(2 * math.pi * math.e * posterior.variances) / 2
    )
    return _total(laplace) + _total(gaussian)


def bound(
    dialogues: Dialogues, posterior: Posterior, topics: Tensor, settings: LDSSettings
) -> Tensor:
    """Equation 4, `[dialogues]` in float64. The entropy is added."""
    return (
        weight_prior(dialogues, posterior, settings)
        + logit_prior(dialogues, posterior, settings)
        + word_likelihood(dialogues, posterior, topics)
        + entropy(dialogues, posterior)
    )


def _total(values: Tensor) -> Tensor:
    return values.sum((1, 2), dtype=torch.float64)
