"""From spans to a table, by way of what is cached of each channel."""

from collections.abc import Sequence

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.linker.passes import Passes
from unbraid.core.engine.ranking import CONTEXT_BEFORE, Span
from unbraid.core.engine.table import Run, Table


def first_unknown(span: Span) -> tuple[Run | None, int]:
    """What is cached of a span's context, and the position of the first message after that.

    The cache holds if it ends inside the context, and the context is the same up to there.
    """
    first, cached = max(0, span.start - CONTEXT_BEFORE), span.cache.encodings
    for stop in range(span.start, first, -1) if cached else ():
        if span.encodings[stop - 1] == cached[-1]:
            # In a context that is not full, the channel begins. So must the cache.
            comparable = cached if span.start < CONTEXT_BEFORE else cached[first - stop :]
            if comparable == list(span.encodings[first:stop]):
                return span.cache.table, stop
            break
    return None, first


def prepare(encoder: Encoder, spans: Sequence[Span]) -> Passes:
    """Work out all that the spans' caches lack, up to each one's `stop`."""
    cached, sizes, encodings = [], [], list[bytes]()
    for span in spans:
        run, first = first_unknown(span)
        cached.append(run)
        sizes.append(span.stop - first)
        encodings += span.encodings[first : span.stop]
    table = Table(cached, encoder.decode(encodings), sizes)
    return Passes(encoder.bicl, table, sizes, [span.stop - span.start for span in spans])


def remember(spans: Sequence[Span], table: Table) -> None:
    """Bring the spans' caches up to date, once their first pass is done."""
    for span, run in zip(spans, table.to_cache(), strict=True):
        span.cache.encodings = list(span.encodings[max(0, span.stop - CONTEXT_BEFORE) : span.stop])
        span.cache.table = run
