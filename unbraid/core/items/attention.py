"""The reader's network, which reads the encoder's vectors of a message and those around it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.encoding.multilingual import ROLE_DIM
from unbraid.core.engine.weights import read_weights, write_weights
from unbraid.core.errors import UnbraidError
from unbraid.core.items.features.surroundings import Surroundings
from unbraid.core.items.forest import Columns, stack
from unbraid.core.items.model import VERDICTS

FILE_NAME = "reader-multilingual.safetensors"
# Here `is_item` is whether the focus is the earliest of its item's openings.
OUTPUTS = ("opens", *VERDICTS)
ABSENT_LOGIT = -30.0
_HEADS = 4


@dataclass(frozen=True)
class NetworkSettings:
    """Features are stored by name, so that a network keeps working when the reader gains more."""

    message_features: tuple[str, ...]
    slot_features: tuple[str, ...]
    relations: tuple[str, ...]
    width: int = 96
    layers: int = 3


@dataclass(frozen=True)
class Rows:
    """Some surroundings as tensors."""

    positions: Tensor  # [rows, slots], into the messages, or -1
    is_parsed: Tensor  # [rows, slots]
    features: Tensor  # [rows, slots, slot features]
    relations: Tensor  # [rows, slots, slots, relations]

    @classmethod
    def of(cls, around: Surroundings, settings: NetworkSettings) -> Self:
        features = [around.features[name] for name in settings.slot_features]
        relations = [around.relations[name] for name in settings.relations]
        return cls(
            torch.from_numpy(around.positions.copy()),
            torch.from_numpy(around.is_parsed),
            torch.from_numpy(np.stack(features, -1, dtype=np.float32)),
            torch.from_numpy(np.stack(relations, -1)).float(),
        )

    def compact(self) -> tuple[Self, Tensor]:
        """The rows, pointing into a table of just their messages, and those messages' positions."""
        used, places = torch.unique(self.positions.clamp_min(0), return_inverse=True)
        return replace(self, positions=places.masked_fill(self.positions < 0, -1)), used


def message_table(own: Columns, settings: NetworkSettings) -> Tensor:
    """`[messages, message features]`, with counts on a scale near that of flags."""
    return torch.from_numpy(np.log1p(stack(own, settings.message_features).clip(0)))


class _Block(nn.Module):
    """Attention that the relations bias, and that also reports which relations it followed."""

    def __init__(self, width: int, relations: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = nn.Linear(width, 3 * width)
        self.bias = nn.Linear(relations, _HEADS, bias=False)
        self.attended = nn.Linear(width + _HEADS * relations, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, hidden: Tensor, relations: Tensor, padding: Tensor) -> Tensor:
        by_head = self.attention(self.norm(hidden)).unflatten(2, (3, _HEADS, -1))
        query, key, value = by_head.permute(2, 0, 3, 1, 4)  # each [rows, heads, slots, dim]
        bias = self.bias(relations).permute(0, 3, 1, 2) + padding
        weights = torch.add(bias, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(3)
        heard = (weights @ value).transpose(1, 2).flatten(2)
        followed = (weights.transpose(1, 2) @ relations).flatten(2)
        hidden = hidden + self.attended(torch.cat([heard, followed], 2))
        result: Tensor = hidden + self.feed(hidden)
        return result


class Network(nn.Module):
    """Judges each row's focus, and each of its slots as the answer to it."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        width = settings.width
        # One more relation is the similarity of two messages' meanings.
        relations = len(settings.relations) + 1
        self.role = nn.Linear(ROLE_DIM, width)
        self.own = nn.Linear(len(settings.message_features), width, bias=False)
        self.slot = nn.Linear(len(settings.slot_features) + 1, width, bias=False)
        self.blocks = nn.ModuleList(_Block(width, relations) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        self.answer = nn.Linear(width, 1)
        self.outputs = nn.Sequential(
            nn.Linear(2 * width + 1, width), nn.ReLU(), nn.Linear(width, len(OUTPUTS))
        )

    def forward(
        self, rows: Rows, meaning: Tensor, role: Tensor, own: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Log-odds: `[rows, OUTPUTS]`, and `[rows, slots]` of being the answer.

        The other three are tables of the messages, `[messages, dim]`. Meanings have length 1.
        """
        positions, is_present = rows.positions.clamp_min(0), rows.positions >= 0
        meanings = F.embedding(positions, meaning)
        similarity = 2 * meanings @ meanings.mT
        relations = torch.cat([rows.relations, similarity[..., None]], 3)
        hidden = self.slot(torch.cat([rows.features, similarity[:, 0, :, None]], 2))
        hidden = hidden + F.embedding(positions, self.role(role))
        hidden = hidden + F.embedding(positions, self.own(own)) * rows.is_parsed[..., None]
        padding = torch.where(is_present, 0, -1e4)[:, None, None]
        for block in self.blocks:
            hidden = block(hidden, relations, padding)
        hidden = self.norm(hidden)

        is_later = rows.positions > rows.positions[:, :1]
        answers = self.answer(hidden)[..., 0].float().masked_fill(~is_later, ABSENT_LOGIT)
        likeliest = (answers.softmax(1)[..., None] * hidden).sum(1)
        likeliest = likeliest * is_later.any(1, keepdim=True)
        best = answers.amax(1, keepdim=True).sigmoid()
        return self.outputs(torch.cat([hidden[:, 0], likeliest, best], 1)).float(), answers

    def save(self, folder: Path) -> None:
        write_weights(folder / FILE_NAME, self.state_dict(), asdict(self.settings))

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, stored = read_weights(path)
        try:
            for name in ("message_features", "slot_features", "relations"):
                stored[name] = tuple(stored[name])
            network = cls(NetworkSettings(**stored))
            network.load_state_dict(tensors)
        except (KeyError, TypeError, RuntimeError) as error:
            raise UnbraidError(
                f"{path}: not a reader's weights. Copy or train it again."
            ) from error
        return network.eval()
