"""What a channel's people asked, announced and discussed, and what came of it, in their words."""

from unbraid.core.items.excerpts import as_range, clip, excerpt
from unbraid.core.items.item import (
    DOUBTED_BELOW,
    MINOR_BELOW,
    Item,
    ItemKind,
    ItemRecord,
    TextRange,
    WaitingOn,
)
from unbraid.core.items.links import deserves_reply_link
from unbraid.core.items.needs import need
from unbraid.core.items.parsing import asks_something
from unbraid.core.items.quoting import quote_item
from unbraid.core.items.reader import NEIGHBOURS, Reader, find_items
from unbraid.core.items.summarize import summarize
from unbraid.core.items.values import Excerpt, Need, Participant, Status, Summary

__all__ = [
    "DOUBTED_BELOW",
    "MINOR_BELOW",
    "NEIGHBOURS",
    "Excerpt",
    "Item",
    "ItemKind",
    "ItemRecord",
    "Need",
    "Participant",
    "Reader",
    "Status",
    "Summary",
    "TextRange",
    "WaitingOn",
    "as_range",
    "asks_something",
    "clip",
    "deserves_reply_link",
    "excerpt",
    "find_items",
    "need",
    "quote_item",
    "summarize",
]
