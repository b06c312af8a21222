"""What a public post shows: a record of its time, changed only by erasures and corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.store import Store, corrections, items, reading
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.records import pack_fields, unpack_fields
from unbraid.bot.views.builder import Page
from unbraid.bot.views.conversation import first_position, link_page
from unbraid.bot.views.hits import suggestion_page
from unbraid.bot.views.items import ListedItem, quote_items
from unbraid.bot.views.listings import Gaps, Totals
from unbraid.bot.views.lists import ListFrame
from unbraid.bot.views.opening import OpenedItem
from unbraid.bot.views.presenter import Presenter
from unbraid.bot.views.welcome import PROMPT
from unbraid.core.message import Conversation, Placement


@dataclass(frozen=True, slots=True)
class ShownItem:
    """An item as a post showed it, and the pins that its quoted messages had then.

    `channel` is empty for an item of the post's own.
    """

    item: dict[str, Any]
    pins: dict[str, str]
    continues: bool = False
    update: str | None = None
    channel: str = ""


@dataclass(frozen=True, slots=True)
class PostRecord:
    """Ids, offsets, statuses and counts, and no text.

    `messages` are those of a shared conversation, each with its parent.
    """

    items: tuple[ShownItem, ...]
    totals: Totals | None = None
    gaps: tuple[Gaps, ...] = ()
    messages: tuple[tuple[str, str | None], ...] = ()


class PostWriter:
    """Makes a post's page: the first time from the present, and after that from its record."""

    def __init__(self, store: Store, presenter: Presenter) -> None:
        self._store = store
        self._presenter = presenter

    async def page(
        self, channel: Channel, query: Query, record: str | None, sources: Sequence[Channel]
    ) -> Page | None:
        """None if there is nothing to show.

        `record` is None before the first sending, and empty for a post that never had one.
        `sources` are the channels that the post may draw on now.
        """
        if query.kind == "welcome":
            return self._presenter.builder().page(await self._presenter.welcome(channel))
        if query.kind == "prompt":
            return self._presenter.builder().page(PROMPT)
        if query.kind == "link":
            return await self._link(channel, query)
        if query.kind == "suggestion":
            return await self._suggestion(channel, query, sources[-1])
        if query.kind == "thread":
            opened = await self._presenter.open(channel, query.message)
            return self._presenter.thread(opened) if opened else None
        if record:
            recorded = unpack_fields(PostRecord, record.encode())
            if query.kind == "conversation":
                return await self._recorded_conversation(channel, query, recorded)
            return await self._recorded_list(channel, query, recorded, sources)

        if query.kind == "conversation":
            page = await self._conversation(channel, query)
        else:
            page = await self._list(channel, query, sources)
        progress = await items.read_progress(self._store, channel, EPOCH, NEVER)
        if page and progress.messages and not progress.was_read:
            return replace(page, record="", provisional=True)
        return page

    async def _link(self, channel: Channel, query: Query) -> Page | None:
        found = await reading.read_messages(self._store, channel, [query.message, query.parent])
        if query.message not in found or query.parent not in found:
            return None
        builder = self._presenter.builder()
        return link_page(builder, channel, found[query.message], found[query.parent])

    async def _suggestion(self, channel: Channel, query: Query, source: Channel) -> Page | None:
        asked = await reading.read_messages(self._store, channel, [query.message])
        earlier = await self._presenter.open(source, query.parent)
        if not asked or earlier is None or earlier.quoted.item.outcome is None:
            return None
        if earlier.quoted.opening.id != query.parent:  # It was deleted, and another stands for it.
            return None
        builder = self._presenter.builder()
        return suggestion_page(builder, channel, asked[query.message], earlier.quoted)

    async def _list(
        self, channel: Channel, query: Query, sources: Sequence[Channel]
    ) -> Page | None:
        listing = await self._presenter.digest_listing(channel, query, sources)
        if not listing.items and not any(gaps.is_unread for gaps in listing.gaps):
            return None
        page, shown = await self._presenter.page(listing, public=True)
        if query.kind == "people":
            return page
        record = PostRecord(
            await self._remember(channel, shown), listing.totals, tuple(listing.gaps)
        )
        return _with_record(page, record)

    async def _recorded_list(
        self, channel: Channel, query: Query, record: PostRecord, sources: Sequence[Channel]
    ) -> Page | None:
        """A dropped entry stays in the record, so that dropping it can be undone."""
        held = await quote_items(self._store, await self._recall(channel, record.items, sources))
        dropped = [each for each in held if query.is_scheduled and each.listed.note.dropped]
        quoted = [each for each in held if each not in dropped]
        if not quoted or record.totals is None:
            return None
        caveats = []
        for gaps in record.gaps:
            if Channel(channel.space, gaps.channel) in sources:
                caveats += gaps.lines()
        totals = _without(record.totals, len(record.items) - len(held))
        others = () if list(sources) == [channel] else sources
        frame = ListFrame(
            channel, query, _without(totals, len(dropped)), caveats, public=True, sources=others
        )
        page, _ = self._presenter.items_page(frame, quoted)
        awaited = page.other_sources | {each.listed.id for each in dropped}
        shown = await self._remember(channel, [each.listed for each in held])
        page = replace(page, other_sources=awaited)
        return _with_record(page, replace(record, items=shown, totals=totals))

    async def _conversation(self, channel: Channel, query: Query) -> Page | None:
        opened = await self._presenter.open(channel, query.message, query.until)
        if opened is None:
            return None
        opened = replace(opened, offset=query.offset)
        page, size = self._presenter.conversation(opened, public=True)
        start = first_position(opened)
        placements = opened.conversation.placements[start : start + size]
        messages = tuple((placement.id, placement.parent) for placement in placements)
        record = PostRecord(await self._remember(channel, [opened.listed]), messages=messages)
        return _with_record(page, record)

    async def _recorded_conversation(
        self, channel: Channel, query: Query, record: PostRecord
    ) -> Page | None:
        parents = dict(record.messages)
        stored = await reading.read_messages(self._store, channel, parents)
        messages = tuple(stored[message_id] for message_id in parents if message_id in stored)
        if not messages:
            return None
        quoted = await quote_items(
            self._store, await self._recall(channel, record.items, [channel])
        )
        if not quoted:  # Its opening was erased, so what remains needs another heading.
            opened = await self._presenter.open(channel, messages[0].id, query.until)
            if opened is None:
                return None
            quoted = [opened.quoted]
        conversation_id = quoted[0].item.conversation
        placements = tuple(
            Placement(each.id, conversation_id, parents[each.id], 1) for each in messages
        )
        opened = OpenedItem(
            quoted[0], Conversation(conversation_id, messages, placements), offset=0
        )
        page, _ = self._presenter.conversation(opened, public=True)
        return _with_record(
            page, replace(record, items=await self._remember(channel, [opened.listed]))
        )

    async def _remember(
        self, owner: Channel, listed_items: Sequence[ListedItem]
    ) -> tuple[ShownItem, ...]:
        """That somebody is on an item is kept, but not who, nor whom it was put to."""
        shown = []
        for listed in listed_items:
            pins = await self._pins(listed.channel, listed.as_read)
            somebody = ("",) if listed.as_read.record.taken_by else ()
            record = replace(listed.as_read.record, addressees=(), taken_by=somebody)
            item = replace(listed.as_read, record=record, owed_by=()).to_json()
            channel_id = "" if listed.channel == owner else listed.channel.id
            shown.append(ShownItem(item, pins, listed.continues, listed.update, channel_id))
        return tuple(shown)

    async def _recall(
        self, owner: Channel, shown_items: Sequence[ShownItem], sources: Sequence[Channel]
    ) -> list[ListedItem]:
        """The items as they were, with today's notes. One that people regrouped is taken afresh."""
        notes = {source: await corrections.read_notes(self._store, source) for source in sources}
        recalled = {}
        for shown in shown_items:
            channel = Channel(owner.space, shown.channel or owner.id)
            if channel not in sources:
                continue
            stored = StoredItem.from_json(shown.item)
            listed = ListedItem.of(channel, stored, notes[channel])
            listed = replace(listed, continues=shown.continues, update=shown.update)
            if await self._was_regrouped(channel, stored, shown.pins):
                opened = await self._presenter.open(channel, stored.record.id)
                listed = opened.listed if opened else listed
            recalled[channel, listed.id] = listed
        return list(recalled.values())

    async def _was_regrouped(
        self, channel: Channel, stored: StoredItem, old_pins: Mapping[str, str]
    ) -> bool:
        """Whether people have moved any message that the item quotes."""
        held = await reading.read_messages(self._store, channel, stored.record.quoted)
        surviving_pins = {each: pin for each, pin in old_pins.items() if each in held}
        return await self._pins(channel, stored) != surviving_pins

    async def _pins(self, channel: Channel, stored: StoredItem) -> dict[str, str]:
        return await corrections.read_pins(self._store, channel, sorted(stored.record.quoted))


def _with_record(page: Page, record: PostRecord) -> Page:
    return replace(page, record=pack_fields(record).decode())


def _without(totals: Totals, gone: int) -> Totals:
    return replace(totals, items=totals.items - gone, major=totals.major - gone)
