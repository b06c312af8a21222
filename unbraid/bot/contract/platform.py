"""The two sides of the border between the service and an adapter."""

from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from unbraid.bot.contract.events import Channel, Event, Revision, Space
from unbraid.bot.contract.view import Prompt, View
from unbraid.core.message import Message


class PlatformError(Exception):
    """A call failed, and may or may not have taken effect: a 5xx, a time-out, a dropped connection.

    The text of this error and of those below never holds people's words or a token.
    """


class RateLimitedError(PlatformError):
    """The call was refused for now."""

    def __init__(self, retry_after: float) -> None:
        super().__init__(f"rate limited for {retry_after:g} s")
        self.retry_after = retry_after


class RefusedError(PlatformError):
    """The call was refused, and would be again. The text is shown to whoever asked: say what to grant or do."""


class GoneError(RefusedError):
    """The channel or post no longer exists, or the bot is not in the channel. From `history`, it causes a purge."""


class StoreUnavailableError(Exception):
    """Redis does not hold the event. Do not acknowledge it; the service has logged the cause and will backfill."""


class Responder(Protocol):
    """The private answer to one request, which the adapter has already acknowledged."""

    async def show(self, view: View) -> None:
        """Show the view to the asker alone, in place of what was last shown. Called at most four times.

        A click in a private answer replaces that answer; a click in a public post starts a new private one.
        """


@dataclass(frozen=True, slots=True)
class Request:
    """Who asks, and where. In a thread, `channel` is the one that holds it. `timezone` is the asker's, if known."""

    channel: Channel
    user: str
    responder: Responder
    timezone: str | None = None


class Service(Protocol):
    """What an adapter calls. Only `receive` raises; the others may take minutes, so acknowledge first."""

    async def receive(self, event: Event) -> None:
        """Return once Redis holds the event, or raise `StoreUnavailableError`. Concurrent calls are batched."""

    async def command(self, request: Request, text: str) -> None:
        """Answer what follows `/untangle`. A channel is written `<#id>` or `<#id|name>`."""

    async def command_with_options(
        self, request: Request, name: str, options: Mapping[str, str]
    ) -> None:
        """Answer a command whose arguments the platform gives by name. A channel is its id."""

    async def message_menu(self, request: Request, name: str, message_id: str) -> None:
        """Answer an entry of a message's menu."""

    def prompt_for(self, action: str) -> Prompt | None:
        """The dialog to open at once on this click, if any. Call `act` only when it is submitted, with its text."""

    async def act(self, request: Request, action: str, text: str = "") -> None:
        """Answer a button, a menu's option or a submitted dialog."""


class Platform(Protocol):
    """What the service calls. Calls raise `PlatformError`, and `post` is never repeated behind the service's back."""

    @property
    def name(self) -> str:
        """The `platform` of its spaces."""

    async def run(self, service: Service) -> None:
        """Connect and deliver events until cancelled, then close. Raise `UnbraidError` on a bad token or set-up."""

    def serves(self, space: Space) -> bool:
        """Whether this process is connected and answers for the space: on Discord, whether it holds its shard."""

    def permalink(self, channel: Channel, message: Message) -> str:
        """The URL of a message."""

    def fits(self, view: View) -> bool:
        """Whether the view, once marked up, is within the platform's limits. The service shortens it until it is."""

    async def channels(self, space: Space) -> Sequence[Channel]:
        """The channels whose history the bot can read."""

    def history(
        self, channel: Channel, after: datetime, threads: Collection[str] = ()
    ) -> AsyncGenerator[Sequence[Revision], None]:
        """Every message posted after a time, replies to older threads included, in pages, roughly newest first.

        It waits out rate limits itself. A stored message that a finished run does not yield counts as deleted,
        so raise rather than yield less, as when the permission to read history is missing.
        `threads` are those known to have replies in the period, for a platform that cannot list replies by time.
        """

    async def can_read(self, channel: Channel, user: str) -> bool:
        """Whether the person can read the channel and its history now. False when unsure."""

    async def can_post(self, channel: Channel, user: str) -> bool:
        """Whether the person can post in the channel. False when unsure."""

    async def can_manage(self, channel: Channel, user: str) -> bool:
        """Whether the person manages the channel (Discord), or is an admin or its creator (Slack)."""

    async def audience_within(self, target: Channel, source: Channel) -> bool:
        """Whether all who can read `target` can read `source`. False when unsure."""

    async def post(
        self,
        channel: Channel,
        view: View,
        *,
        key: str,
        thread: str | None = None,
        reply_to: str | None = None,
    ) -> str:
        """Post in public, marked with `key` (20 hex digits), and return the post's id.

        `reply_to` is a message to attach it to without a ping, where the platform has replies outside threads.
        """

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        """The id of the bot's post marked with `key`, if one was made after that time, however long ago."""

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        """Replace a post's content, keeping its mark."""

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        """Delete a post."""

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        """The thread on a message, started if it has none. `name` is people's words, up to 100 characters."""

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        """Rename a thread that the bot started, as its name quotes a message. Leave any other thread as it is."""
