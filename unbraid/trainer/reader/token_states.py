"""What the encoder's fixed layers make of the training texts, worked out once."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from unbraid.core.engine.encoding.multilingual import Base
from unbraid.core.engine.encoding.transformer import Packing, padded_length
from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.message import Message
from unbraid.trainer.run import Run

Tokens = tuple[int, ...]


class TokenStates:
    """By a text's tokens: its states below the tuned layers, and the base's own last ones."""

    def __init__(self, base: Base, run: Run) -> None:
        self._base = base
        self._run = run
        self._untuned = base.untuned_top().to(base.device)
        self._states: dict[Tokens, Tensor] = {}  # each [padded tokens, WIDTH]
        self.pooled: dict[Tokens, Tensor] = {}  # each [2, WIDTH]: the mean, and the first token's

    def add(self, messages: Sequence[Message]) -> list[Tokens]:
        """Each message's tokens. New texts are kept with the checkpoints, as they are slow."""
        texts = self._base.tokenize([message.titled_text for message in messages])
        batches = list(self._base.batches(sorted(set(texts) - self._states.keys())))
        if batches:
            tensors = self._load_or_work_out(batches)
            new = [text for batch in batches for text in batch]
            sizes = [padded_length(len(text)) for text in new]
            self._states.update(zip(new, torch.split(tensors["states"], sizes), strict=True))
            self.pooled.update(zip(new, tensors["pooled"], strict=True))
        return texts

    def packed(self, texts: Sequence[Tokens]) -> tuple[Tensor, Packing]:
        """As `Base.states` gives them."""
        states = torch.cat([self._states[text] for text in texts]).to(self._base.device)
        return states, Packing.of([len(text) for text in texts], self._base.device)

    @torch.no_grad()
    def _load_or_work_out(self, batches: list[list[Tokens]]) -> dict[str, Tensor]:
        path: Path | None = None
        if self._run.checkpoints:
            name = fingerprint_of(f"{batches} {self._base.fingerprint}")
            path = self._run.checkpoints / "states" / f"{name}.safetensors"
            if path.is_file():
                return read_weights(path)[0]
        states, pooled = [], []
        for batch in batches:
            own, packing = self._base.states(batch)
            with self._run.reduced_precision():
                pooled.append(torch.stack(self._untuned.pooled(own, packing), 1).cpu())
            states.append(own.cpu())
        tensors = {"states": torch.cat(states), "pooled": torch.cat(pooled)}
        if path:
            write_weights(path, tensors, {})
        return tensors
