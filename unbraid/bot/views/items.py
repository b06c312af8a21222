"""An item on its way to a page: first chosen by its record, then quoted from its messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import Store, corrections, loading
from unbraid.bot.store.item_records import StoredItem, checksum
from unbraid.bot.store.notes import Note
from unbraid.bot.store.reviews import read_reviews
from unbraid.core.items import (
    MINOR_BELOW,
    Item,
    ItemRecord,
    Status,
    TextRange,
    as_range,
    quote_item,
    with_model_words,
)
from unbraid.core.items.llm.reviews import Review
from unbraid.core.message import Message

# Why an item concerns the person who catches up, the most pressing first.
Need = Literal["owed", "answer", "mention"]


@dataclass(frozen=True, slots=True)
class ListedItem:
    """A stored item, with what people said of it. None of its messages is loaded.

    Attributes:
        continues: Whether it began before the period that is shown.
        update: A message to show in place of its outcome: what is new, or what names the reader.
        need: Why it concerns the reader, in a catch-up.
    """

    channel: Channel
    stored: StoredItem
    note: Note = field(default_factory=Note)
    continues: bool = False
    update: str | None = None
    need: Need | None = None

    @classmethod
    def of(cls, channel: Channel, stored: StoredItem, notes: Mapping[str, Note]) -> "ListedItem":
        """With those of a channel's notes that lie on the item's messages."""
        return cls(channel, stored, Note.on(stored.record, notes))

    @property
    def id(self) -> str:
        return self.stored.record.id

    @property
    def record(self) -> ItemRecord:
        return self.stored.record

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def is_open(self) -> bool:
        return self.status == "unanswered"

    @property
    def is_doubted(self) -> bool:
        """Whether its status is too unsure to be stated as a fact."""
        return self.record.doubtful

    @property
    def is_minor(self) -> bool:
        """Whether a long list may fold it into a count."""
        is_noted = not (self.note.is_empty or self.note.dismissed)
        return self.record.importance < MINOR_BELOW and not is_noted and not self.need


@dataclass(frozen=True, slots=True)
class QuotedItem:
    """A listed item with its text, and the messages that the text is from."""

    listed: ListedItem
    item: Item
    messages: Mapping[str, Message]
    review: Review | None = None

    @property
    def channel(self) -> Channel:
        return self.listed.channel

    @property
    def opening(self) -> Message:
        return self.messages[self.item.opening.message]


async def with_notes(
    store: Store, channel: Channel, stored_items: Sequence[StoredItem]
) -> list[ListedItem]:
    """A few of a channel's items, each with its note."""
    notes = await corrections.notes_on(store, channel, stored_items)
    return [ListedItem.of(channel, stored, notes) for stored in stored_items]


async def quote_items(store: Store, items: Sequence[ListedItem]) -> list[QuotedItem]:
    """Load what the items quote. One whose opening is erased is left out."""
    wanted: dict[Channel, set[str]] = {}
    for listed in items:
        ids = wanted.setdefault(listed.channel, set())
        ids.update(listed.record.quoted)
        if listed.update:
            ids.add(listed.update)
    loaded, reviews = {}, {}
    for channel, ids in wanted.items():
        versions = {each.record.review for each in items if each.channel == channel}
        reviews[channel] = await read_reviews(store, channel, list(filter(None, versions)))
        loaded[channel] = await loading.read_messages(store, channel, ids)

    quoted = []
    for listed in items:
        messages = loaded[listed.channel]
        if listed.record.opening.message in messages:
            item = quote_item(_repaired(listed.stored, messages), messages)
            written = reviews[listed.channel].get(listed.record.review or "")
            quoted.append(QuotedItem(listed, with_model_words(item, written), messages, written))
    return quoted


def _repaired(stored: StoredItem, messages: Mapping[str, Message]) -> ItemRecord:
    """Offsets mean nothing in a text that was edited since, so such a text is quoted afresh."""

    def is_intact(part: TextRange) -> bool:
        message = messages.get(part.message)
        return message is not None and checksum(message) == stored.checksums[part.message]

    record = stored.record
    opening, outcome = record.opening, record.outcome
    if not is_intact(opening):
        opening = as_range(messages[opening.message])
    if outcome and not is_intact(outcome):
        outcome = as_range(messages[outcome.message]) if outcome.message in messages else None
    title = record.title if is_intact(record.title[0]) else (opening,)
    return replace(record, title=title, opening=opening, outcome=outcome)
