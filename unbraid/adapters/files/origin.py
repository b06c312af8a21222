"""Where a saved channel lies on its platform, and the links back to its messages."""

import re
from dataclasses import dataclass
from typing import Literal

from unbraid.core.message import Message

Audience = Literal["public", "private", "direct"]

_ID = re.compile(r"@me|[A-Za-z0-9]{1,30}(?:\.\d{1,10})?")


@dataclass(frozen=True, slots=True)
class Origin:
    """A channel on its platform.

    Attributes:
        platform: Which that is.
        channel: The channel's id.
        space: A Discord server's id, or a Slack workspace's address. Empty where it is unknown.
    """

    platform: Literal["slack", "discord"]
    channel: str
    space: str = ""

    def link(self, message: Message, slack_address: str | None = None) -> str | None:
        """A message's address, unless a part of it is unknown or is no id."""
        own = message.id.partition("~")[0]
        thread = message.thread if message.in_thread else None
        if not all(_ID.fullmatch(each) for each in (self.channel, own, thread or own)):
            return None
        if self.platform == "discord":
            # A forum's post is a thread that holds its own first message.
            place = thread or (own if message.title else self.channel)
            link = f"https://discord.com/channels/{self.space}/{place}/{own}"
            return link if _ID.fullmatch(self.space) else None
        address = (slack_address or self.space).rstrip("/")
        if not address:
            return None
        link = f"{address}/archives/{self.channel}/p{own.replace('.', '')}"
        return f"{link}?thread_ts={thread}&cid={self.channel}" if thread else link
