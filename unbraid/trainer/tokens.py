"""Token vectors tuned with Bi-CL's losses, so that a conversation's messages lie close together."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.encoding.encoder import bodies
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.weights import fingerprint_of
from unbraid.trainer.bicl.corpus import labelled_part
from unbraid.trainer.bicl.losses import prototype_loss, utterance_loss
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.fit import FitSettings, fit
from unbraid.trainer.run import Run

_TEMPERATURE = 0.1
_PROTOTYPE_WEIGHT = 0.4
_CHANGE_SCALE = 0.3
_FIT = FitSettings(epochs=2, learning_rate=4e-3, schedule="cosine", weight_decay=0.3)


class _Tuned(nn.Module):
    """The starting vectors, each reweighted and moved. Weight decay pulls them back."""

    def __init__(self, start: Tensor) -> None:
        super().__init__()
        self._start = start
        self.log_weight = nn.Parameter(torch.zeros_like(start[:, :1]))
        self.change = nn.Parameter(torch.zeros_like(start))

    def forward(self, tokens: Tensor) -> Tensor:
        start = self._start[tokens]
        change = _CHANGE_SCALE * start.norm(dim=1, keepdim=True) * self.change[tokens]
        return torch.mul(start + change, self.log_weight[tokens].exp())


def tune_tokens(vocabulary: Vocabulary, chats: Sequence[LabelledChat], run: Run) -> Vocabulary:
    """Train on windows as long as the linker looks back, centred as the linker centres them."""
    parts = [labelled_part(chat.spoken()) for chat in chats]
    tokens = [vocabulary.tokenize(bodies(part.messages)) for part in parts]
    model = _Tuned(vocabulary.vectors)

    def windows(random: Generator) -> list[tuple[int, slice]]:
        found = [
            (at, slice(max(0, start), start + LOOKBACK))
            for at, part in enumerate(parts)
            for start in range(-int(random.integers(LOOKBACK // 2)), len(part.messages), LOOKBACK)
            if len(part.messages) - max(0, start) > 1
        ]
        return [found[at] for at in random.permutation(len(found))]

    def loss(window: tuple[int, slice]) -> Tensor:
        at, own = window
        messages, texts = parts[at].messages[own], tokens[at][own]
        flat = torch.tensor([token for text in texts for token in text], dtype=torch.int64)
        used, places = torch.unique(flat, return_inverse=True)
        offsets = torch.tensor([0, *map(len, texts[:-1])]).cumsum(0)
        meanings = F.normalize(F.embedding_bag(places, model(used), offsets, mode="sum"))
        vectors = F.normalize(meanings - meanings.mean(0))[None]
        labels = _numbered([parts[at].conversation[each.id] for each in messages])
        authors = _numbered([each.author for each in messages])
        together = labels[..., None] == labels[:, None]
        # One author's messages are alike in style, which says nothing of the subject.
        answers = together & (authors[..., None] != authors[:, None])
        total = utterance_loss(vectors, answers, ~together, _TEMPERATURE)
        total += _PROTOTYPE_WEIGHT * prototype_loss(vectors, labels, _TEMPERATURE)
        return total / LOOKBACK

    fit(
        model,
        _FIT,
        batches=windows,
        loss=loss,
        checkpoint=run.checkpoints / "tokens.safetensors" if run.checkpoints else None,
        identity=fingerprint_of(repr(chats), [vocabulary.vectors]),
        title="Token vectors",
        quiet=run.quiet,
    )
    with torch.no_grad():
        return Vocabulary(vocabulary.tokenizer, model(torch.arange(len(vocabulary.vectors))))


def _numbered(names: Sequence[str]) -> Tensor:
    """`[1, names]`, the same number from 0 on for the same name."""
    return torch.from_numpy(np.unique(names, return_inverse=True)[1])[None]
