"""The two sides of the border between the service and an adapter."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from unbraid.bot.contract.events import Channel, Event, Revision, Space
from unbraid.bot.contract.view import Prompt, View
from unbraid.core.message import Message, Reaction

# What an app that was installed with fewer rights may have to do without.
Feature = Literal["reactions", "direct messages"]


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
    """The call was refused, and would be again. The asker is shown the text: say what to do."""


class GoneError(RefusedError):
    """The channel or post is gone, or the bot is not in the channel. From `history`, it purges."""


class StoreUnavailableError(Exception):
    """Redis does not hold the event: do not acknowledge it. The cause is already logged."""


class Responder(Protocol):
    """The private answer to one request, which the adapter has already acknowledged."""

    async def show(self, view: View) -> None:
        """Show the view to the asker alone, in place of the last. Called at most four times.

        A click in a private answer replaces that answer; one in a public post starts a new one.
        """

    async def show_progress(self, view: View) -> None:
        """Say that work is under way.

        Where the answer could not replace the note, it is left out unless the wait is long.
        """

    async def show_aside(self, view: View) -> None:
        """After the answer, show the asker a second view, which leaves the first standing."""


@dataclass(frozen=True, slots=True)
class Request:
    """Who asks, and where.

    Attributes:
        channel: In a thread, the one that holds it. In their Home, their inbox.
        user: The asker's id.
        responder: Where the answer goes.
        timezone: The asker's, if known.
        time: When they asked, if known, by the platform's clock, which also dates its messages.
        name: The asker's display name.
        forum_post: The post that they have open, in a forum.
    """

    channel: Channel
    user: str
    responder: Responder
    timezone: str | None = None
    time: datetime | None = None
    name: str = ""
    forum_post: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """A message that names the bot. `command` is what follows, if the name comes first."""

    channel: Channel
    person: str
    message: str
    command: str
    thread: str | None = None


@dataclass(frozen=True, slots=True)
class Standing:
    """Who a person is in a channel.

    Attributes:
        name: Their display name.
        is_bot: Whether they are a program.
        manages: As `Platform.can_manage` has it, if they can read the channel.
        groups: The ids of their roles or user groups.
    """

    name: str
    is_bot: bool = False
    manages: bool = False
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ThreadOutline:
    """What a platform tells of a thread without its messages being read.

    Attributes:
        id: That of its first message.
        started: When that was posted.
        last: The id of its last message.
        latest: When that was posted.
        replies: How many messages follow the first, the bot's own and notices included.
        title: A forum post's.
        marks: What its name, tags and state put on its first message, as reactions.
        frozen_since: Since when nothing in it can have been edited.
    """

    id: str
    started: datetime
    last: str
    latest: datetime
    replies: int
    title: str | None = None
    marks: tuple[Reaction, ...] = ()
    frozen_since: datetime | None = None


# Gives the ids of those threads that are to be read.
ThreadFilter = Callable[[Sequence[ThreadOutline]], Awaitable[Collection[str]]]


class Service(Protocol):
    """What an adapter calls. Requests never raise, and may take minutes: acknowledge them first."""

    async def receive(self, event: Event) -> None:
        """Return once Redis holds the event, or raise `StoreUnavailableError`.

        Calls are batched.
        """

    async def catch_up(self, channel: Channel, revisions: Sequence[Revision]) -> int:
        """Store messages that were found in history, and count those that were new.

        It raises `StoreUnavailableError`, as `receive` does.
        """

    async def command(self, request: Request, text: str) -> None:
        """Answer what follows `/untangle`. A channel is written `<#id>` or `<#id|name>`."""

    async def command_with_options(
        self, request: Request, name: str, options: Mapping[str, str]
    ) -> None:
        """Answer a command whose arguments the platform gives by name. A channel is its id."""

    async def message_menu(self, request: Request, name: str, message_id: str) -> None:
        """Answer an entry of a message's menu."""

    async def welcome(self, request: Request) -> None:
        """Greet whoever added the bot to a channel."""

    async def mention(self, mention: Mention, request: Request | None) -> None:
        """Answer a mention once, however often it is reported.

        Without a request, which means no way to answer in private, the answer is a public reply
        that holds nobody's words. Its button has the action `RUN_MENTION`: when the mention's
        author presses it, pass their command to `command`.
        """

    def prompt_for(self, action: str) -> Prompt | None:
        """The dialog to open at once on this click, if any. Call `act` once it is submitted."""

    async def act(self, request: Request, action: str, text: str = "") -> None:
        """Answer a button, a menu's option, a submitted dialog, or a picker with the chosen id."""


