"""LDS as the engine runs it: a few rounds of EM on each window, whose topics are then dropped."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.lds.model import Dialogues, LDSSettings, Posterior, sum_rows
from unbraid.core.engine.lds.updates import (
    assign,
    estimate_topics,
    first_assignment,
    improve,
    start,
)

WINDOW_SETTINGS = LDSSettings()
WINDOW_ROUNDS = 3


@dataclass(frozen=True)
class Structure:
    """Both are `[windows, messages, messages]`, and zero at padding.

    Attributes:
        weights: α, message i's weight on an earlier message j. Zero unless j is before i.
        topic_similarity: The cosine of the two messages' topic logits λ.
    """

    weights: Tensor
    topic_similarity: Tensor


@torch.no_grad()
def infer_windows(
    terms: Tensor,
    mask: Tensor,
    settings: LDSSettings = WINDOW_SETTINGS,
    rounds: int = WINDOW_ROUNDS,
) -> Structure:
    """Fit each window on its own.

    Args:
        terms: `[windows, messages, terms]`: positive ids below 2³¹, and 0 for padding.
        mask: `[windows, messages]`, true for a message and false for the padding after them.
        settings: The model's constants.
        rounds: How many rounds of EM to run.
    """
    posterior = _fit(terms, mask, settings, rounds)
    directions = F.normalize(posterior.means, dim=2, eps=1e-3)
    return Structure(posterior.weights, directions @ directions.mT)


def _fit(terms: Tensor, mask: Tensor, settings: LDSSettings, rounds: int) -> Posterior:
    window, position, slot = ((terms > 0) & mask[:, :, None]).nonzero(as_tuple=True)
    keys, term = torch.unique(window << 32 | terms[window, position, slot], return_inverse=True)
    dialogues = Dialogues(
        mask, window * mask.shape[1] + position, term, torch.ones(len(term), device=mask.device)
    )

    posterior, assigned = start(dialogues, settings), first_assignment(dialogues, settings)
    for _ in range(rounds if len(term) else 0):
        topics = estimate_topics(sum_rows(assigned, term, len(keys)), settings, owners=keys >> 32)
        assigned = assign(dialogues, posterior, topics)
        posterior = improve(dialogues, posterior, assigned, settings)
    return posterior
