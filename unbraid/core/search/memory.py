"""A search over chats that are held in memory."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unbraid.core.errors import UnbraidError
from unbraid.core.items import Excerpt, Item
from unbraid.core.items.desk import replies_to
from unbraid.core.items.excerpts import LIMIT
from unbraid.core.message import Message, Placement
from unbraid.core.search.follow_ups import FollowUp, follow_up
from unbraid.core.search.meaning import (
    SKETCHED_ENCODER,
    Comparison,
    MeaningEncoder,
    Vector,
    query_vector,
    unit,
)
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.ranking import Group, Match, gather, messages_by_channel, rank
from unbraid.core.search.retrieval import (
    NEAREST,
    POSTING,
    RANKED,
    Candidate,
    Lookup,
    Numbers,
    numbers_in,
    posting,
    retrieve,
)
from unbraid.core.search.terms import fold, index_terms, status_term

# A channel's messages, oldest first, their placements, and its items.
Searched = tuple[Sequence[Message], Sequence[Placement], Sequence[Item]]

# An item has several messages that match, so a long list of hits needs this many for each.
_MESSAGES_OF_A_HIT = 10


class Meanings(Protocol):
    """What a search needs of the engine."""

    @property
    def encoder(self) -> MeaningEncoder: ...

    def encode(self, messages: Sequence[Message]) -> list[bytes]: ...


@dataclass(frozen=True, slots=True)
class Hit:
    """One result of a search.

    Attributes:
        channel: The name of its channel.
        message: The id of the message that matches best.
        item: The item that holds that message, if any does.
        score: Higher is better. It compares the hits of one search, and nothing else.
        answer: The item's outcome or, where the hit is a later question in it, the reply to that.
        repeated: Whether it stands for other messages of its author that say much the same.
    """

    channel: str
    message: str
    item: Item | None
    score: float
    answer: Excerpt | None = None
    repeated: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    """A group with its item, the later question that it is about, and its number of replies."""

    group: Group
    item: Item | None
    follow_up: FollowUp | None
    replies: int

    @property
    def answer(self) -> Excerpt | None:
        if self.follow_up:
            return self.follow_up.quote_answer(LIMIT)
        return self.item.outcome if self.item else None


class _ChannelIndex:
    """A message's number is its position."""

    def __init__(self, chat: Searched, engine: Meanings) -> None:
        messages, placements, items = chat
        self.messages = [message for message in messages if not message.system]
        self.by_id = {message.id: message for message in self.messages}
        self.parents = {placement.id: placement.parent for placement in placements}
        self.item_of = {item.outcome.message: item for item in items if item.outcome}
        for item in items:
            self.item_of.update(dict.fromkeys(item.messages, item))
        self._engine = engine
        self._vectors: dict[str, Vector] = {}
        self._postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        for number, message in enumerate(self.messages):
            terms, word_count = index_terms(message)
            if message.id in self.item_of:
                terms.append(status_term(self.item_of[message.id].status))
            entry = posting(number, message, word_count)
            for term in terms:
                self._postings[term] += entry
        self._described = self._describe(items if engine.encoder.name == SKETCHED_ENCODER else ())

    def _describe(self, items: Iterable[Item]) -> tuple[Numbers, Vector]:
        """The numbers and the vectors of the messages that open or settle the items."""
        quoted = {part.message for item in items for part in (item.opening, item.outcome) if part}
        numbers = [at for at, message in enumerate(self.messages) if message.id in quoted]
        vectors = self.vectors([self.messages[number].id for number in numbers])
        return np.array(numbers, np.int64), unit(np.array(list(vectors.values()), np.float32))

    def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        """Only the messages that a search can reach are encoded, each once."""
        if new := [each for each in dict.fromkeys(ids) if each not in self._vectors]:
            encodings = self._engine.encode([self.by_id[each] for each in new])
            found = self._engine.encoder.vectors_in(encodings).astype(np.float32)
            self._vectors.update(zip(new, found, strict=True))
        return {each: self._vectors[each] for each in ids}

    def look_up(self, query: SearchQuery, asked: Vector | None) -> Lookup:
        period = self._period(_time(query, "since"), _time(query, "before"))
        postings = {}
        for term in self._postings.keys() & query.terms:
            run = np.frombuffer(bytes(self._postings[term]), POSTING)
            postings[term] = run[_is_in(numbers_in(run), period)].tobytes()
        numbers, vectors = self._described
        if asked is None or not len(numbers):
            return Lookup(len(period), postings, latest=() if query.terms else period)
        inside = _is_in(numbers, period)
        nearness = (vectors @ asked)[inside].astype(np.float64)
        return Lookup(len(period), postings, described=numbers[inside], nearness=nearness)

    def result(self, group: Group) -> Result:
        message = group.best.message
        if not (item := self.item_of.get(message.id)):
            return Result(group, None, None, 0)
        messages = [self.by_id[each] for each in item.messages if each in self.by_id]
        later = follow_up(message, item, messages, self.parents)
        return Result(group, item, later, len(replies_to(item, messages)))

    def _period(self, since: datetime | None, before: datetime | None) -> range:
        def first_from(time: datetime) -> int:
            return bisect_left(self.messages, time, key=lambda message: message.time)

        stop = first_from(before) if before else len(self.messages)
        return range(first_from(since) if since else 0, stop)


