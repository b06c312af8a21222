"""What a summary holds. All text in it is people's own, and is to be escaped before it is shown."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["unanswered", "answered", "solved", "discussion"]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """An unbroken run of one message's text, with `…` where the message goes on.

    Attributes:
        message: The message's id.
        author: The message's `author`.
        name: The author as people see them.
        text: May hold line breaks, since joining the lines of a command would change it.
    """

    message: str
    author: str
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Participant:
    """Someone who wrote in a conversation, and how many of its messages."""

    author: str
    name: str
    messages: int


@dataclass(frozen=True, slots=True)
class Summary:
    """One conversation at a glance.

    Attributes:
        id: The conversation's id.
        title: One line. Empty only when no message has any text, which makes the conversation
            noise.
        title_message: The id of the message that the title quotes, or None for a title that a
            person gave.
        opening: The question or the point that it starts from, which need not be in its first
            message.
        outcome: Its key answer or its outcome, if it has one.
        status: Where it stands.
        participants: The opening's author, then the others by how much they wrote.
        size: How many messages it has.
        started: When its first message was posted.
        ended: When its last message was posted.
        noise: Whether it is greetings, chatter, notices or bots alone, to be counted and not
            listed.
        importance: Higher for what a reader should see first. Zero for noise.
    """

    id: str
    title: str
    title_message: str | None
    opening: Excerpt
    outcome: Excerpt | None
    status: Status
    participants: tuple[Participant, ...]
    size: int
    started: datetime
    ended: datetime
    noise: bool
    importance: float

    @property
    def quoted(self) -> frozenset[str]:
        """The ids of the messages whose text it shows."""
        ids = (
            self.title_message,
            self.opening.message,
            self.outcome.message if self.outcome else None,
        )
        return frozenset(each for each in ids if each is not None)
