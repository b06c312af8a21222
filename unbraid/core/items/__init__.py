"""What a channel's people asked, announced and discussed, and what came of it, in their words."""

from unbraid.core.items.excerpts import as_range, clip, excerpt
from unbraid.core.items.item import (
    DOUBTED_BELOW,
    MINOR_BELOW,
    MODEL_MARK,
    Item,
    ItemKind,
    ItemRecord,
    TextRange,
    WaitingOn,
)
from unbraid.core.items.links import deserves_reply_link
from unbraid.core.items.parsing import asks_something
from unbraid.core.items.quoting import quote_item, with_model_words
from unbraid.core.items.reader import Reader
from unbraid.core.items.summarize import find_items, summarize
from unbraid.core.items.timeline import NEIGHBOURS
from unbraid.core.items.values import Excerpt, Participant, Status, Summary

__all__ = [
    "DOUBTED_BELOW",
    "MINOR_BELOW",
    "MODEL_MARK",
    "NEIGHBOURS",
    "Excerpt",
    "Item",
    "ItemKind",
    "ItemRecord",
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
    "quote_item",
    "summarize",
    "with_model_words",
]
