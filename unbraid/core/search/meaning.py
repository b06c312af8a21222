"""How near messages are to a query in meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

# A sketch has a bit for each value of a multilingual vector: whether it is at least 0.
SKETCHED_ENCODER = "multilingual"
SKETCH_BYTES = 24
# So many zero vectors are added to a mean, or that of a few messages would leave nothing of them.
_CENTRE_PRIOR = 20

Vector = NDArray[np.float32]

_SIGNS_OF_BYTE = 2.0 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) - 1


class MeaningEncoder(Protocol):
    """What a search needs of the engine's encoder."""

    @property
    def name(self) -> str: ...

    @property
    def meaning_start(self) -> int: ...

    def vectors_in(self, encodings: Sequence[bytes]) -> NDArray[np.int8]: ...

    def vectors_of(self, texts: Sequence[str]) -> NDArray[np.float32]: ...


@dataclass(frozen=True, slots=True)
class Comparison:
    """A query's vector, and messages' by their channel and id. All have length 1, or 0."""

    asked: Vector
    vectors: Mapping[tuple[str, str], Vector]

    @classmethod
    def of(cls, asked: Vector, vectors: Mapping[tuple[str, str], Vector]) -> Self:
        """From vectors of any length."""
        return cls(unit(asked), dict(zip(vectors, unit(_stack(vectors, asked)), strict=True)))

    def centred(self) -> Self:
        """Without what the messages have in common, which tells none of them from the others."""
        rows = _stack(self.vectors, self.asked)
        centre = rows.sum(axis=0) / (len(rows) + _CENTRE_PRIOR)
        return self.of(self.asked - centre, dict(zip(self.vectors, rows - centre, strict=True)))

    def cosine(self, channel: str, ids: Sequence[str]) -> float | None:
        """That of the query with some messages together, or None if none has a vector."""
        known = [self.vectors[channel, each] for each in ids if (channel, each) in self.vectors]
        return float(unit(np.sum(known, axis=0)) @ self.asked) if known else None


def _stack(vectors: Mapping[tuple[str, str], Vector], like: Vector) -> Vector:
    return np.array(list(vectors.values()), np.float32).reshape(-1, len(like))


def query_vector(encoder: MeaningEncoder, text: str) -> Vector:
    """A query's meaning, less what it shares with an empty text.

    A word that the encoder cannot make out would otherwise be near to every short message.
    """
    asked, empty = unit(encoder.vectors_of([text, ""]))
    vector: Vector = asked - (asked @ empty) * empty
    return vector


def unit(vectors: Vector) -> Vector:
    """Vectors at length 1, or 0."""
    scaled: Vector = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled


def sketch_nearness(sketches: NDArray[np.uint8], asked: Vector) -> NDArray[np.float64]:
    """The product of a vector with each of some `[sketches, SKETCH_BYTES]`, taken as signs."""
    products = asked.reshape(SKETCH_BYTES, 8) @ _SIGNS_OF_BYTE.T  # [SKETCH_BYTES, 256]
    nearness = np.zeros(len(sketches))
    for place, product_of_byte in enumerate(products):
        nearness += product_of_byte[sketches[:, place]]
    return nearness
