"""The tokenizer and the static vector of each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from tokenizers import Tokenizer
from torch import Tensor

from unbraid.core.engine.folders import SHIPPED
from unbraid.core.engine.weights import fingerprint_of, read_weights, rows_as_bytes, write_weights

VOCABULARY_FILE = "vocabulary.safetensors"
MAX_TOKENS = 128
_MAX_CHARACTERS = 8 * MAX_TOKENS


@dataclass(frozen=True)
class Vocabulary:
    """`vectors` is `[tokens, dim]`, in falling order of variance. Row 0 is the padding, all zero.

    The sum of a text's token vectors points where all-MiniLM-L6-v2's embedding of it does, roughly.
    """

    tokenizer: Tokenizer
    vectors: Tensor

    @cached_property
    def fingerprint(self) -> str:
        """The same before and after saving."""
        return fingerprint_of("", [rows_as_bytes(self.vectors)[0]])

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> Self:
        tensors, _ = read_weights(folder / VOCABULARY_FILE)
        tokenizer = Tokenizer.from_str(tensors["tokenizer"].numpy().tobytes().decode())
        return cls(tokenizer, tensors["vectors"].float() * tensors["scales"])

    def save(self, folder: Path) -> None:
        """Write the vectors at one byte for each value, scaled token by token."""
        vectors, scales = rows_as_bytes(self.vectors)
        tensors = {
            "tokenizer": torch.frombuffer(
                bytearray(self.tokenizer.to_str().encode()), dtype=torch.uint8
            ),
            "vectors": vectors,
            "scales": scales,
        }
        write_weights(folder / VOCABULARY_FILE, tensors, {})

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """The first `MAX_TOKENS` token ids of each text, with no special tokens."""
        # Lone surrogates survive JSON, but the tokenizer refuses them.
        clipped = [text[:_MAX_CHARACTERS].encode(errors="ignore").decode() for text in texts]
        return [
            each.ids[:MAX_TOKENS]
            for each in self.tokenizer.encode_batch_fast(clipped, add_special_tokens=False)
        ]
