"""Searching the store: by words here, and by meaning in a worker."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, NEVER, moment, now, stamp
from unbraid.bot.store import Store, corrections, meanings, reading, search_index
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.state import read_state
from unbraid.bot.views.items import ListedItem
from unbraid.core.search import Candidate, Group, Match, SearchQuery, gather, rank, retrieve
from unbraid.core.search.ranking import LOOKED_THROUGH, RANKED


@dataclass(frozen=True, slots=True)
class Scope:
    """Where to search: some channels of one space, after `since` and up to `until`.

    The `excluded` messages, and their items, are not to be found.
    """

    channels: Sequence[Channel]
    since: datetime = EPOCH
    until: datetime = NEVER
    excluded: Collection[tuple[Channel, str]] = ()


@dataclass(frozen=True, slots=True)
class Results:
    """A search's groups in order, and the items behind them by channel and id."""

    groups: Sequence[Group]
    items: Mapping[tuple[str, str], ListedItem]

    def item_of(self, group: Group) -> ListedItem | None:
        """The item that a group is, unless it is a lone message."""
        return self.items[group.channel, group.best.item.id] if group.best.item else None


class Searcher:
    """A channel is named by `str` in all that goes to and comes from the core."""

    def __init__(self, store: Store, retention_days: int) -> None:
        self._store = store
        self._retention_days = retention_days

    async def find(self, query: SearchQuery, scope: Scope) -> Results:
        """With no worker to ask, the words' order stands."""
        matches: list[Match] = []
        items: dict[tuple[str, str], ListedItem] = {}
        for candidates in chunks(await self._candidates(query, scope), RANKED):
            if len(matches) < RANKED:
                loaded = await self._load(candidates, items)
                matches += [each for each in loaded if each.passes(query) and _is_in(each, scope)]
        groups = await asyncio.to_thread(gather, query, matches[:RANKED])
        if groups and query.text:
            asked = [(Channel.parse(group.channel), group.messages) for group in groups]
            if cosines := await meanings.ask(self._store, query.text, asked):
                groups = rank(groups, cosines)
        return Results(groups, items)

    async def _candidates(self, query: SearchQuery, scope: Scope) -> list[Candidate]:
        numbers, postings, total = {}, {}, 0
        for channel in scope.channels:
            state = await read_state(self._store, channel)
            since = max(scope.since, state.oldest_kept(now(), self._retention_days))
            numbers[str(channel)] = range(stamp(since) + 1, stamp(scope.until) + 1)
            if query.terms:
                runs = await search_index.read_postings(self._store, channel, query.terms)
                postings[str(channel)] = runs
                total += await reading.count_since(self._store, channel, EPOCH)
        if query.phrases and not query.terms:
            return await self._latest(numbers)
        limit = LOOKED_THROUGH if query.phrases or query.statuses else RANKED
        return await asyncio.to_thread(retrieve, query, postings, numbers, total, limit)

    async def _latest(self, numbers: Mapping[str, range]) -> list[Candidate]:
        """For a phrase of the commonest words, which the index leaves out."""
        found = []
        for name, period in numbers.items():
            times = (moment(period.start - 1), moment(period.stop - 1))
            channel = Channel.parse(name)
            latest = await search_index.latest_numbers(self._store, channel, *times, LOOKED_THROUGH)
            found += [(number, name) for number in latest]
        found = sorted(set(found), reverse=True)[:LOOKED_THROUGH]
        return [Candidate(name, number, 0, np.zeros(0)) for number, name in found]

    async def _load(
        self, candidates: Sequence[Candidate], items: dict[tuple[str, str], ListedItem]
    ) -> list[Match]:
        """The candidates' matches, in order. Their items are added to `items`."""
        by_channel: defaultdict[str, dict[int, Candidate]] = defaultdict(dict)
        for candidate in candidates:
            by_channel[candidate.channel].setdefault(candidate.number, candidate)
        matches = []
        for name, own in by_channel.items():
            channel = Channel.parse(name)
            found = await search_index.read_found(self._store, channel, list(own))
            notes = await corrections.read_notes(self._store, channel)
            record_of = {}
            for stored in found.items:
                listed = items[name, stored.record.id] = ListedItem.of(channel, stored, notes)
                record_of.update(dict.fromkeys(listed.record.messages, listed.record))
            for message in found.messages:
                matches.append(Match(own[stamp(message.time)], message, record_of.get(message.id)))
        places = {id(candidate): place for place, candidate in enumerate(candidates)}
        return sorted(matches, key=lambda match: places[id(match.candidate)])


def _is_in(match: Match, scope: Scope) -> bool:
    held = match.item.messages if match.item else (match.message.id,)
    name = match.candidate.channel
    return not any(str(channel) == name and message in held for channel, message in scope.excluded)
