"""JSON Lines, in ASCII so that no console's code page can alter them.

Where there are several channels, each line names its own.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from unbraid.core.message import Placement
from unbraid.report.contents import Report


def render_placements(channels: Mapping[str, Iterable[Placement]]) -> Iterator[str]:
    """One line for each message."""
    for name, placements in channels.items():
        for placement in placements:
            fields = {
                "id": placement.id,
                "conversation": placement.conversation,
                "parent": placement.parent,
                "confidence": placement.confidence,
                "candidates": placement.candidates,
            }
            if len(channels) > 1:
                fields["channel"] = name
            yield f"{json.dumps(fields)}\n"


def render_items(reports: Sequence[Report]) -> Iterator[str]:
    """One line for each item, with message ids for its opening and its outcome."""
    for report in reports:
        for item in report.items:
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
                "replies": len(report.replies(item)),
                "importance": item.importance,
                "confidence": item.confidence,
            }
            if item.titled_by_model or item.gist:
                fields |= {"titled_by_model": item.titled_by_model, "gist": item.gist}
            if len(reports) > 1:
                fields["channel"] = report.name
            yield f"{json.dumps(fields)}\n"
