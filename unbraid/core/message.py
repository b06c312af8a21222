"""The values that pass between every part of Unbraid."""

from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True, slots=True)
class Message:
    """One chat message.

    Attributes:
        id: Unique in its channel.
        time: When it was posted. A time without a zone is read as UTC.
        author: Who posted it: any string that is the same for all their messages.
        text: Plain text, with mentions written as `@name`.
        mentions: The `author` of each person whom it mentions.
        reply_to: The id of the message that it answers through the platform's own reply.
        thread: The id of the first message of the platform's thread that holds it.
        bot: Whether a program posted it.
        system: Whether it is a notice, such as a join. Notices stand alone.
        author_name: What others call the author, where `author` is an opaque id.
    """

    id: str
    time: datetime
    author: str
    text: str
    mentions: tuple[str, ...] = ()
    reply_to: str | None = None
    thread: str | None = None
    bot: bool = False
    system: bool = False
    author_name: str | None = None

    def __post_init__(self) -> None:
        if self.time.tzinfo is None:
            object.__setattr__(self, "time", self.time.replace(tzinfo=UTC))

    @property
    def name(self) -> str:
        """The author as people see them."""
        return self.author_name or self.author


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a message belongs.

    Attributes:
        id: The message's id.
        conversation: The id of its conversation, which is that of the message that opened it.
        parent: The id of the message that it answers, or None for an opener.
        confidence: The probability that the conversation is right.
        candidates: Up to 20 earlier ids, the likeliest parent first.
    """

    id: str
    conversation: str
    parent: str | None
    confidence: float
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    """Messages that belong together, oldest first, and the placement of each."""

    id: str
    messages: tuple[Message, ...]
    placements: tuple[Placement, ...]
