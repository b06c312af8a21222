"""The values that pass between every part of Unbraid."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

_TICKS = frozenset(
    ("✅", "✔", "☑", "white_check_mark", "heavy_check_mark", "ballot_box_with_check", "solved")
)
_EYES = frozenset(("👀", "eyes"))


@dataclass(frozen=True, slots=True)
class Reaction:
    """An emoji under a message.

    Attributes:
        emoji: The character, or its name without colons.
        person: The `author` who put it there. Empty where the platform only counts.
        by_manager: Whether that person manages the channel.
        count: How many people it stands for. 0 if it was taken back.
        time: When it was put there or taken back, if that is known.
    """

    emoji: str
    person: str = ""
    by_manager: bool = False
    count: int = 1
    time: datetime | None = field(default=None, compare=False)

    @property
    def is_tick(self) -> bool:
        return self.emoji in _TICKS

    @property
    def is_eyes(self) -> bool:
        return self.emoji in _EYES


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
        title: The title of the forum post that it opens. It opens a conversation and an item.
        reactions: They take no part in comparing messages.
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
    title: str | None = None
    reactions: tuple[Reaction, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if self.time.tzinfo is None:
            object.__setattr__(self, "time", self.time.replace(tzinfo=UTC))

    @property
    def name(self) -> str:
        """The author as people see them."""
        return self.author_name or self.author

    @property
    def titled_text(self) -> str:
        """Its text, under its title if it has one."""
        return f"{self.title}\n{self.text}" if self.title else self.text

    @property
    def in_thread(self) -> bool:
        """Whether it is a reply inside a thread, and not the thread's first message."""
        return self.thread not in (None, self.id)

    def with_managers(self, managers: Container[str]) -> Self:
        """The message, with the reactions of these people marked as a manager's."""
        reactions = []
        for reaction in self.reactions:
            is_theirs = bool(reaction.person) and reaction.person in managers
            reactions.append(replace(reaction, by_manager=True) if is_theirs else reaction)
        return replace(self, reactions=tuple(reactions)) if reactions else self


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
