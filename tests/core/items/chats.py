"""Made-up conversations, written as `author: text`."""

import re
from datetime import UTC, datetime, timedelta

from unbraid.core.items import Item, Reader, Summary, find_items, summarize
from unbraid.core.message import Conversation, Message, Placement

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


def chat(*lines: str, minute: float = 0) -> Conversation:
    """One message a minute, each answering the one before. Ids are minutes, and `bot` is one."""
    messages = []
    for at, line in enumerate(lines):
        author, _, text = line.partition(": ")
        time, mentions = START + timedelta(minutes=minute + at), tuple(re.findall(r"@(\w+)", text))
        messages.append(
            Message(f"{minute + at:g}", time, author, text, mentions, bot=author == "bot")
        )
    parents = [None, *(each.id for each in messages)]
    placements = [
        Placement(each.id, messages[0].id, parents[at], 1.0) for at, each in enumerate(messages)
    ]
    return Conversation(messages[0].id, tuple(messages), tuple(placements))


def summary(*lines: str) -> Summary:
    return summarize([chat(*lines)])[0]


def items(*conversations: Conversation) -> list[Item]:
    return find_items(conversations, Reader.load())
