"""The bare engine: the least work that keeps conversations current, in memory."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.grouping import Placed, place_span
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, ChannelCache, Span
from unbraid.core.message import Message, Placement


class Bare:
    def __init__(self, engine: Engine):
        self._engine = engine
        self.messages: dict[Hashable, list[Message]] = defaultdict(list)
        self.placements: dict[Hashable, dict[str, Placement]] = defaultdict(dict)
        self._encodings: dict[Hashable, list[bytes]] = defaultdict(list)
        self._conversations: dict[Hashable, dict[str, str]] = defaultdict(dict)
        self._open: dict[Hashable, list[Placed]] = defaultdict(list)
        self._caches: dict[Hashable, ChannelCache] = defaultdict(ChannelCache)

    def take(self, wave: Mapping[Hashable, Sequence[Message]]) -> None:
        """Encode a wave in one call, rank it in another, and place them."""
        encoded = iter(self._engine.encode([message for new in wave.values() for message in new]))
        spans = []
        for channel, new in wave.items():
            messages = self.messages[channel]
            messages += new
            self._encodings[channel] += [next(encoded) for _ in new]
            ranked = len(self._open[channel]) + len(new)
            ids = [each.id for each in messages[-ranked - CONTEXT_BEFORE :]]
            encodings = self._encodings[channel][-len(ids) :]
            spans.append(Span(ids, encodings, len(ids) - ranked, len(ids), self._caches[channel]))
        for channel, span, rankings in zip(wave, spans, self._engine.rank(spans), strict=True):
            known = self._conversations[channel]
            review = self._engine.review(span, rankings, known)
            placed = place_span(
                span, wave[channel], rankings, review, known, earlier=self._open[channel]
            )
            self._open[channel] = placed[-CONTEXT_AFTER:]
            self.placements[channel].update((each.message.id, each.placement) for each in placed)


def cpu_seconds_of(work: Callable[[], object]) -> float:
    """Without collections, which would charge the engine for walking the stand-in's objects."""
    gc.disable()
    try:
        start = time.process_time()
        work()
        return time.process_time() - start
    finally:
        gc.enable()
