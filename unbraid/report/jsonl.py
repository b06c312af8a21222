"""One JSON object for each message."""

import json
from collections.abc import Iterable, Iterator

from unbraid.core.message import Placement


def render_jsonl(placements: Iterable[Placement]) -> Iterator[str]:
    """The lines, in ASCII so that no console's code page can alter them."""
    for each in placements:
        fields = {
            "id": each.id,
            "conversation": each.conversation,
            "parent": each.parent,
            "confidence": each.confidence,
            "candidates": each.candidates,
        }
        yield f"{json.dumps(fields)}\n"
