"""Choosing and ordering a period's items, and knowing what is missing from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import ChannelName, Line, When, line
from unbraid.bot.store import Store, corrections, items
from unbraid.bot.store.items import Progress
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.bot.views.items import ListedItem
from unbraid.core.words import count

PAGE_ITEMS = 12
MAX_PERIOD_ITEMS = 3000

_GAP_IGNORED = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Gaps:
    """What a channel's part of a list lacks.

    Attributes:
        channel: The channel's id.
        known_from: History is missing before this.
        cut_from: There were too many items, and those that ended before this are left out.
        is_unread: Whether the worker has yet to read the channel into items.
        waiting: How many messages the worker has not taken up yet.
        failed: How many it failed on.
    """

    channel: str
    known_from: datetime | None = None
    cut_from: datetime | None = None
    is_unread: bool = False
    waiting: int = 0
    failed: int = 0

    def lines(self) -> list[Line]:
        """What a reader is told of them."""
        name, lines = ChannelName(self.channel), []
        if self.known_from:
            before = When(self.known_from)
            lines.append(
                line("History of ", name, " is missing or incomplete before ", before, ".")
            )
        if self.cut_from:
            latest = f": only its latest {MAX_PERIOD_ITEMS:,} items are covered, from "
            lines.append(line(name, latest, When(self.cut_from), " on."))
        if self.is_unread:
            lines.append(
                line(name, " has not been read yet, so items are missing. Ask again soon.")
            )
        elif self.waiting:
            waiting = count(self.waiting, "message")
            lines.append(line(name, f": {waiting} not untangled yet. Ask again in a moment."))
        if self.failed:
            failed = count(self.failed, "message")
            lines.append(
                line(name, f": Unbraid failed on {failed}, so items may be missing or wrong.")
            )
        return lines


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
    """

    channel: Channel
    query: Query
    items: Sequence[ListedItem]
    messages: int
    chatter: int
    gaps: Sequence[Gaps]
    sources: Sequence[Channel] = ()

    @property
    def totals(self) -> Totals:
        """Minor items are folded only where they would not fit the first page anyway."""
        major = len(self.items)
        if self.query.kind != "unanswered":
            while major > PAGE_ITEMS and self.items[major - 1].is_minor:
                major -= 1
        open_questions = sum(listed.is_open for listed in self.items)
        return Totals(len(self.items), major, open_questions, self.messages, self.chatter)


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


def _is_left_waiting(listed: ListedItem) -> bool:
    """One that began before the period has had its reminder."""
    record = listed.record
    return record.waiting_on == "helpers" and not record.taken_by and not listed.continues


async def load_listing(
    store: Store, channel: Channel, query: Query, retention_days: int
) -> Listing:
    """A period's open questions, oldest first, or all its items by importance."""
    state = await read_state(store, channel)
    oldest = state.oldest_kept(now(), retention_days)
    since, until = max(query.since, oldest), query.until
    stored_items, cut_from = await items.items_in_period(
        store, channel, since, until, MAX_PERIOD_ITEMS
    )
    notes = await corrections.read_notes(store, channel)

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
    if query.kind == "unanswered":
        listed_items = [listed for listed in listed_items if listed.is_open]
    else:
        listed_items.sort(key=by_importance)
    if query.kind == "open digest":
        listed_items = [listed for listed in listed_items if listed.is_open]
    if query.kind == "reminder":
        listed_items = [listed for listed in listed_items if _is_left_waiting(listed)]
    if query.is_scheduled:
        listed_items = [listed for listed in listed_items if not listed.note.dropped]

    progress = await items.read_progress(store, channel, since, until)
    gaps = replace(_gaps(channel, progress, query.since, state, oldest), cut_from=cut_from)
    is_whole = not (gaps.is_unread or cut_from)
    chatter = max(0, progress.messages - in_items - progress.waiting) if is_whole else 0
    return Listing(channel, query, listed_items, progress.messages, chatter, [gaps])


async def gaps_in(
    store: Store, channel: Channel, since: datetime | None, retention_days: int
) -> Gaps:
    """What is missing from a time on or, without one, from all that is held."""
    state = await read_state(store, channel)
    oldest = state.oldest_kept(now(), retention_days)
    progress = await items.read_progress(store, channel, max(since or EPOCH, oldest), NEVER)
    return _gaps(channel, progress, since or NEVER, state, oldest)


def _gaps(
    channel: Channel, progress: Progress, since: datetime, state: ChannelState, oldest: datetime
) -> Gaps:
    known_from = max(state.read_from or EPOCH, oldest)
    # A share of the whole queue asks for all time, and so misses nothing.
    is_missing = EPOCH < since < known_from - _GAP_IGNORED
    return Gaps(
        channel=channel.id,
        known_from=known_from if is_missing else None,
        is_unread=bool(progress.messages) and not progress.was_read,
        waiting=progress.waiting,
        failed=progress.failed,
    )
