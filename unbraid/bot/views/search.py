"""Searching the store: channels' messages and items, and the answers that they keep."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, NEVER, now, stamp
from unbraid.bot.store import Store, kept, loading, meanings, search_index
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.meanings import Meaning, Request
from unbraid.bot.store.search_index import Index
from unbraid.bot.store.state import read_state
from unbraid.bot.views.items import ListedItem, with_notes
from unbraid.bot.views.kept_items import KeptItem
from unbraid.core.message import Message
from unbraid.core.search import Candidate, Group, Lookup, Match, SearchQuery, gather, rank, retrieve
from unbraid.core.search.follow_ups import FollowUp, follow_up
from unbraid.core.search.meaning import SKETCHED_ENCODER, Comparison, Vector
from unbraid.core.search.ranking import messages_by_channel
from unbraid.core.search.retrieval import LOOKED_THROUGH, NEAREST, RANKED


@dataclass(frozen=True, slots=True)
class Scope:
    """Where to search: some channels of one space, after `since` and up to `until`.

    `question` is the stored message that the query was made of. Its item is not to be found.
    """

    channels: Sequence[Channel]
    since: datetime = EPOCH
    until: datetime = NEVER
    question: tuple[Channel, str] | None = None


@dataclass(frozen=True, slots=True)
class Results:
    """A search's groups in order, and the items behind them by channel and id."""

    groups: Sequence[Group]
    items: Mapping[tuple[str, str], ListedItem]

    def item_of(self, group: Group) -> ListedItem | None:
        """The item that a group is, unless it is a lone message."""
        return self.items[group.channel, group.best.item.id] if group.best.item else None


@dataclass(frozen=True, slots=True)
class _Source:
    """A channel, as one search reads it.

    Attributes:
        since: Its messages count after this time, which is never before the retention period.
        keeps: Whether it has kept answers.
        compared: Those of its indexes whose vectors compare with the query's.
    """

    channel: Channel
    since: datetime
    keeps: bool
    compared: Sequence[Index]


