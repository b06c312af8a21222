"""From spans to a table, by way of what is cached of each channel."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.linker.passes import Passes
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, Ranking, Span
from unbraid.core.engine.table import Run, Table

# A span begins with the messages that the last one left open, and that one may have read as many
# again beyond its end.
_KEPT_RANKINGS = 2 * CONTEXT_AFTER


def known_rankings(span: Span) -> Sequence[Ranking]:
    """The rankings of as many of a span's first messages as its cache holds."""
    rankings = span.cache.rankings
    stop = _cached_until(span, span.start, min(span.stop, span.start + len(rankings)))
    return rankings[span.start - stop :] if stop else ()


def first_unknown(span: Span) -> tuple[Run | None, int]:
    """What is cached of a span's context, and the position of the first message after that."""
    first = max(0, span.start - CONTEXT_BEFORE)
    stop = _cached_until(span, first, span.start)
    return (span.cache.table, stop) if stop else (None, first)


def _cached_until(span: Span, after: int, latest: int) -> int | None:
    """Where the cache ends, if that is between these and the span is the same up to there."""
    first, cached = max(0, span.start - CONTEXT_BEFORE), span.cache.encodings
    for stop in range(latest, after, -1) if cached else ():
        if span.encodings[stop - 1] == cached[-1]:
            # In a context that is not full, the channel begins. So must the cache.
            comparable = cached if span.start < CONTEXT_BEFORE else cached[first - stop :]
            return stop if comparable == list(span.encodings[first:stop]) else None
    return None


def prepare(encoder: Encoder, spans: Sequence[Span]) -> Passes:
    """Work out all that the spans' caches lack, up to each one's `stop`."""
    cached, sizes, encodings = [], [], list[bytes]()
    for span in spans:
        run, first = first_unknown(span)
        cached.append(run)
        sizes.append(span.stop - first)
        encodings += span.encodings[first : span.stop]
    table = Table(cached, encoder.decode(encodings), sizes)
    return Passes(table, sizes, [span.stop - span.start for span in spans])


def remember(spans: Sequence[Span], table: Table, rankings: Sequence[list[Ranking]]) -> None:
    """Bring the spans' caches up to date, once they are ranked."""
    for span, run, ranked in zip(spans, table.to_cache(), rankings, strict=True):
        cache, latest = span.cache, list(map(_on_its_own, ranked[-_KEPT_RANKINGS:]))
        first = max(0, span.start - CONTEXT_BEFORE)
        before = list(span.encodings[first : span.start])
        if first_unknown(span)[1] == span.start and before:
            before, latest = list(cache.encodings), [*cache.rankings, *latest]
        encodings = [*before, *span.encodings[span.start : span.stop]]
        cache.encodings = encodings[-CONTEXT_BEFORE - _KEPT_RANKINGS :]
        cache.rankings, cache.table = latest[-_KEPT_RANKINGS:], run


def _on_its_own(ranking: Ranking) -> Ranking:
    return replace(ranking, clues=ranking.clues.copy()) if ranking.clues else ranking
