"""Choosing and ordering a period's items, and knowing what is missing from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, corrections, items
from unbraid.bot.store.state import read_state
from unbraid.bot.views.gaps import MAX_PERIOD_ITEMS, Gaps, find_gaps
from unbraid.bot.views.items import ListedItem

PAGE_ITEMS = 12


@dataclass(frozen=True, slots=True)
class Totals:
    """The counts that a page gives of all that it could show.

    Attributes:
        items: How many there are.
        major: How many of them, from the first on, are not folded into a count.
        open_questions: How many are unanswered.
        messages: How many messages the period has.
        chatter: How many of those are in no item.
    """

    items: int
    major: int
    open_questions: int
    messages: int
    chatter: int


@dataclass(frozen=True, slots=True)
class Listing:
    """All that a list could show, in order.

    `channel` is the one that it is about or, for a list of several, the one where it was asked for.
    `sources` are the channels of a digest that covers others than its own.
    `folds` says whether minor items may be folded into a count.
    """

    channel: Channel
    query: Query
    items: Sequence[ListedItem]
    messages: int
    chatter: int
    gaps: Sequence[Gaps]
    sources: Sequence[Channel] = ()
    folds: bool = True

    @property
    def totals(self) -> Totals:
        """Minor items are folded only where they would not fit the first page anyway."""
        major = len(self.items)
        while self.folds and major > PAGE_ITEMS and self.items[major - 1].is_minor:
            major -= 1
        open_questions = sum(listed.is_open for listed in self.items)
        return Totals(len(self.items), major, open_questions, self.messages, self.chatter)


def only_open(listing: Listing) -> Listing:
    """A listing's open questions."""
    questions = [listed for listed in listing.items if listed.is_open]
    return replace(listing, items=questions, chatter=0)


def by_importance(listed: ListedItem) -> tuple[bool, float]:
    """The key that puts the most important first, and all minor items last."""
    return listed.is_minor, -listed.record.importance


def join_listings(here: Channel, query: Query, parts: Sequence[Listing]) -> Listing:
    """Several channels' listings as one, the most important first."""
    return Listing(
        channel=here,
        query=query,
        items=sorted((listed for part in parts for listed in part.items), key=by_importance),
        messages=sum(part.messages for part in parts),
        chatter=sum(part.chatter for part in parts),
        gaps=[gaps for part in parts for gaps in part.gaps],
    )


async def load_listing(
    store: Store, channel: Channel, query: Query, retention_days: int
) -> Listing:
    """A period's items, the most important first."""
    state = await read_state(store, channel)
    oldest = state.oldest_kept(now(), retention_days)
    since, until = max(query.since, oldest), query.until
    stored_items, cut_from = await items.items_in_period(
        store, channel, since, until, MAX_PERIOD_ITEMS
    )
    notes = await corrections.notes_on(store, channel, stored_items)

    listed_items, in_items = [], 0
    for stored in stored_items:
        recent = await items.messages_in_period(store, channel, stored, since, until)
        is_answered_now = stored.answered is not None and since < stored.answered <= until
        if stored.started <= oldest or not (recent or is_answered_now):
            continue
        in_items += len(recent)
        listed = ListedItem.of(channel, stored, notes)
        if stored.started <= since:
            # Readers have seen its old outcome, so its latest message says what changed.
            update = None if is_answered_now else recent[-1]
            listed = replace(listed, continues=True, update=update)
        listed_items.append(listed)
    listed_items.sort(key=by_importance)

    progress = await items.read_progress(store, channel, since, until)
    gaps = replace(find_gaps(channel, progress, query.since, state, oldest), cut_from=cut_from)
    is_whole = not (gaps.is_unread or cut_from)
    chatter = max(0, progress.messages - in_items - progress.waiting) if is_whole else 0
    return Listing(channel, query, listed_items, progress.messages, chatter, [gaps])
