"""The order of one person's catch-up: by what they are to an item, and by the item itself."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.views.items import ListedItem, Need
from unbraid.bot.views.listings import PAGE_ITEMS

# Someone who is named all day must still see the news on their first screen.
_MOST_OF_A_NEED: dict[Need, int] = {"owed": sys.maxsize, "answer": 3, "mention": 3}
# An item's importance is multiplied by each of these that holds.
_IN_THEIR_CHANNEL = 4.0
_IN_THEIR_CONVERSATION = 1.5
_NEWS_OR_DECISION = 1.5
_STRANGERS_QUESTION = 0.5
# It is also multiplied by this for each item of its channel that stands before it.
_CROWDING = 0.93
# A platform may have room for fewer than a full page, and every channel is to be in what it shows.
_SURE_TO_FIT = PAGE_ITEMS - 2


def in_personal_order(
    items: Sequence[ListedItem], person: str, their_channels: Collection[Channel]
) -> list[ListedItem]:
    """What needs them, then the rest by weight. `their_channels` are those where they write."""

    def weight(listed: ListedItem) -> float:
        return _weight(listed, person, is_their_channel=listed.channel in their_channels)

    needs: dict[Need, list[ListedItem]] = {need: [] for need in _MOST_OF_A_NEED}
    rest = []
    for listed in sorted(items, key=weight, reverse=True):
        if listed.need and len(needs[listed.need]) < _MOST_OF_A_NEED[listed.need]:
            needs[listed.need].append(listed)
        else:
            rest.append(replace(listed, need=None))

    ranked, seen = [], Counter[Channel]()
    for listed in rest:
        is_folded = listed.is_minor and listed.channel not in their_channels
        ranked.append(((is_folded, -weight(listed) * _CROWDING ** seen[listed.channel]), listed))
        seen[listed.channel] += 1
    ranked.sort(key=lambda pair: pair[0])
    first = [listed for own in needs.values() for listed in own]
    return _with_every_channel(first, [listed for _, listed in ranked])


def _weight(listed: ListedItem, person: str, *, is_their_channel: bool) -> float:
    record, weight = listed.record, listed.record.importance
    if is_their_channel:
        weight *= _IN_THEIR_CHANNEL
    if person in listed.stored.speakers or listed.need:
        weight *= _IN_THEIR_CONVERSATION
    elif record.kind == "ask" and not is_their_channel:
        weight *= _STRANGERS_QUESTION
    if record.kind == "news" or (record.kind == "talk" and record.outcome):
        weight *= _NEWS_OR_DECISION
    return weight


def _with_every_channel(
    first: Sequence[ListedItem], ranked: Sequence[ListedItem]
) -> list[ListedItem]:
    """Each channel's best item gets a place on the first screen, in up to half of what is free."""
    free = max(0, _SURE_TO_FIT - len(first))
    best_of: dict[Channel, int] = {}
    for position, listed in enumerate(ranked):
        best_of.setdefault(listed.channel, position)
    chosen = set(list(best_of.values())[: (free + 1) // 2])
    for position in range(len(ranked)):
        if len(chosen) < free:
            chosen.add(position)
    later = [listed for position, listed in enumerate(ranked) if position not in chosen]
    return [*first, *(ranked[position] for position in sorted(chosen)), *later]
