"""From ranking jobs to their results. All of it runs off the event loop."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from unbraid.bot.store.rankings import RankingJob, RankingResult
from unbraid.bot.store.records import conversation_in
from unbraid.core.engine import following
from unbraid.core.engine.grouping import place, place_span
from unbraid.core.engine.ranking import ChannelCache, Ranking, Span
from unbraid.core.message import Message, Placement
from unbraid.core.search.meaning import MeaningEncoder

if TYPE_CHECKING:
    from unbraid.core.engine.encoding.multilingual import Multilingual


class Ranker(following.Ranker, Protocol):
    """What the service needs of the engine. Naming it keeps torch out of the other processes."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def fallback(self) -> str | None: ...

    @property
    def multilingual(self) -> "Multilingual | None": ...

    def untangle(self, messages: Sequence[Message]) -> list[Placement]: ...

    @property
    def encoder(self) -> MeaningEncoder: ...


def rank_jobs(
    engine: Ranker, jobs: Sequence[RankingJob], caches: Sequence[ChannelCache]
) -> list[RankingResult]:
    """Encode what is new in all the jobs at once, rank them in one pass, and place the messages."""
    new_encodings = _encode_new(engine, jobs)
    spans = list(map(_span, jobs, new_encodings, caches))
    results = []
    ranked = zip(jobs, spans, engine.rank(spans), new_encodings, strict=True)
    for job, span, rankings, encodings in ranked:
        results.append(RankingResult(_place_job(engine, job, span, rankings), encodings))
    return results


def _encode_new(engine: Ranker, jobs: Sequence[RankingJob]) -> list[dict[str, bytes]]:
    """For each job, the encodings that it lacks, by message id."""
    job_numbers, messages = [], []
    for number, job in enumerate(jobs):
        for message in job.unencoded:
            job_numbers.append(number)
            messages.append(_blank(message) if message.id in job.aside else message)
    encodings = engine.encode(messages) if messages else []
    by_job: list[dict[str, bytes]] = [{} for _ in jobs]
    for number, message, encoding in zip(job_numbers, messages, encodings, strict=True):
        by_job[number][message.id] = encoding
    return by_job


def _span(job: RankingJob, new_encodings: Mapping[str, bytes], cache: ChannelCache) -> Span:
    pairs = zip(job.ids, job.encodings, strict=True)
    encodings = [stored or new_encodings[message_id] for message_id, stored in pairs]
    return Span(job.ids, encodings, job.reopened, len(job.ids), cache)


def _blank(message: Message) -> Message:
    """A message that was set aside keeps its place, and the engine sees nothing else of it."""
    return Message(message.id, message.time, "", "")


def _place_job(
    engine: Ranker, job: RankingJob, span: Span, rankings: Sequence[Ranking]
) -> list[Placement]:
    conversation_of = _conversations_before(job, span.start)
    review = engine.review(span, rankings, conversation_of)
    messages = job.messages_from(span.start)
    placed = place_span(
        span, messages, rankings, review, conversation_of, pins=job.pins, unread=job.aside
    )
    return [each.placement for each in placed]


def _conversations_before(job: RankingJob, position: int) -> dict[str, str]:
    conversation_of = dict(job.distant)
    for message_id, stored in zip(job.ids[:position], job.placements, strict=False):
        if stored:
            conversation_of[message_id] = conversation_in(stored)
    return conversation_of


def place_without_engine(job: RankingJob) -> RankingResult:
    """Join a job's stale messages by native replies and corrections alone."""
    conversation_of, placements = _conversations_before(job, job.start), []
    for message in job.messages_from(job.start):
        placements.append(place(message, None, conversation_of, pinned=job.pins.get(message.id)))
        conversation_of[message.id] = placements[-1].conversation
    return RankingResult(placements, {}, failed=True)


def rank_alone(engine: Ranker, message: Message) -> RankingResult:
    """Put one message through the engine with no context, to see whether it raises."""
    (encoding,) = engine.encode([message])
    ((ranking,),) = engine.rank([Span([message.id], [encoding], 0, 1)])
    return RankingResult([place(message, ranking, {})], {message.id: encoding})
