"""How alike words are, by the static vectors of their tokens.

It needs neither torch nor a worker. The vectors know English. In other languages, words are alike
as far as they are spelt alike.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from unbraid.core.engine.folders import SHIPPED
from unbraid.core.search.meaning import Vector, unit

# Words that have nothing to do with each other have about this cosine.
_UNRELATED = 0.1


def likeness(words: Sequence[str], texts: Sequence[Sequence[str]]) -> Vector:
    """From 0 to 1, how like each word is to the likest in each text: `[texts, words]`."""
    distinct = list(dict.fromkeys(word for text in texts for word in text))
    row_of = {word: row for row, word in enumerate(distinct)}
    cosines = _vectors_of(distinct) @ _vectors_of(words).T  # [distinct, words]
    best = np.zeros((len(texts), len(words)), np.float32)
    for number, text in enumerate(texts):
        best[number] = cosines[[row_of[word] for word in text]].max(axis=0, initial=_UNRELATED)
    return (best - _UNRELATED) / (1 - _UNRELATED)


def _vectors_of(words: Sequence[str]) -> Vector:
    tokenizer, values, scales = _vocabulary()
    vectors = np.zeros((len(words), values.shape[1]), np.float32)
    for row, encoding in enumerate(tokenizer.encode_batch_fast(words, add_special_tokens=False)):
        tokens = encoding.ids
        vectors[row] = scales[tokens] @ values[tokens]
    return unit(vectors)


@cache
def _vocabulary() -> tuple[Tokenizer, NDArray[np.int8], Vector]:
    """The file of the engine's `Vocabulary`, left at one byte a value."""
    tensors = load_file(SHIPPED / "vocabulary.safetensors")
    tokenizer = Tokenizer.from_str(tensors["tokenizer"].tobytes().decode())
    return tokenizer, tensors["vectors"], tensors["scales"].ravel()
