"""What a public post remembers, so that only erasures and corrections change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.store import Store, corrections, items, loading
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.records import pack_fields, unpack_fields
from unbraid.bot.views.builder import Page
from unbraid.bot.views.gaps import Gaps
from unbraid.bot.views.items import ListedItem, with_notes
from unbraid.bot.views.listings import Totals
from unbraid.bot.views.presenter import Presenter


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
    posted: datetime | None = None

    @classmethod
    def unpack(cls, record: str) -> "PostRecord":
        """From a post's or a page's `record`."""
        return unpack_fields(cls, record.encode())


def with_record(page: Page, record: PostRecord, shown: Sequence[ListedItem]) -> Page:
    """The page is provisional while the worker has yet to apply somebody's mark."""
    is_behind = any(each.stored.mark_version != each.note.mark_version for each in shown)
    return replace(page, record=pack_fields(record).decode(), provisional=is_behind)


async def unless_unread(store: Store, channel: Channel, page: Page) -> Page:
    """A page of a channel that was never read into items is made afresh once it is."""
    progress = await items.read_progress(store, channel, EPOCH, NEVER)
    is_unread = progress.messages and not progress.was_read
    return replace(page, record="", provisional=True) if is_unread else page


async def remember(
    store: Store, owner: Channel, listed_items: Sequence[ListedItem]
) -> tuple[ShownItem, ...]:
    """That somebody is on an item is kept, but not who, whom it was put to or who spoke."""
    shown = []
    for listed in listed_items:
        pins = await _pins(store, listed.channel, listed.stored)
        somebody = ("",) if listed.record.taken_by else ()
        record = replace(listed.record, addressees=(), taken_by=somebody)
        item = replace(listed.stored, record=record, speakers=()).to_json()
        channel_id = "" if listed.channel == owner else listed.channel.id
        shown.append(ShownItem(item, pins, listed.continues, listed.update, channel_id))
    return tuple(shown)


async def recall(
    presenter: Presenter, owner: Channel, record: PostRecord, sources: Sequence[Channel]
) -> list[ListedItem]:
    """The items as they were, with today's notes. One marked or regrouped since is taken afresh."""
    store, recalled = presenter.store, {}
    for shown in record.items:
        channel = Channel(owner.space, shown.channel or owner.id)
        if channel not in sources:
            continue
        stored = StoredItem.from_json(shown.item)
        (listed,) = await with_notes(store, channel, [stored])
        listed = replace(listed, continues=shown.continues, update=shown.update)
        is_marked = stored.mark_version != listed.note.mark_version
        if is_marked or await _was_regrouped(store, channel, stored, shown.pins):
            opened = await presenter.open(channel, stored.record.opening.message)
            listed = replace(opened.listed, continues=shown.continues) if opened else listed
        recalled[channel, listed.id] = listed
    return list(recalled.values())


async def _was_regrouped(
    store: Store, channel: Channel, stored: StoredItem, old_pins: Mapping[str, str]
) -> bool:
    """Whether people have moved any message that the item quotes."""
    held = await loading.read_messages(store, channel, stored.record.quoted)
    surviving_pins = {each: pin for each, pin in old_pins.items() if each in held}
    return await _pins(store, channel, stored) != surviving_pins


async def _pins(store: Store, channel: Channel, stored: StoredItem) -> dict[str, str]:
    return await corrections.read_pins(store, channel, sorted(stored.record.quoted))
