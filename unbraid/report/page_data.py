"""A report as the JSON that the page's `chat.js` reads.

Messages, people and conversations refer to each other by position. The messages come as one list
for each field, which keeps a long chat's page small.
"""

from collections.abc import Mapping
from datetime import UTC

from unbraid.core.items import Excerpt, Item
from unbraid.core.message import Message
from unbraid.report.contents import OTHER_MESSAGES, Report
from unbraid.report.digest import GIST, outcome_label, standing, status_label, title_of
from unbraid.report.wording import harmless, one_line


def page_data(report: Report) -> dict[str, object]:
    """Everything that the page shows."""
    messages, placements = report.messages, report.placements
    positions = {message.id: position for position, message in enumerate(messages)}
    names = {message.author: one_line(message.name) for message in messages}
    people = {author: position for position, author in enumerate(names)}
    conversation_ids = dict.fromkeys(placement.conversation for placement in placements)
    conversations = {key: position for position, key in enumerate(conversation_ids)}
    colours = {key: listed.colour for key, listed in report.listed.items()}
    digest = []
    for heading, items in report.digest.items():
        digest.append({"heading": heading, "items": [_item(item, positions) for item in items]})
    return {
        "dated": report.dated,
        "otherMessages": OTHER_MESSAGES,
        "people": [{"id": harmless(author), "name": name} for author, name in names.items()],
        "colours": [colours.get(key) for key in conversations],
        "digest": digest,
        "messages": {
            "id": [harmless(message.id) for message in messages],
            "time": [_wall_clock(message, report) for message in messages],
            "author": [people[message.author] for message in messages],
            "text": [harmless(message.text) for message in messages],
            "kind": [_kind(message) for message in messages],
            "conversation": [conversations[placement.conversation] for placement in placements],
            "parent": [positions.get(placement.parent or "") for placement in placements],
            "confidence": [round(placement.confidence, 2) for placement in placements],
        },
    }


def _wall_clock(message: Message, report: Report) -> int:
    """Its time in the report's zone, as if that were UTC, so that every reader sees the same."""
    return int(message.time.astimezone(report.zone).replace(tzinfo=UTC).timestamp())


def _kind(message: Message) -> str:
    if message.system:
        return "notice"
    return "bot" if message.bot else ""


def _item(item: Item, positions: Mapping[str, int]) -> dict[str, object]:
    return {
        "title": title_of(item),
        "standing": standing(item),
        "doubtful": item.doubtful,
        "label": status_label(item),
        "outcomeLabel": outcome_label(item),
        "messages": [positions[message] for message in item.messages],
        "opening": _excerpt(item.opening, positions),
        "outcome": _excerpt(item.outcome, positions) if item.outcome else None,
        "gist": {"label": GIST, "text": item.gist} if item.gist else None,
    }


def _excerpt(excerpt: Excerpt, positions: Mapping[str, int]) -> dict[str, object]:
    return {"message": positions[excerpt.message], "text": harmless(excerpt.text)}
