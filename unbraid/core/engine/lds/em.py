"""LDS as its paper runs it: variational EM to convergence, with topics that dialogues share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from unbraid.core.engine.lds.bound import bound
from unbraid.core.engine.lds.model import Dialogues, LDSSettings, Posterior, sum_rows
from unbraid.core.engine.lds.updates import (
    assign,
    estimate_topics,
    first_assignment,
    improve,
    start,
)

TOLERANCE = 1e-5
MAX_ROUNDS = 1000


@dataclass(frozen=True)
class Fit:
    """The result of EM.

    Attributes:
        topics: β, `[terms, topics]`.
        posteriors: One for each batch of dialogues.
        bounds: The bound on all of them after each round, with the log prior that smoothing puts on
            the topics.
    """

    topics: Tensor
    posteriors: tuple[Posterior, ...]
    bounds: tuple[float, ...]


def dialogue(
    messages: Sequence[Sequence[str]], terms: Mapping[str, int], device: str = "cpu"
) -> Dialogues:
    """A batch of one dialogue, from each message's words.

    Words that `terms` does not number are left out.
    """
    counts = Counter(
        (at, terms[word]) for at, words in enumerate(messages) for word in words if word in terms
    )
    message, term = (
        torch.tensor(list(counts), dtype=torch.int64, device=device).view(-1, 2).T.contiguous()
    )
    mask = torch.ones(1, len(messages), dtype=torch.bool, device=device)
    return Dialogues(
        mask, message, term, torch.tensor(list(counts.values()), dtype=torch.float32, device=device)
    )


@torch.no_grad()
def fit(
    batches: Sequence[Dialogues],
    terms: int,
    settings: LDSSettings,
    *,
    topics: Tensor | None = None,
    learn_topics: bool = True,
    tolerance: float = TOLERANCE,
    max_rounds: int = MAX_ROUNDS,
) -> Fit:
    """Run EM until a round changes the bound by less than `tolerance` of itself (section 4.1).

    Args:
        batches: The corpus. Dialogues of very different lengths are cheaper in separate batches.
        terms: How many terms there are.
        settings: The model's constants.
        topics: The β to start from. By default each topic starts from one stretch of the dialogues.
        learn_topics: If false, β stays as it starts and only the E-step runs.
        tolerance: When to stop.
        max_rounds: When to stop regardless.
    """
    term = torch.cat([each.term for each in batches])

    def maximise(assigned: Sequence[Tensor]) -> Tensor:
        return estimate_topics(sum_rows(torch.cat(list(assigned)), term, terms), settings)

    if topics is None:
        topics = maximise([first_assignment(each, settings) for each in batches])
    posteriors = [start(each, settings) for each in batches]
    bounds: list[float] = []
    while len(bounds) < max_rounds and not _settled(bounds, tolerance):
        assigned = [assign(*each, topics) for each in zip(batches, posteriors, strict=True)]
        posteriors = [
            improve(*each, settings) for each in zip(batches, posteriors, assigned, strict=True)
        ]
        prior = 0.0
        if learn_topics:
            topics = maximise(assigned)
            prior = settings.smoothing * float(topics.log().sum(dtype=torch.float64))
        parts = (bound(*each, topics, settings) for each in zip(batches, posteriors, strict=True))
        bounds.append(prior + sum(float(each.sum()) for each in parts))
    return Fit(topics, tuple(posteriors), tuple(bounds))


def _settled(bounds: Sequence[float], tolerance: float) -> bool:
    return len(bounds) > 1 and abs(bounds[-1] - bounds[-2]) <= tolerance * abs(bounds[-2])
