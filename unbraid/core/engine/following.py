"""One channel, placed as its messages come. A file and a `Stream` both go through this."""

from collections import deque
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import Protocol

from unbraid.core.engine.grouping import Placed, place_span
from unbraid.core.engine.ranking import (
    CONTEXT_AFTER,
    CONTEXT_BEFORE,
    ChannelCache,
    Ranking,
    Review,
    Span,
)
from unbraid.core.message import Message, Placement


class Ranker(Protocol):
    """What placing needs of the engine. Naming it keeps torch out of those who do not place."""

    def encode(self, messages: Sequence[Message]) -> list[bytes]: ...

    def rank(self, spans: Sequence[Span]) -> list[list[Ranking]]: ...

    def review(
        self, span: Span, rankings: Sequence[Ranking], conversation_of: Mapping[str, str]
    ) -> Review | None: ...


class Follower:
    """Keeps `conversation_of` up to date. Its owner may drop all but the last thousand ids."""

    def __init__(self, engine: Ranker, conversation_of: MutableMapping[str, str]) -> None:
        self._engine, self._conversation_of = engine, conversation_of
        self._spoken: deque[str] = deque(maxlen=CONTEXT_BEFORE + CONTEXT_AFTER)
        self._cache = ChannelCache()
        self._open: list[Placed] = []  # Those that later messages may still move.

    def extend(self, messages: Sequence[Message]) -> list[Placement]:
        """The placements that changed, oldest first, and then those of these messages."""
        spoken = [each for each in messages if not each.system]
        ids = [*self._spoken, *(each.id for each in spoken)]
        encodings = [*self._cache.encodings, *self._engine.encode(spoken)]
        start = max(0, len(self._spoken) - CONTEXT_AFTER)
        # The engine gets a copy, so that a failure halfway leaves the channel as it was.
        span = Span(
            ids, encodings[len(encodings) - len(ids) :], start, len(ids), replace(self._cache)
        )
        (rankings,) = self._engine.rank([span])
        review = self._engine.review(span, rankings, self._conversation_of)

        earlier = self._open
        placed = place_span(
            span, messages, rankings, review, self._conversation_of, earlier=earlier
        )
        self._spoken.extend(each.id for each in spoken)
        self._cache, self._open = span.cache, _still_open(placed)
        pairs = zip(earlier, placed, strict=False)
        changed = [new.placement for old, new in pairs if new.placement != old.placement]
        return [*changed, *(each.placement for each in placed[len(earlier) :])]


def _still_open(placed: Sequence[Placed]) -> list[Placed]:
    """The last spoken messages, and the notices among them that go where another message goes."""
    found, spoken = [], 0
    for each in reversed(placed):
        if spoken == CONTEXT_AFTER:
            break
        message = each.message
        spoken += not message.system
        if not message.system or message.thread or message.reply_to:
            found.append(each)
    return found[::-1]
