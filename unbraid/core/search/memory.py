"""A search over chats that are held in memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Protocol

import numpy as np

from unbraid.core.errors import UnbraidError
from unbraid.core.items import Item
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.ranking import LOOKED_THROUGH, RANKED, Group, Match, gather, rank
from unbraid.core.search.retrieval import Candidate, posting, retrieve
from unbraid.core.search.terms import fold, index_terms


class Meanings(Protocol):
    """What a search needs of the engine."""

    def encode(self, messages: Sequence[Message]) -> list[bytes]: ...

    def similarities(self, text: str, groups: Sequence[Sequence[bytes]]) -> list[float]: ...


@dataclass(frozen=True, slots=True)
class Hit:
    """One result of a search.

    Attributes:
        channel: The name of its channel.
        message: The id of the message that matches best.
        item: The item that holds that message, if any does.
        score: Higher is better. It compares the hits of one search, and nothing else.
    """

    channel: str
    message: str
    item: Item | None
    score: float


class _ChannelIndex:
    """A message's number is its position."""

    def __init__(self, messages: Sequence[Message], items: Sequence[Item]) -> None:
        self.messages = [message for message in messages if not message.system]
        self.by_id = {message.id: message for message in self.messages}
        self.item_of = {item.outcome.message: item for item in items if item.outcome}
        for item in items:
            self.item_of.update(dict.fromkeys(item.messages, item))
        self.postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        for number, message in enumerate(self.messages):
            terms, word_count = index_terms(message)
            entry = posting(number, word_count)
            for term in terms:
                self.postings[term] += entry

    def numbers(self, since: datetime | None, before: datetime | None) -> range:
        start = sum(message.time < since for message in self.messages) if since else 0
        stop = sum(message.time < before for message in self.messages) if before else None
        return range(len(self.messages))[start:stop]


class MemorySearch:
    """`channels` has each one's messages, oldest first, and its items."""

    def __init__(
        self, channels: Mapping[str, tuple[Sequence[Message], Sequence[Item]]], engine: Meanings
    ) -> None:
        self._indexes = {name: _ChannelIndex(*chat) for name, chat in channels.items()}
        self._engine = engine
        self._encodings: dict[tuple[str, str], bytes] = {}

    def find(self, query: str, limit: int = 10) -> list[Hit]:
        """The best hits first.

        A query may have "exact phrases", and the filters `in:channel`, `from:name`, `is:solved`,
        `is:answered`, `is:open`, `since:2024-03-25` and `before:2024-04-01`.
        """
        hits = []
        for group in self.groups(SearchQuery.parse(query))[: max(0, limit)]:
            message = group.best.message
            item = self._indexes[group.channel].item_of.get(message.id)
            hits.append(Hit(group.channel, message.id, item, round(group.score, 4)))
        return hits

    def groups(self, query: SearchQuery) -> list[Group]:
        """All that a query finds, in order."""
        matches = map(self._match, self._candidates(query))
        groups = gather(query, islice((match for match in matches if match.passes(query)), RANKED))
        if not groups or not query.text:
            return groups
        return rank(groups, self._engine.similarities(query.text, self._encode(groups)))

    def _candidates(self, query: SearchQuery) -> list[Candidate]:
        since, before = _time(query, "since"), _time(query, "before")
        indexes = self._chosen(query.filters.get("in", []))
        numbers = {name: index.numbers(since, before) for name, index in indexes.items()}
        if query.phrases and not query.terms:  # The index leaves out the commonest words.
            every = [(name, number) for name in numbers for number in reversed(numbers[name])]
            return [Candidate(name, number, 0, np.zeros(0)) for name, number in every]
        postings = {}
        for name, index in indexes.items():
            postings[name] = [bytes(index.postings.get(term, b"")) for term in query.terms]
        total = sum(len(index.messages) for index in indexes.values())
        limit = LOOKED_THROUGH if query.phrases or query.statuses else RANKED
        return retrieve(query, postings, numbers, total, limit)

    def _chosen(self, names: Sequence[str]) -> dict[str, _ChannelIndex]:
        wanted = {fold(name.removeprefix("#")) for name in names}
        if not wanted <= set(map(fold, self._indexes)):
            raise UnbraidError(f"After in: comes one of these channels: {', '.join(self._indexes)}")
        chosen = [name for name in self._indexes if not wanted or fold(name) in wanted]
        return {name: self._indexes[name] for name in chosen}

    def _match(self, candidate: Candidate) -> Match:
        index = self._indexes[candidate.channel]
        message = index.messages[candidate.number]
        return Match(candidate, message, index.item_of.get(message.id))

    def _encode(self, groups: Sequence[Group]) -> list[list[bytes]]:
        """Only the messages that a search reaches are encoded, each once."""
        keys = [[(group.channel, message_id) for message_id in group.messages] for group in groups]
        new = sorted({key for own in keys for key in own if key not in self._encodings})
        messages = [self._indexes[channel].by_id[message_id] for channel, message_id in new]
        self._encodings.update(zip(new, self._engine.encode(messages), strict=True))
        return [[self._encodings[key] for key in own] for own in keys]


def _time(query: SearchQuery, name: str) -> datetime | None:
    if name not in query.filters:
        return None
    try:
        time = datetime.fromisoformat(query.filters[name][-1])
    except ValueError:
        raise UnbraidError(f"After {name}: comes a day, such as 2024-03-25.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
