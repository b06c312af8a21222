"""What the engine is asked and what it answers.

Free of torch, so that any process can hold these.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

Method = Literal["fused", "bicl", "lds"]
EncoderName = Literal["multilingual", "static", "minilm"]
Device = Literal["auto", "cpu", "cuda"]

# A message's ranking is a function of itself and at most this many spoken (not system) messages
# before it, and of nothing else: not of later messages, its position in the channel, how the
# channel was cut into spans, or what was cached.
CONTEXT_BEFORE = 512
# Its placement also depends on this many spoken messages after it, and is final once they are in.
CONTEXT_AFTER = 32


@dataclass(frozen=True, slots=True)
class Ranking:
    """The probability that a message opens a conversation, and its likeliest parents' in order.

    `clues` is what the linker passes on to the second look.
    """

    opens: float
    parents: tuple[tuple[str, float], ...]
    clues: Any = field(default=None, compare=False, repr=False)


@dataclass(slots=True)
class ChannelCache:
    """What the engine last worked out of a channel, so that one more message costs little.

    It holds for any span whose context has the same `encodings`. Any other span is worked out
    afresh, so a stale cache costs time and changes no result. `rankings` are the last messages'.
    """

    encodings: Sequence[bytes] = ()
    rankings: Sequence[Ranking] = ()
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


class Verdict(NamedTuple):
    """The last message of the conversation to join, or None to stand alone, and the probability."""

    last: str | None
    confidence: float


class Review(Protocol):
    """The second look at one ranked span, whose messages are placed in turn.

    A message is given by its position in the span. Only a placement whose confidence is under
    `sure` is looked at again.
    """

    sure: float

    def note(self, at: int, conversation: str) -> None:
        """Take in where a message was placed."""

    def last_read(self, at: int) -> int:
        """The last of the later messages that `judge` reads, or the message itself."""

    def judge(self, at: int) -> Verdict | None:
        """Choose for a message, given its replies, if there is any conversation to join."""
