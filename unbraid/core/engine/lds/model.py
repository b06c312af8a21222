"""The values of LDS (section 2).

Message m draws a weight t on each earlier message from Laplace(0, b), its topic logits η from
N(tᵀη_<m, δ²I) (equation 1), and each word from a topic drawn from softmax(η). Topics are
`[terms, topics]` tensors: the paper's β.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor


@dataclass(frozen=True)
class LDSSettings:
    """The model's constants.

    Attributes:
        topics: K.
        weight_scale: b, the scale of the Laplace prior on reply weights.
        noise: δ, how far a message's topics stray from those that it answers.
        smoothing: A count added to every term of every topic.
    """

    topics: int = 15
    weight_scale: float = 0.1
    noise: float = 2.0
    smoothing: float = 0.01


@dataclass(frozen=True)
class Dialogues:
    """A batch of dialogues as sparse bags of words, with one entry for each term of each message.

    Attributes:
        mask: `[dialogues, messages]`, true for a message and false for the padding after them.
        message: `[entries]`, positions in the flattened mask.
        term: `[entries]`, rows of the topics.
        count: `[entries]`, how often the message has the term. Its dtype is that of all the
            arithmetic.
    """

    mask: Tensor
    message: Tensor
    term: Tensor
    count: Tensor

    @cached_property
    def lengths(self) -> Tensor:
        """N, `[dialogues, messages, 1]`."""
        return self.by_message(self.count[:, None])

    @cached_property
    def earlier(self) -> Tensor:
        """`[dialogues, messages, messages]`: 1 where message m has a weight on j, else 0."""
        return (self.mask[:, :, None] & self.mask[:, None, :]).tril(-1).to(self.count.dtype)

    def by_message(self, values: Tensor) -> Tensor:
        """Sum `[entries, dim]` into `[dialogues, messages, dim]`."""
        return sum_rows(values, self.message, self.mask.numel()).view(
            *self.mask.shape, values.shape[1]
        )


@dataclass(frozen=True)
class Posterior:
    """The variational distribution q (equation 5), without Φ: `assign` gives the best one.

    Attributes:
        weights: α, `[dialogues, messages, messages]`: the centre of each Laplace q(t), zero unless
            j is before m.
        spreads: γ, the same shape: their scales.
        means: λ, `[dialogues, messages, topics]`: the mean of each Gaussian q(η).
        variances: V, the same shape: their diagonals.
    """

    weights: Tensor
    spreads: Tensor
    means: Tensor
    variances: Tensor


def sum_rows(values: Tensor, rows: Tensor, size: int) -> Tensor:
    """Add each of `[entries, dim]` to its row of `[size, dim]`."""
    return torch.scatter_add(
        values.new_zeros(size, values.shape[1]), 0, rows[:, None].expand_as(values), values
    )
