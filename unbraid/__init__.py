"""Untangle a busy channel into its conversations.

The names in `__all__` are the public API. They load on first use, so that importing one part of the
package does not import the others, and torch loads only when something is untangled.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Chat",
    "Conversation",
    "Hit",
    "Item",
    "Message",
    "Network",
    "Placement",
    "Search",
    "Stream",
    "Summary",
    "UnbraidError",
    "find_items",
    "read_chat",
    "summarize",
    "untangle",
    "who_answers_whom",
]

if TYPE_CHECKING:
    from unbraid.adapters.files import Chat, read_chat
    from unbraid.api import Search, Stream, find_items, summarize, untangle, who_answers_whom
    from unbraid.core.errors import UnbraidError
    from unbraid.core.items import Item, Summary
    from unbraid.core.message import Conversation, Message, Placement
    from unbraid.core.network import Network
    from unbraid.core.search.memory import Hit
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'unbraid' has no attribute {name!r}")
        return getattr(import_module("unbraid.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
