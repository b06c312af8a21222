"""JSON Lines, in ASCII so that no console's code page can alter them."""

import json
from collections.abc import Iterable, Iterator

from unbraid.core.items import Item
from unbraid.core.message import Placement


def render_placements(placements: Iterable[Placement]) -> Iterator[str]:
    """One line for each message."""
    for placement in placements:
        fields = {
            "id": placement.id,
            "conversation": placement.conversation,
            "parent": placement.parent,
            "confidence": placement.confidence,
            "candidates": placement.candidates,
        }
        yield f"{json.dumps(fields)}\n"


def render_items(items: Iterable[Item]) -> Iterator[str]:
    """One line for each item, with message ids for its opening and its outcome."""
    for item in items:
        fields = {
            "id": item.id,
            "conversation": item.conversation,
            "messages": item.messages,
            "kind": item.kind,
            "status": item.status,
            "waiting_on": item.waiting_on,
            "title": item.title,
            "opening": item.opening.message,
            "outcome": item.outcome.message if item.outcome else None,
            "importance": item.importance,
            "confidence": item.confidence,
        }
        if item.titled_by_model or item.gist:
            fields |= {"titled_by_model": item.titled_by_model, "gist": item.gist}
        yield f"{json.dumps(fields)}\n"
