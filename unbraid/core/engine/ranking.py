"""What the engine is asked and what it answers.

Free of torch, so that any process can hold these.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Method = Literal["fused", "bicl", "lds"]
EncoderName = Literal["multilingual", "static", "minilm"]
Device = Literal["auto", "cpu", "cuda"]

# A message's ranking is a function of itself and at most this many spoken (not system) messages
# before it, and of nothing else: not of later messages, its position in the channel, how the
# channel was cut into spans, or what was cached.
CONTEXT_BEFORE = 512


@dataclass(slots=True)
class ChannelCache:
    """What the engine last worked out of a channel, so that one more message costs little.

    It holds for any span whose context has the same `encodings`. Any other span is worked out
    afresh, so a stale cache costs time and changes no result.
    """

    encodings: Sequence[bytes] = ()
    table: Any = None


@dataclass(frozen=True, slots=True)
class Span:
    """A run of one channel's spoken messages, oldest first, to rank from `start` to `stop`.

    Before them come `CONTEXT_BEFORE` messages, or all that the channel has. `encodings` holds what
    `Engine.encode` gave for each message. Ranking brings `cache` up to `stop`.
    """

    ids: Sequence[str]
    encodings: Sequence[bytes]
    start: int
    stop: int
    cache: ChannelCache = field(default_factory=ChannelCache)


@dataclass(frozen=True, slots=True)
class Ranking:
    """The probability that a message opens a conversation, and its likeliest parents' in order."""

    opens: float
    parents: tuple[tuple[str, float], ...]