class Searcher:
    """A channel is named by `str` in all that goes to and comes from the core."""

    def __init__(self, store: Store, retention_days: int) -> None:
        self._store = store
        self._retention_days = retention_days

    async def find(self, query: SearchQuery, scope: Scope) -> Results:
        """With no worker to ask what the query means, its words alone answer."""
        meaning = await meanings.ask(self._store, _request(query, scope)) if query.words else None
        sources, lookups = {}, {}
        for channel in scope.channels:
            source = sources[str(channel)] = await self._source(channel, scope, meaning)
            lookups[str(channel)] = await self._look_up(source, query, scope, meaning)
        limit = LOOKED_THROUGH if query.phrases else RANKED
        candidates = await asyncio.to_thread(retrieve, query, lookups, limit)

        matches: list[Match] = []
        items: dict[tuple[str, str], ListedItem] = {}
        for some in chunks(candidates, RANKED + NEAREST):
            if len(matches) < RANKED:
                loaded = await self._load(some, sources, items)
                matches += [each for each in loaded if each.passes(query) and _is_in(each, scope)]
        groups = await asyncio.to_thread(gather, query, matches)
        comparison = await self._compare(groups, sources, meaning) if meaning else None
        return Results(await asyncio.to_thread(rank, query, groups, comparison), items)

    async def follow_up(self, group: Group) -> FollowUp | None:
        """The later question of its item that a hit is about, if it is about one."""
        channel, match = Channel.parse(group.channel), group.best
        if match.item is None or match.is_opening:
            return None
        named = match.item.conversation
        conversation = await loading.read_conversation(
            self._store, channel, named, EPOCH, NEVER, near=match.message.id
        )
        messages = [each for each in conversation.messages if each.id in match.item.messages]
        parents = {placement.id: placement.parent for placement in conversation.placements}
        return follow_up(match.message, match.item, messages, parents)

    async def _source(self, channel: Channel, scope: Scope, meaning: Meaning | None) -> _Source:
        state = await read_state(self._store, channel)
        since = max(scope.since, state.oldest_kept(now(), self._retention_days))
        keeps = await kept.count(self._store, channel) > 0
        compared = await meanings.comparable(self._store, channel, meaning) if meaning else []
        return _Source(channel, since, keeps, compared)

    async def _look_up(
        self, source: _Source, query: SearchQuery, scope: Scope, meaning: Meaning | None
    ) -> Lookup:
        starts = {Index(source.channel): source.since}
        if source.keeps:
            starts[Index(source.channel, "kept_")] = scope.since
        sketched = meaning.vector if meaning and meaning.encoder == SKETCHED_ENCODER else None
        lookup = Lookup(0, {})
        for index, since in starts.items():
            near = sketched if index in source.compared else None
            period = (since, scope.until)
            lookup += await search_index.look_up(self._store, index, query, period, near)
        return lookup

    async def _load(
        self,
        candidates: Sequence[Candidate],
        sources: Mapping[str, _Source],
        items: dict[tuple[str, str], ListedItem],
    ) -> list[Match]:
        """The candidates' matches, in order. Their items are added to `items`."""
        numbers: defaultdict[str, list[int]] = defaultdict(list)
        for candidate in candidates:
            numbers[candidate.channel].append(candidate.number)
        found = defaultdict(list)
        for name, own in numbers.items():
            messages, holder_of = await self._read(sources[name], own)
            items.update({(name, listed.id): listed for listed in holder_of.values()})
            for message in messages:
                listed = holder_of.get(message.id)
                record = listed.record if listed else None
                found[name, stamp(message.time)].append((message, record))
        matches = []
        for candidate in candidates:
            matches += [
                Match(candidate, *each) for each in found[candidate.channel, candidate.number]
            ]
        return matches

    async def _read(
        self, source: _Source, numbers: Sequence[int]
    ) -> tuple[Collection[Message], dict[str, ListedItem]]:
        """The messages of some times, and the items that hold them, by message."""
        channel = source.channel
        found = await search_index.read_found(self._store, channel, numbers)
        messages = {each.id: each for each in found.messages if each.time > source.since}
        listed = await with_notes(self._store, channel, found.items)
        holder_of = {each.record.outcome.message: each for each in listed if each.record.outcome}
        for item in listed:
            holder_of.update(dict.fromkeys(item.record.messages, item))
        if not source.keeps:
            return messages.values(), holder_of

        stored = {item.record.opening.message: item.record.messages for item in listed}
        answers = await kept.read_at(self._store, channel, numbers)
        for answer in [*answers, *await kept.read(self._store, channel, list(stored))]:
            messages |= answer.messages
            held = (*stored.get(answer.record.id, ()), *answer.messages)
            holder_of.update(dict.fromkeys(held, KeptItem(channel, answer.item)))
        return messages.values(), holder_of

    async def _compare(
        self, groups: Sequence[Group], sources: Mapping[str, _Source], meaning: Meaning
    ) -> Comparison:
        vectors: dict[tuple[str, str], Vector] = {}
        for name, ids in messages_by_channel(groups).items():
            for index in sources[name].compared:
                found = await meanings.read_vectors(self._store, index, ids, meaning)
                vectors |= {(name, message_id): vector for message_id, vector in found.items()}
        return Comparison.of(meaning.vector, vectors)


def _request(query: SearchQuery, scope: Scope) -> Request:
    if scope.question is None:
        return Request(query.text.encode(errors="replace").decode())
    channel, question = scope.question
    return Request(channel=str(channel), question=question)


def _is_in(match: Match, scope: Scope) -> bool:
    if scope.question is None:
        return True
    channel, question = scope.question
    held = (match.message.id, *(match.item.messages if match.item else ()))
    return str(channel) != match.candidate.channel or question not in held
