"""What every kind of page declares, and what it is given."""

from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar, Protocol

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.view import Inline, Line, View, notice
from unbraid.bot.store import Store
from unbraid.bot.store.posts import Post
from unbraid.bot.views.builder import Page
from unbraid.bot.views.presenter import Presenter


class Visit(Protocol):
    """One person's request for a page. `RequestContext` is one, and describes the rest."""

    channel: Channel
    store: Store
    presenter: Presenter
    caveats: list[Line]
    is_partial: bool

    @property
    def person(self) -> str: ...

    @property
    def here(self) -> Channel: ...

    def add_caveat(self, *words: Inline | str, passing: bool = True) -> None: ...

    async def unmuted_channels(self) -> list[Channel]: ...

    async def followed_channels(self) -> list[Channel]: ...

    async def bring_up_to_date(
        self, periods: Sequence[tuple[Channel, datetime | None]]
    ) -> None: ...


class PageType:
    """One kind of page, which loads and shows itself in private, in public or both.

    Attributes:
        kind: Its name in queries. That is in Redis and in buttons, so it never changes.
        spans_channels: Whether it covers the asker's channels, and so checks access itself.
            Otherwise the asker must be able to view the one channel that it is about.
        is_scheduled: Whether a schedule posts it.
        is_reply: Whether its post is attached to the query's `message`.
        starts_thread: Whether its post starts a thread on that message, and names it.
        needs_all_sources: Whether its post is given up if one of its channels may not be shown.
        problem_field: The field of a channel's state that says why its post was refused.
    """

    kind: ClassVar[str] = ""
    spans_channels: ClassVar[bool] = False
    is_scheduled: ClassVar[bool] = False
    is_reply: ClassVar[bool] = False
    starts_thread: ClassVar[bool] = False
    needs_all_sources: ClassVar[bool] = False
    problem_field: ClassVar[str] = ""

    def __init__(self, query: Query) -> None:
        self.query = query

    @property
    def shared_as(self) -> Query | None:
        """What "Share to channel" posts of it, if it can be shared."""
        return None

    async def show(self, visit: Visit) -> View:
        """The page as it is now, for one person."""
        return notice("That button no longer works.")

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        """The page for a public post, or None if there is nothing to show.

        `sources` are the channels that it may draw on now. `record` is that of the page which was
        first sent, if one was.
        """
        return None

    async def before_sending(self, store: Store, channel: Channel, post: Post) -> None:
        """Act on a post whose record is now final. It may be called again for the same post."""

    async def after_refusal(self, store: Store, channel: Channel, post: Post) -> None:
        """Undo that, for a post that will never be made."""
