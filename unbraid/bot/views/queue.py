"""The queue of open questions: its order, one page of it, and a question's line."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Line, line
from unbraid.bot.store import Store, items, waiting
from unbraid.bot.store.staff import staff_among
from unbraid.bot.store.state import read_state
from unbraid.bot.store.waiting import Waiting
from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem, with_notes
from unbraid.bot.views.listings import PAGE_ITEMS
from unbraid.bot.views.presenter import Presenter
from unbraid.core.items.desk import QUEUE_HEADINGS, QueueGroup
from unbraid.core.words import duration

Group = QueueGroup | Literal["staff"]

# In the order in which they are shown.
HEADINGS: dict[Group, str] = {
    "helpers": QUEUE_HEADINGS["helpers"],
    "asker": QUEUE_HEADINGS["asker"],
    "stale": QUEUE_HEADINGS["stale"],
    "staff": "From staff",
}
# Only the platform knows who is staff, so it is asked about no more than these beyond the page.
_CHECKED_FOR_STAFF = 5 * PAGE_ITEMS


@dataclass(frozen=True, slots=True)
class Queue:
    """One page of the open questions, each with its group, and the counts of all of them."""

    query: Query
    items: Sequence[ListedItem]
    groups: dict[tuple[Channel, str], Group]
    sizes: Counter[Group]
    expired: int


async def load_queue(
    presenter: Presenter, channels: Sequence[Channel], query: Query, owner: str | None
) -> Queue:
    """Each group in turn: those with no reply, then the rest, each longest waiting first.

    With an `owner`, it has only those that they took or were asked, even by staff.
    """
    store, present = presenter.store, now()
    limit = query.offset + PAGE_ITEMS + _CHECKED_FOR_STAFF
    places, sizes, expired = [], Counter[Group](), 0
    for channel in channels:
        state = await read_state(store, channel)
        since = max(query.since, state.oldest_kept(present, presenter.settings.retention_days))
        if owner:
            head = await waiting.read_owed(store, channel, since, present, owner)
        else:
            head = await waiting.read_head(store, channel, since, present, limit)
        places += head.first
        sizes.update(head.sizes)
        expired += head.expired
    order = list(HEADINGS)
    places.sort(key=lambda place: (order.index(place.group), place.has_reply, place.since))
    groups: dict[tuple[Channel, str], Group] = {}
    for place in places:
        groups[place.channel, place.item] = place.group

    on_us = [place for place in places[:limit] if place.group != "asker"]
    for listed in [] if owner else await asked_by_staff(presenter, await _load(store, on_us)):
        sizes.update({"staff": 1, groups[listed.channel, listed.id]: -1})
        groups[listed.channel, listed.id] = "staff"
    places.sort(key=lambda place: order.index(groups[place.channel, place.item]))

    if query.offset >= sizes.total():
        query = replace(query, offset=0)
    page = await _load(store, places[query.offset : query.offset + PAGE_ITEMS])
    with_speakers = [replace(listed, update=listed.stored.last_reply) for listed in page]
    return Queue(query, with_speakers, groups, sizes, expired)


async def _load(store: Store, places: Sequence[Waiting]) -> list[ListedItem]:
    """Those that are still open, in the same order."""
    ids = defaultdict(list)
    for place in places:
        ids[place.channel].append(place.item)
    found = {}
    for channel, own in ids.items():
        for listed in await with_notes(store, channel, await items.read_items(store, channel, own)):
            found[channel, listed.id] = listed
    in_order = [found.get((place.channel, place.item)) for place in places]
    return [listed for listed in in_order if listed and listed.is_open]


async def asked_by_staff(presenter: Presenter, questions: Sequence[ListedItem]) -> list[ListedItem]:
    """Those that staff put, unless somebody took one or said that it is open."""
    by_channel = defaultdict(list)
    for listed in questions:
        if not (listed.stored.by_bot or listed.note.reopened or listed.note.taker):
            by_channel[listed.channel].append(listed)
    found = []
    for channel, own in by_channel.items():
        askers = {listed.stored.author for listed in own}
        staff = await staff_among(presenter.store, presenter.platform, channel, askers)
        found += [listed for listed in own if listed.stored.author in staff]
    return found


def question_line(builder: PageBuilder, quoted: QuotedItem, present: datetime) -> Line:
    """Its title and link, who asked, and how long it has waited."""
    opening = quoted.opening
    wait = present - (quoted.listed.stored.waiting_since or opening.time)
    link, asker = builder.link(quoted.channel, opening), builder.name(opening.author, opening.name)
    return line(*builder.title(quoted), " ", link, " · ", asker, f", {duration(wait)}")
