"""The look's weights: a Bi-CL head for each encoder, and a network that scores the choices.

They are so small that numpy on the host is quicker than torch on any device. Training calls the
same functions on torch's tensors.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch

from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.errors import UnbraidError

FILE_NAME = "look.safetensors"
Array = Any  # numpy's or torch's
Weights = Mapping[str, Array]


def unit(vectors: Array) -> Array:
    """Each of `[..., dim]` at length one, or zero."""
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-6) ** 0.5


def apply_head(head: Weights, vectors: Array) -> tuple[Array, Array]:
    """Each message's utterance vector, and the logits that it opens and ends a conversation.

    `vectors` is `[messages, dim]`: a meaning, and then any role.
    """
    meaning_dim = len(head["projection"])
    meanings, roles = unit(vectors[:, :meaning_dim]), unit(vectors[:, meaning_dim:])
    hidden = meanings @ head["hidden"][:meaning_dim] + roles @ head["hidden"][meaning_dim:]
    return unit(meanings @ head["projection"]), (hidden + head["hidden_bias"]).clip(0) @ head[
        "turns"
    ]


def score_choices(scorer: Weights, choices: Array, piece: Array, pools: Array) -> Array:
    """What to add to the linker's log-probability of each choice: `[..., choices]`.

    Args:
        scorer: The network's weights.
        choices: `[..., choices, features]`. The features of a second head come last, if any.
        piece: `[..., 1, features]`, likewise.
        pools: `[..., pools, choices]`, the weights by which each choice hears of its rivals.
    """
    shared = piece @ scorer["piece"][: piece.shape[-1]] + scorer["bias"]
    hidden = (choices @ scorer["choice"][: choices.shape[-1]] + shared).clip(0)
    rivals = (pools @ hidden).reshape(*hidden.shape[:-2], 1, -1) @ scorer["rivals"]
    return (hidden @ scorer["hidden"] + rivals + scorer["hidden_bias"]).clip(0) @ scorer["score"]


@dataclass(frozen=True)
class Look:
    """A trained second look.

    Attributes:
        heads: By the name of the encoder whose vectors each reads. `static` is always there.
        scorer: The network.
        vocabulary: The fingerprint of the token vectors that the `static` head was trained on.
        opening_odds: Multiplies the trained odds of standing alone.
    """

    heads: Mapping[str, Weights]
    scorer: Weights
    vocabulary: str
    opening_odds: float = 1.0

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(str(self.opening_odds), self._tensors().values())

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, settings = read_weights(path)
        parts: dict[str, dict[str, Array]] = {}
        for key, tensor in tensors.items():
            part, _, name = key.partition(".")
            parts.setdefault(part, {})[name] = tensor.numpy().copy()
        if not {"scorer", "static"} <= parts.keys():
            raise UnbraidError(f"{path}: not a second look's weights. Copy or train it again.")
        scorer = parts.pop("scorer")
        return cls(parts, scorer, **settings)

    def save(self, path: Path) -> None:
        settings = {"vocabulary": self.vocabulary, "opening_odds": self.opening_odds}
        write_weights(path, self._tensors(), settings)

    def _tensors(self) -> dict[str, torch.Tensor]:
        tensors = {}
        for part, weights in sorted({**self.heads, "scorer": self.scorer}.items()):
            for name in sorted(weights):
                tensors[f"{part}.{name}"] = torch.from_numpy(weights[name])
        return tensors
