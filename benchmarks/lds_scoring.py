"""What a fitted LDS predicts: parents (section 4.1), words to come (4.2), and topics' keywords."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.lds.model import Dialogues, Posterior

Reading = Literal["weight", "row cosine"]


def parent_scores(weights: Tensor, reading: Reading) -> Tensor:
    """How well each message j would do as m's parent, from α: both `[..., messages, messages]`.

    Section 4.1 can be read two ways: by α itself, or by the cosine of the two messages' rows of α.
    A row has nothing past its own message, so the first message's cosine with every other is zero.
    """
    if reading == "weight":
        return weights
    rows = F.normalize(weights, dim=-1)
    return rows @ rows.mT


def mix(scores: Tensor, tfidf: Tensor, share: float) -> Tensor:
    """The paper's λ·model + (1 - λ)·TF-IDF, with each message's scores scaled to at most 1."""
    return share * F.normalize(scores.tril(-1), torch.inf, -1) + (1 - share) * F.normalize(
        tfidf.tril(-1), torch.inf, -1
    )


def rank_parents(scores: Tensor, count: int) -> Tensor:
    """`[..., messages, count]` earlier positions, or -1 when they run out.

    The best come first, and the nearest among equals.
    """
    size = scores.shape[-1]
    earlier = torch.ones(size, size, dtype=torch.bool, device=scores.device).tril(-1)
    ordered = (
        scores.masked_fill(~earlier, -torch.inf).flip(-1).sort(dim=-1, descending=True, stable=True)
    )
    return (size - 1 - ordered.indices).masked_fill(ordered.values == -torch.inf, -1)[..., :count]


def forecast(seen: Dialogues, posterior: Posterior) -> Tensor:
    """`[dialogues, topics]`: the topic shares of a message that is yet to come.

    The Laplace prior is symmetric, so it says nothing of which topics come next. The coming message
    is instead taken to carry on one of those seen, any of them alike.
    """
    return (posterior.means.softmax(2) * seen.mask[:, :, None]).sum(1) / seen.mask.sum(
        1, keepdim=True
    )


def log_likelihood(unseen: Dialogues, shares: Tensor, topics: Tensor) -> float:
    """Of all the unseen words, given each dialogue's `[dialogues, topics]` shares.

    Perplexity is exp(-this / words).
    """
    owner = unseen.message // unseen.mask.shape[1]
    return float(unseen.count @ (shares[owner] * topics[unseen.term]).sum(1).log())


def keywords(topics: Tensor, terms: Sequence[str], count: int = 8) -> list[list[str]]:
    """Each topic's likeliest terms, less the common ones (Blei and Lafferty's term score)."""
    scores = topics * (topics.log() - topics.log().mean(1, keepdim=True))
    return [
        [terms[at] for at in best]
        for best in scores.T.topk(min(count, len(terms))).indices.tolist()
    ]
