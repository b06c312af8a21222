"""From the store to private pages that fit the platform."""

from collections.abc import Callable, Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.contract.view import Line, View
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store
from unbraid.bot.store.state import read_state
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.conversation import (
    PAGE_MESSAGES,
    THREAD_LINKS,
    conversation_page,
    thread_page,
)
from unbraid.bot.views.items import ListedItem, QuotedItem, quote_items
from unbraid.bot.views.listings import Listing, load_listing
from unbraid.bot.views.opening import OpenedItem, open_item
from unbraid.bot.views.search import Searcher
from unbraid.bot.views.welcome import welcome_view


class Presenter:
    """It loads and renders. People's words are taken from the messages each time."""

    def __init__(
        self, store: Store, platform: Platform, backfill: Backfill, settings: ServiceSettings
    ) -> None:
        self._backfill = backfill
        self.store = store
        self.platform = platform
        self.settings = settings
        self._retention_days = settings.retention_days
        self.searcher = Searcher(store, settings.retention_days)

    async def listing(self, channel: Channel, query: Query) -> Listing:
        """All that a query could show of one channel."""
        return await load_listing(self.store, channel, query, self._retention_days)

    async def quote(self, items: Sequence[ListedItem]) -> list[QuotedItem]:
        """The items' text, checked with the platform where an edit may have gone unseen."""
        quoted = await quote_items(self.store, items)
        messages = {each.channel: each.messages for each in quoted}
        is_current = True
        for channel, by_id in messages.items():
            is_current &= await self._backfill.confirm(channel, list(by_id.values()))
        return quoted if is_current else await quote_items(self.store, items)

    async def open(
        self, channel: Channel, message_id: str, until: datetime = NEVER
    ) -> OpenedItem | None:
        """The item that holds a message, or held it."""
        state = await read_state(self.store, channel)
        oldest = state.oldest_kept(now(), self._retention_days)
        return await open_item(self.store, channel, message_id, oldest, until)

    def conversation(
        self,
        opened: OpenedItem,
        *,
        public: bool = False,
        remark: Line = (),
        caveats: Sequence[Line] = (),
    ) -> tuple[Page, int]:
        """As many of a conversation's messages as fit one screen, and how many those are."""
        notes = [remark, *caveats] if remark else caveats

        def write(builder: PageBuilder, size: int) -> Page:
            return conversation_page(builder, opened, size, public=public, notes=notes)

        return self.fitted(PAGE_MESSAGES, write)

    def thread(self, opened: OpenedItem) -> Page:
        """What the top of an item's thread says."""

        def write(builder: PageBuilder, size: int) -> Page:
            return thread_page(builder, opened.quoted, opened.own_messages, size)

        page, _ = self.fitted(THREAD_LINKS, write)
        return page

    async def welcome(self, channel: Channel) -> View:
        """What somebody new is told."""
        state = await read_state(self.store, channel)
        days = state.retention_days(self._retention_days)
        return welcome_view(channel, days, self.settings, self.platform.reads_uninvited)

    def builder(self) -> PageBuilder:
        """A builder for one page."""
        return PageBuilder(self.platform.permalink)

    def fitted(self, largest: int, write: Callable[[PageBuilder, int], Page]) -> tuple[Page, int]:
        """The page of the largest size that the platform takes, and that size."""
        size = largest
        page = write(self.builder(), size)
        while size > 1 and not self.platform.fits(page.view):
            size -= 1
            page = write(self.builder(), size)
        return page, size
