"""What the engine is asked and what it answers.

Free of torch, so that any process can hold these.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from unbraid.core.message import Message

Method = Literal["fused", "bicl", "lds"]
EncoderName = Literal["static", "minilm"]
Device = Literal["auto", "cpu", "cuda"]

# A message's ranking is a function of at most this many spoken (not system) messages on either
# side, and of nothing else: not of its position in the channel, nor of how the channel was cut into
# spans.
CONTEXT_BEFORE = 512
CONTEXT_AFTER = 40


@dataclass(frozen=True, slots=True)
class Span:
    """A run of one channel's spoken messages, oldest first. `messages[start:stop]` are ranked.

    The rest is context: `CONTEXT_BEFORE` and `CONTEXT_AFTER` messages, or all that the channel has
    on that side. `encodings` holds what `Engine.encode` gave for each message.
    """

    messages: Sequence[Message]
    encodings: Sequence[bytes]
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class Ranking:
    """The probability that a message opens a conversation, and its likeliest parents' in order."""

    opens: float
    parents: tuple[tuple[str, float], ...]
