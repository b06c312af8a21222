"""The bare engine: the least work that keeps conversations current, in memory."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.grouping import place
from unbraid.core.engine.ranking import CONTEXT_BEFORE, ChannelCache, Span
from unbraid.core.message import Message, Placement


class Bare:
    def __init__(self, engine: Engine):
        self._engine = engine
        self.messages: dict[Hashable, list[Message]] = defaultdict(list)
        self.placements: dict[Hashable, dict[str, Placement]] = defaultdict(dict)
        self._encodings: dict[Hashable, list[bytes]] = defaultdict(list)
        self._conversations: dict[Hashable, dict[str, str]] = defaultdict(dict)
        self._caches: dict[Hashable, ChannelCache] = defaultdict(ChannelCache)

    def take(self, wave: Mapping[Hashable, Sequence[Message]]) -> None:
        """Encode a wave in one call, rank it in another, and place them."""
        encoded = iter(self._engine.encode([message for new in wave.values() for message in new]))
        spans = []
        for channel, new in wave.items():
            messages = self.messages[channel]
            messages += new
            self._encodings[channel] += [next(encoded) for _ in new]
            ids = [each.id for each in messages[-len(new) - CONTEXT_BEFORE :]]
            encodings = self._encodings[channel][-len(ids) :]
            spans.append(Span(ids, encodings, len(ids) - len(new), len(ids), self._caches[channel]))
        for (channel, new), rankings in zip(wave.items(), self._engine.rank(spans), strict=True):
            for message, ranking in zip(new, rankings, strict=True):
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
