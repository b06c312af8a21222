"""From a worker's turns to their outcomes. All of it runs off the event loop."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Protocol

from unbraid.bot.contract.query import Query
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.rankings import Outcome, RankingJob
from unbraid.core.engine.grouping import place
from unbraid.core.engine.ranking import Ranking, Span
from unbraid.core.items import deserves_reply_link
from unbraid.core.message import Message

LINK_FRESHNESS = timedelta(minutes=5)


class Ranker(Protocol):
    """What the service needs of the engine. Naming it here keeps torch out of processes that do not infer."""

    @property
    def fingerprint(self) -> str: ...

    def encode(self, messages: Sequence[Message]) -> list[bytes]: ...

    def rank(self, spans: Sequence[Span]) -> list[list[Ranking]]: ...


def infer(engine: Ranker, turns: Sequence[RankingJob]) -> list[Outcome]:
    """Encode what is new in all the turns at once, rank them in one pass, and place their messages."""
    readable = [_readable(turn) for turn in turns]
    missing = [[at for at, encoding in enumerate(turn.encodings) if not encoding] for turn in turns]
    new = [
        messages[at]
        for messages, positions in zip(readable, missing, strict=True)
        for at in positions
    ]
    encoded = iter(engine.encode(new) if new else ())

    spans = []
    for turn, messages in zip(turns, readable, strict=True):
        spans.append(
            Span(
                messages, [each or next(encoded) for each in turn.encodings], turn.start, turn.stop
            )
        )
    to_rank = [span for span in spans if span.start < span.stop]
    ranked = iter(engine.rank(to_rank) if to_rank else ())
    return [
        replace(
            placed(turn, next(ranked) if turn.start < turn.stop else []),
            encodings={turn.messages[at].id: span.encodings[at] for at in positions},
        )
        for turn, span, positions in zip(turns, spans, missing, strict=True)
    ]


def _readable(turn: RankingJob) -> Sequence[Message]:
    """A message that was set aside keeps its place, and the engine sees nothing else of it."""
    if not turn.aside:
        return turn.messages
    return [
        Message(each.id, each.time, "", "") if each.id in turn.aside else each
        for each in turn.messages
    ]


def placed(turn: RankingJob, rankings: Sequence[Ranking] | None) -> Outcome:
    """Place a turn's messages. Without rankings, only native replies and corrections join them."""
    conversation_of = dict(turn.distant)
    for at in range(turn.start):
        if stored := turn.placements[at]:
            conversation_of[turn.messages[at].id] = stored.partition(" ")[0]
    placements = []
    for at, message in enumerate(turn.messages[turn.start : turn.stop]):
        ranking = rankings[at] if rankings and message.id not in turn.aside else None
        placements.append(
            place(message, ranking, conversation_of, pinned=turn.pins.get(message.id))
        )
        conversation_of[message.id] = placements[-1].conversation
    return Outcome(placements, {})


def try_alone(engine: Ranker, message: Message) -> Outcome:
    """Put one message through the engine with no context, to see whether it raises."""
    (encoding,) = engine.encode([message])
    ((ranking,),) = engine.rank([Span([message], [encoding], 0, 1)])
    return Outcome([place(message, ranking, {})], {message.id: encoding})


def reply_link(turn: RankingJob, outcome: Outcome, present: datetime) -> Post | None:
    """The link to post for the latest live message that deserves one."""
    if not turn.fresh:
        return None
    channel, position = (
        turn.lease.channel,
        {message.id: at for at, message in enumerate(turn.messages)},
    )
    for placement in reversed(outcome.placements):
        if (
            placement.id not in turn.fresh
            or placement.parent is None
            or placement.parent not in position
        ):
            continue
        here, there = position[placement.id], position[placement.parent]
        message, parent = turn.messages[here], turn.messages[there]
        if present - message.time < LINK_FRESHNESS and deserves_reply_link(
            message, placement, parent, here - there
        ):
            query = Query("link", message=message.id, parent=parent.id)
            return Post(post_key(channel, "link", message.id), query, channel.id, present)
    return None
