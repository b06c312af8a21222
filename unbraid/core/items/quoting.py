"""From an item's record to its text."""

from collections.abc import Mapping
from dataclasses import replace

from unbraid.core.items.excerpts import excerpt_at
from unbraid.core.items.item import Item, ItemRecord
from unbraid.core.items.llm.reviews import Review
from unbraid.core.items.title_text import title_at
from unbraid.core.message import Message


def quote_item(record: ItemRecord, messages: Mapping[str, Message]) -> Item:
    """Fill in a record's text from `messages`, which holds at least those in `record.quoted`."""
    title_message = messages[record.title[0].message]
    outcome = None
    if record.outcome:
        outcome = excerpt_at(messages[record.outcome.message], record.outcome)
    return Item(
        id=record.id,
        conversation=record.conversation,
        messages=record.messages,
        kind=record.kind,
        status=record.status,
        waiting_on=record.waiting_on,
        title=title_at(title_message, record.title),
        title_message=title_message.id,
        opening=excerpt_at(messages[record.opening.message], record.opening),
        outcome=outcome,
        importance=record.importance,
        confidence=record.confidence,
        addressees=record.addressees,
        taken_by=record.taken_by,
    )


def with_model_words(item: Item, review: Review | None) -> Item:
    """Add a language model's title, and its gist unless the item has since turned out otherwise."""
    written = review.item_opening_in(item.opening.message) if review else None
    if written is None:
        return item
    if written.title:
        item = replace(item, title=written.title, title_message=None, titled_by_model=True)
    standing = (item.status, item.waiting_on, item.outcome.message if item.outcome else None)
    still_holds = standing == (written.status, written.waiting_on, written.outcome)
    return replace(item, gist=written.gist) if still_holds else item
