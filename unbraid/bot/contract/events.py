"""What happens on a platform, in words that every platform shares.

Events may be repeated and may come in any order. An adapter never reports the bot's own posts.
"""

from dataclasses import dataclass, field
from datetime import datetime

from unbraid.core.message import Message, Reaction


@dataclass(frozen=True, slots=True)
class Space:
    """A Slack workspace or a Discord server. No id holds a colon, bar, brace or white space."""

    platform: str
    id: str

    def __str__(self) -> str:
        return f"{self.platform}:{self.id}"

    @property
    def outbox(self) -> "Channel":
        """Not a channel of the platform. It owns the personal digests, and holds no messages."""
        return Channel(self, "direct")

    def inbox_of(self, person: str) -> "Channel":
        """A person's direct messages with the bot, as a place to post to."""
        return Channel(self, f"@{person}")


@dataclass(frozen=True, slots=True)
class Channel:
    """A channel, with those of its threads that all its readers can read."""

    space: Space
    id: str

    def __str__(self) -> str:
        return f"{self.space}:{self.id}"

    @property
    def recipient(self) -> str | None:
        """Whose direct messages it stands for, if anybody's."""
        return self.id[1:] if self.id.startswith("@") else None

    @classmethod
    def parse(cls, text: str) -> "Channel":
        """The inverse of `str`."""
        platform, space, channel = text.split(":")
        return cls(Space(platform, space), channel)


@dataclass(frozen=True, slots=True)
class Revision:
    """A message as first posted, or after the edit made at `edited`. The latest edit wins."""

    message: Message
    edited: datetime | None = None


@dataclass(frozen=True, slots=True)
class Posted:
    """A message was posted or edited."""

    channel: Channel
    revision: Revision


@dataclass(frozen=True, slots=True)
class Deleted:
    """Messages were deleted."""

    channel: Channel
    ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Reacted:
    """A person added a reaction or, with a `count` of 0, took it back. The latest wins."""

    channel: Channel
    message: str
    reaction: Reaction
    time: datetime


@dataclass(frozen=True, slots=True)
class ThreadDeleted:
    """A thread was deleted with all its replies, and the platform does not list them."""

    channel: Channel
    thread: str


@dataclass(frozen=True, slots=True)
class ChannelJoined:
    """The bot can now read a channel, or its events may have been missed. Its history is read."""

    channel: Channel


@dataclass(frozen=True, slots=True)
class ChannelRemoved:
    """A channel was deleted, or the bot was taken out of it. Its messages are purged."""

    channel: Channel


@dataclass(frozen=True, slots=True)
class ChannelMoved:
    """A channel has a new id, and the old one is dead. Its messages and posts keep their ids."""

    old: Channel
    new: Channel


@dataclass(frozen=True, slots=True)
class SpaceConnected:
    """Events of a space now arrive, and earlier ones may have been missed.

    It is sent on start, on joining and after an outage. `credential` is a hash of the token, on a
    platform where a token stands for one space.
    """

    space: Space
    credential: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class SpaceRemoved:
    """The bot was removed from a space. Its messages are purged."""

    space: Space


@dataclass(frozen=True, slots=True)
class CredentialRevoked:
    """A token is dead for good, and cannot say whose it was. The space that used it is purged."""

    platform: str
    credential: str


Event = (
    Posted
    | Deleted
    | Reacted
    | ThreadDeleted
    | ChannelJoined
    | ChannelRemoved
    | ChannelMoved
    | SpaceConnected
    | SpaceRemoved
    | CredentialRevoked
)
