"""The bare engine: the least work that keeps conversations current, in memory."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.grouping import place
from unbraid.core.engine.ranking import CONTEXT_AFTER, Span
from unbraid.core.message import Message, Placement


class Bare:
    def __init__(self, engine: Engine):
        self._engine = engine
        self.messages: dict[Hashable, list[Message]] = defaultdict(list)
        self.placements: dict[Hashable, dict[str, Placement]] = defaultdict(dict)
        self._encodings: dict[Hashable, list[bytes]] = defaultdict(list)
        self._conversations: dict[Hashable, dict[str, str]] = defaultdict(dict)

    def take(self, wave: Mapping[Hashable, Sequence[Message]]) -> None:
        """Encode a wave in one call, rank the stale messages in another, and place them."""
        encoded = iter(self._engine.encode([message for new in wave.values() for message in new]))
        spans = []
        for channel, new in wave.items():
            messages = self.messages[channel]
            messages += new
            self._encodings[channel] += [next(encoded) for _ in new]
            start = max(0, len(messages) - len(new) - CONTEXT_AFTER)
            spans.append(Span(messages, self._encodings[channel], start, len(messages)))
        for channel, span, rankings in zip(wave, spans, self._engine.rank(spans), strict=True):
            for message, ranking in zip(span.messages[span.start :], rankings, strict=True):
                placed = self.placements[channel][message.id] = place(
                    message, ranking, self._conversations[channel]
                )
                self._conversations[channel][message.id] = placed.conversation


def cpu_seconds_of(work: Callable[[], object]) -> float:
    """Without collections, which would charge the engine for walking the stand-in's objects."""
    gc.disable()
    try:
        start = time.process_time()
        work()
        return time.process_time() - start
    finally:
        gc.enable()
