"""Verbatim runs of a message."""

from unbraid.core.message import Message
from unbraid.core.summary.values import Excerpt


def clip(text: str, limit: int) -> str:
    """The text in at most `limit` characters, cut between words and marked with `…` if it is longer."""
    text = text.strip()
    if len(text) <= limit:
        return text
    head = text[:limit]
    return (head.rpartition(" ")[0] or head[:-1]).rstrip() + "…"


def excerpt(message: Message, limit: int = 240) -> Excerpt:
    """The message's main point in at most `limit` characters."""
    return Excerpt(message.id, message.author, message.name, clip(message.text, limit))
