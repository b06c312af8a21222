"""The look's weights: for each encoder, a Bi-CL head and a network that scores the choices.

They are so small that numpy on the host is quicker than torch on any device. Training calls the
same functions on torch's tensors.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import torch

from unbraid.core.engine.ranking import EncoderName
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
    turns = (hidden + head["hidden_bias"]).clip(0) @ head["turns"]
    return unit(meanings @ head["projection"]), turns


def score_choices(scorer: Weights, choices: Array, piece: Array, pools: Array) -> Array:
    """What to add to the linker's log-probability of each choice: `[..., choices]`.

    Args:
        scorer: The network's weights.
        choices: `[..., choices, features]`.
        piece: `[..., 1, features]`.
        pools: `[..., pools, choices]`, the weights by which each choice hears of its rivals.
    """
    shared = piece @ scorer["piece"] + scorer["bias"]
    hidden = (choices @ scorer["choice"] + shared).clip(0)
    rivals = (pools @ hidden).reshape(*hidden.shape[:-2], 1, -1) @ scorer["rivals"]
    return (hidden @ scorer["hidden"] + rivals + scorer["hidden_bias"]).clip(0) @ scorer["score"]


class Judge(NamedTuple):
    """The look's weights for one encoder's vectors."""

    head: Weights
    scorer: Weights


@dataclass(frozen=True)
class Look:
    """A trained second look.

    Attributes:
        judges: By the name of the encoder whose vectors each reads. `static` serves any encoder
            that has none of its own.
        vocabulary: The fingerprint of the token vectors that `static` was trained on.
        tuned: That of the encoder that `multilingual` was trained on, if any.
        opening_odds: Multiplies the trained odds of standing alone.
    """

    judges: Mapping[str, Judge]
    vocabulary: str
    tuned: str = ""
    opening_odds: float = 1.0

    def suited_to(self, vocabulary: str, tuned: str) -> Self | None:
        """The judges that were trained on the vectors with these fingerprints, if any can serve.

        `tuned` is empty where that encoder is not in use.
        """
        judges = dict(self.judges)
        if tuned and tuned != self.tuned:
            judges.pop("multilingual", None)
        if vocabulary != self.vocabulary:
            judges = {name: judges[name] for name in judges if tuned and name == "multilingual"}
        can_serve = "static" in judges or (tuned and "multilingual" in judges)
        return replace(self, judges=judges) if can_serve else None

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(str(self.opening_odds), self._tensors().values())

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, settings = read_weights(path)
        parts: defaultdict[str, dict[str, Array]] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, _, name = key.rpartition(".")
            parts[part][name] = tensor.numpy().copy()
        judges = {}
        for encoder in get_args(EncoderName):
            if parts[f"{encoder}.head"] and parts[f"{encoder}.scorer"]:
                judges[encoder] = Judge(parts[f"{encoder}.head"], parts[f"{encoder}.scorer"])
        if not judges:
            raise UnbraidError(f"{path}: not a second look's weights. Copy or train it again.")
        return cls(judges, **settings)

    def save(self, path: Path) -> None:
        settings = {name: each for name, each in vars(self).items() if name != "judges"}
        write_weights(path, self._tensors(), settings)

    def _tensors(self) -> dict[str, torch.Tensor]:
        tensors = {}
        for encoder, judge in self.judges.items():
            for part, weights in judge._asdict().items():
                for name, values in weights.items():
                    tensors[f"{encoder}.{part}.{name}"] = torch.from_numpy(values)
        return dict(sorted(tensors.items()))
