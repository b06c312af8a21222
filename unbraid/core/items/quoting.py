"""From an item's record to its text."""

from collections.abc import Mapping

from unbraid.core.items.excerpts import excerpt_at
from unbraid.core.items.item import Item, ItemRecord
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