class MemorySearch:
    """`channels` has each one's messages, placements and items by its name."""

    def __init__(self, channels: Mapping[str, Searched], engine: Meanings) -> None:
        self._indexes = {name: _ChannelIndex(chat, engine) for name, chat in channels.items()}
        self._encoder = engine.encoder

    def find(self, query: str, limit: int = 10) -> list[Hit]:
        """The best hits first.

        A query may have "exact phrases", and the filters `in:channel`, `from:name`, `is:solved`,
        `is:answered`, `is:open`, `since:2024-03-25` and `before:2024-04-01`. Filters alone list
        what passes them, the newest first.
        """
        hits = []
        for result in self.results(SearchQuery.parse(query), limit):
            group = result.group
            found = (group.channel, group.best.message.id, result.item, round(group.score, 4))
            hits.append(Hit(*found, result.answer, group.is_repeated))
        return hits

    def results(self, query: SearchQuery, limit: int) -> list[Result]:
        """The best of what a query finds, each with all that is shown of it."""
        return [self._indexes[group.channel].result(group) for group in self.groups(query, limit)]

    def groups(self, query: SearchQuery, limit: int = 10) -> list[Group]:
        """The best of what a query finds, in order."""
        if query.is_empty:
            return []
        asked = query_vector(self._encoder, query.text) if query.words else None
        groups = gather(query, self._matches(query, asked, max(RANKED, _MESSAGES_OF_A_HIT * limit)))
        comparison = None if asked is None else Comparison.of(asked, self._vectors_of(groups))
        return rank(query, groups, comparison)[: max(0, limit)]

    def _matches(self, query: SearchQuery, asked: Vector | None, limit: int) -> list[Match]:
        """Each channel gives its newest, as numbers do not compare from one to another."""
        indexes = self._chosen(query.filters.get("in", []))
        lookups = {name: index.look_up(query, asked) for name, index in indexes.items()}
        together = [lookups] if query.words else [{name: each} for name, each in lookups.items()]
        matches: list[Match] = []
        for some in together:
            everything = sum(lookup.size for lookup in some.values())
            candidates = retrieve(query, some, everything if query.phrases else limit)
            passing = (match for match in map(self._match, candidates) if match.passes(query))
            matches += islice(passing, limit + NEAREST)
        return matches

    def _match(self, candidate: Candidate) -> Match:
        index = self._indexes[candidate.channel]
        message = index.messages[candidate.number]
        return Match(candidate, message, index.item_of.get(message.id))

    def _chosen(self, names: Sequence[str]) -> dict[str, _ChannelIndex]:
        wanted = {fold(name.removeprefix("#")) for name in names}
        if not wanted <= set(map(fold, self._indexes)):
            raise UnbraidError(f"After in: comes one of these channels: {', '.join(self._indexes)}")
        chosen = [name for name in self._indexes if not wanted or fold(name) in wanted]
        return {name: self._indexes[name] for name in chosen}

    def _vectors_of(self, groups: Sequence[Group]) -> dict[tuple[str, str], Vector]:
        vectors = {}
        for channel, ids in messages_by_channel(groups).items():
            for message_id, vector in self._indexes[channel].vectors(ids).items():
                vectors[channel, message_id] = vector
        return vectors


def _is_in(numbers: Numbers, period: range) -> NDArray[np.bool_]:
    return (numbers >= period.start) & (numbers < period.stop)


def _time(query: SearchQuery, name: str) -> datetime | None:
    if name not in query.filters:
        return None
    try:
        time = datetime.fromisoformat(query.filters[name][-1])
    except ValueError:
        raise UnbraidError(f"After {name}: comes a day, such as 2024-03-25.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