class Platform(Protocol):
    """What the service calls. Calls raise `PlatformError`, and `post` never repeats itself."""

    @property
    def name(self) -> str:
        """The `platform` of its spaces."""

    @property
    def may_show_ties(self) -> bool:
        """Whether its policy lets a bot show who answers whom."""

    @property
    def reads_uninvited(self) -> bool:
        """Whether the bot reads every channel that it can see, without being added to each."""

    @property
    def can_whisper(self) -> bool:
        """Whether the bot can show one person something in a channel, unasked."""

    @property
    def features_off(self) -> Mapping[Feature, str]:
        """What this installation lacks the rights for, each with how to turn it on."""

    async def run(self, service: Service) -> None:
        """Deliver events until cancelled, then close.

        A bad token or set-up is an `UnbraidError`.
        """

    def serves(self, space: Space) -> bool:
        """Whether this process is connected for the space: on Discord, to its shard."""

    def is_forum(self, channel: Channel) -> bool:
        """Whether a channel has only threads, so that nothing can be posted to it."""

    def permalink(self, channel: Channel, message: Message) -> str:
        """The URL of a message."""

    def linked_message(self, channel: Channel, url: str) -> str | None:
        """The id in a pasted link, if it leads to a message of the channel or of its threads.

        A link need not tell whose thread it is: see that the channel holds the message.
        """

    def fits(self, view: View) -> bool:
        """Whether the view, once marked up, is within the platform's limits."""

    async def channels(self, space: Space) -> Sequence[Channel]:
        """The channels whose history the bot can read."""

    def history(
        self,
        channel: Channel,
        after: datetime,
        threads: Collection[str] = (),
        choose: ThreadFilter | None = None,
    ) -> AsyncGenerator[Sequence[Revision], None]:
        """Every message posted after a time, replies to older threads included, in pages.

        Messages outside threads come newest first. It waits out rate limits itself. A stored
        message that a finished run does not yield counts as deleted, so raise rather than yield
        less, as when the permission to read history is missing. `threads` are those known to have
        replies in the period, for a platform that cannot list replies by time. Of the threads that
        the platform outlines, only those that `choose` picks are read.
        """

    def older_history(
        self, channel: Channel, after: datetime, before: datetime
    ) -> AsyncGenerator[Sequence[Revision], None]:
        """What was posted outside threads between two times, or a forum's posts, newest first.

        Each page also has all that was ever said in its messages' threads.
        """

    async def read_post(self, channel: Channel, post: str, after: datetime) -> Sequence[Revision]:
        """A forum post's first message, however old, and its replies after a time."""

    async def fetch(self, channel: Channel, messages: Sequence[Message]) -> Sequence[Revision]:
        """Those of the messages that still exist, as `history` would give them now.

        It waits out rate limits itself. A message that is left out counts as deleted, so raise
        rather than give less.
        """

    async def can_read(self, channel: Channel, user: str) -> bool:
        """Whether the person can read the channel and its history now. False when unsure."""

    async def can_post(self, channel: Channel, user: str, *, in_thread: bool = False) -> bool:
        """Whether the person can post in the channel, or in its threads. False when unsure."""

    async def can_manage(self, channel: Channel, user: str) -> bool:
        """Whether the person manages the channel: on Slack, is an admin or its creator."""

    async def readable_among(self, channels: Sequence[Channel], user: str) -> list[Channel]:
        """`can_read` for channels of one space, asked afresh, in a few calls however many."""

    async def sources_within(self, target: Channel, sources: Sequence[Channel]) -> list[Channel]:
        """Those that all who can read `target` can read now. One in doubt is left out."""

    async def groups(self, space: Space) -> Mapping[str, str]:
        """The names of its roles or user groups, by id. Empty if the bot may not list them."""

    async def standings(
        self, channel: Channel, people: Collection[str], patience: float | None = None
    ) -> Mapping[str, Standing]:
        """Of any number of people at once, up to an hour old: never a check of what one may read.

        Strangers are left out, and so are those who are not found within `patience` seconds.
        """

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

        `reply_to` is a message to attach it to without a ping, where the platform has replies.
        This call and the three below also take a person's inbox as the channel.
        """

    async def whisper(
        self, channel: Channel, person: str, view: View, *, thread: str | None = None
    ) -> None:
        """Show one person a view, which cannot be found again. In their inbox, it is their Home."""

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        """The id of the bot's post marked with `key`, if one was made at any time since `after`."""

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        """Replace a post's content, keeping its mark."""

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        """Delete a post."""

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        """The thread on a message, started if it has none. `name` is people's words."""

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        """Rename a thread that the bot started, and leave any other thread as it is.

        It raises `RateLimitedError` instead of waiting, as the wait can be ten minutes.
        """
