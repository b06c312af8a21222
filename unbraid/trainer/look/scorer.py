"""Training the network that scores a piece's choices."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from numpy.random import Generator
from torch import Tensor, nn

from unbraid.core.engine.linker.network import IMPOSSIBLE
from unbraid.core.engine.look.model import Weights, score_choices
from unbraid.trainer.fit import FitSettings, fit, seeded
from unbraid.trainer.look.examples import Examples
from unbraid.trainer.run import Run

_WIDTH = 64
_BATCH = 256
_SAMPLE = 5000
_FIT = FitSettings(epochs=4, learning_rate=3e-3, schedule="cosine", weight_decay=1.0)


class _Standardising(nn.Linear):
    """A layer that learns as if its inputs had a mean of zero and a deviation of one."""

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__(sample.shape[-1], outputs)
        deviation, self._mean = torch.std_mean(sample.flatten(0, -2), 0, correction=0)
        self._deviation = deviation + 0.05

    def folded(self) -> tuple[Tensor, Tensor]:
        """The `[inputs, outputs]` matrix and the bias, for the inputs as they are."""
        matrix = self.weight.T / self._deviation[:, None]
        return matrix, self.bias - self._mean @ matrix


class _Scorer(nn.Module):
    def __init__(self, examples: Examples, width: int) -> None:
        super().__init__()
        some = slice(None, None, 1 + len(examples.prior) // _SAMPLE)
        is_choice = examples.prior[some] > IMPOSSIBLE
        self.choice = _Standardising(examples.choices[some][is_choice], width)
        self.piece = _Standardising(examples.piece[some], width)
        self.rivals = nn.Linear(examples.pools.shape[1] * width, width, bias=False)
        self.hidden = nn.Linear(width, width)
        self.score = nn.Parameter(torch.zeros(width))

    def weights(self) -> Weights:
        (choice, choice_bias), (piece, piece_bias) = self.choice.folded(), self.piece.folded()
        return {
            "choice": choice,
            "piece": piece,
            "bias": choice_bias + piece_bias,
            "rivals": self.rivals.weight.T,
            "hidden": self.hidden.weight.T,
            "hidden_bias": self.hidden.bias,
            "score": self.score,
        }


def train_scorer(
    examples: Examples, run: Run, settings: FitSettings = _FIT, width: int = _WIDTH
) -> Weights:
    """The loss is -log P(a right choice)."""
    with seeded(run.seed):
        scorer = _Scorer(examples, width)

    def batches(random: Generator) -> Sequence[Tensor]:
        return torch.split(torch.from_numpy(random.permutation(len(examples.prior))), _BATCH)

    def loss(rows: Tensor) -> Tensor:
        prior, choices, piece, pools, right = (
            each.index_select(0, rows) for each in vars(examples).values()
        )
        logits: Tensor = prior + score_choices(scorer.weights(), choices, piece, pools)
        return -logits.log_softmax(1).masked_fill(~right, IMPOSSIBLE).logsumexp(1).mean()

    fit(
        scorer,
        replace(settings, seed=run.seed),
        batches=batches,
        loss=loss,
        title="Second look",
        quiet=run.quiet,
    )
    return {name: each.detach().contiguous().numpy() for name, each in scorer.weights().items()}
