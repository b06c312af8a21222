"""A head on an encoder's vectors, trained with Bi-CL's utterance and session losses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.look.model import Weights, apply_head, unit
from unbraid.trainer.bicl.losses import prototype_loss, utterance_loss
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.fit import FitSettings, fit, seeded
from unbraid.trainer.run import Run

DIM = 128
_HIDDEN = 32
_WINDOW = LOOKBACK // 2
_TEMPERATURE = 0.1
_PROTOTYPE_WEIGHT = 0.4
_FIT = FitSettings(epochs=4, learning_rate=2e-3, schedule="cosine", weight_decay=1.0)


@dataclass(frozen=True)
class Utterances:
    """A chat's labelled messages."""

    vectors: Tensor  # [messages, dim]
    conversation: Tensor  # [messages]
    author: Tensor  # [messages]
    turns: Tensor  # [messages, 2], whether each is its conversation's first, and its last

    @classmethod
    def of(cls, chat: LabelledChat, vectors: Tensor) -> "Utterances":
        """`vectors` has every message's, labelled or not."""
        taught = chat.parents or chat.conversation
        known = [at for at, each in enumerate(chat.messages) if each.id in taught]
        messages = [chat.messages[at] for at in known]
        labels = [chat.conversation.get(each.id, each.id) for each in messages]
        _, firsts, conversation = np.unique(labels, return_index=True, return_inverse=True)
        _, author = np.unique([each.author for each in messages], return_inverse=True)
        _, lasts_from_end = np.unique(labels[::-1], return_index=True)
        turns = torch.zeros(len(messages), 2)
        turns[firsts, 0] = turns[-1 - lasts_from_end, 1] = 1
        own = vectors[known].float()
        return cls(own, torch.from_numpy(conversation), torch.from_numpy(author), turns)


class _Head(nn.Module):
    """It starts as the encoder's main axes, and weight decay pulls it back to them."""

    def __init__(self, vectors: Tensor, role_dim: int) -> None:
        super().__init__()
        dim = vectors.shape[1] - role_dim
        directions = unit(vectors[:, :dim])
        axes = torch.linalg.eigh(directions.T.cov()).eigenvectors.flip(1)
        self._start = F.pad(axes, (0, DIM - dim))
        self.change = nn.Parameter(torch.zeros(dim, DIM))
        self.hidden = nn.Parameter(torch.randn(dim + role_dim, _HIDDEN) / 16)
        self.hidden_bias = nn.Parameter(torch.zeros(_HIDDEN))
        self.turns = nn.Parameter(torch.randn(_HIDDEN, 2) / 16)

    def weights(self) -> Weights:
        return {
            "projection": self._start + self.change,
            "hidden": 8 * self.hidden,  # The inputs are about an eighth each.
            "hidden_bias": self.hidden_bias,
            "turns": self.turns,
        }


def train_head(
    chats: Sequence[Utterances], run: Run, role_dim: int = 0, settings: FitSettings = _FIT
) -> Weights:
    """Each step takes one window of one chat, centred as the look centres it."""
    with seeded(run.seed):
        head = _Head(torch.cat([chat.vectors for chat in chats]), role_dim)

    def windows(random: Generator) -> list[tuple[Utterances, slice]]:
        found = []
        for chat in chats:
            count = len(chat.author)
            shift = int(random.integers(_WINDOW // 2)) if count > 2 * _WINDOW else 0
            for start in range(shift, count, _WINDOW):
                if start == shift or count - start > _WINDOW // 4:
                    found.append((chat, slice(start, start + _WINDOW)))
        return [found[at] for at in random.permutation(len(found))]

    def loss(window: tuple[Utterances, slice]) -> Tensor:
        chat, own = window
        utterances, turns = apply_head(head.weights(), chat.vectors[own])
        vectors = unit(utterances - utterances.mean(0))[None]
        labels = torch.unique(chat.conversation[own], return_inverse=True)[1][None]
        together = labels[..., None] == labels[:, None]
        # One author's messages are alike in style, which says nothing of the subject.
        answers = together & (chat.author[own, None] != chat.author[own])
        total = utterance_loss(vectors, answers, ~together, _TEMPERATURE)
        total += _PROTOTYPE_WEIGHT * prototype_loss(vectors, labels, _TEMPERATURE)
        total += F.binary_cross_entropy_with_logits(turns, chat.turns[own], reduction="sum")
        return total / _WINDOW

    fit(
        head,
        replace(settings, seed=run.seed),
        batches=windows,
        loss=loss,
        title="Second look, head",
        quiet=run.quiet,
    )
    return {name: each.detach().numpy() for name, each in head.weights().items()}
