"""From the store to private pages that fit the platform."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.contract.view import Button, Line, View, line
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store, model_queue
from unbraid.bot.store.state import read_state
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.conversation import (
    PAGE_MESSAGES,
    THREAD_LINKS,
    conversation_page,
    thread_page,
)
from unbraid.bot.views.digests import choose_for_digest, digest_page
from unbraid.bot.views.items import ListedItem, QuotedItem, quote_items
from unbraid.bot.views.listings import PAGE_ITEMS, Listing, join_listings, load_listing
from unbraid.bot.views.lists import ListFrame, list_page
from unbraid.bot.views.opening import OpenedItem, open_item
from unbraid.bot.views.people import count_answers, people_page
from unbraid.bot.views.search import Searcher
from unbraid.bot.views.welcome import welcome_view


class Presenter:
    """It loads and renders. People's words are taken from the messages each time."""

    def __init__(
        self, store: Store, platform: Platform, backfill: Backfill, settings: ServiceSettings
    ) -> None:
        self._backfill = backfill
        self._store = store
        self._platform = platform
        self._settings = settings
        self._retention_days = settings.retention_days
        self.searcher = Searcher(store, settings.retention_days)

    async def listing(self, channel: Channel, query: Query) -> Listing:
        """All that a query could show of one channel."""
        return await load_listing(self._store, channel, query, self._retention_days)

    async def digest_listing(
        self, owner: Channel, query: Query, sources: Sequence[Channel]
    ) -> Listing:
        """All that a digest could show of some channels."""
        for source in sources if self._settings.llm_url else ():
            await model_queue.note_asked(self._store, source)
        if list(sources) == [owner]:
            return await self.listing(owner, query)
        parts = [await self.listing(source, query) for source in sources]
        return replace(join_listings(owner, query, parts), sources=sources)

    async def page(
        self,
        listing: Listing,
        caveats: Sequence[Line] = (),
        *,
        public: bool = False,
        extra_buttons: Sequence[Button] = (),
    ) -> tuple[Page, list[ListedItem]]:
        """As much of a listing as fits one screen, and the items that it shows."""
        query = listing.query
        if query.offset >= len(listing.items):
            query = replace(query, offset=0)
        all_caveats = list(caveats)
        for gaps in listing.gaps:
            all_caveats += gaps.lines()
        frame = ListFrame(
            listing.channel,
            query,
            listing.totals,
            all_caveats,
            public,
            extra_buttons,
            listing.sources,
        )

        if query.kind == "people":
            answers = await count_answers(self._store, listing)
            with_ties = self._platform.may_show_ties
            return people_page(self.builder(), frame, answers, with_ties=with_ties), []
        if query.is_scheduled:
            candidates = choose_for_digest(listing.items)
        else:
            end = frame.totals.major if query.offset < frame.totals.major else frame.totals.items
            candidates = list(listing.items[query.offset : end][:PAGE_ITEMS])
        # The outbox checks a public page with the platform itself.
        quoted = await (quote_items(self._store, candidates) if public else self.quote(candidates))
        page, size = self.items_page(frame, quoted)
        return page, [each.listed for each in quoted[:size]]

    async def quote(self, items: Sequence[ListedItem]) -> list[QuotedItem]:
        """The items' text, checked with the platform where an edit may have gone unseen."""
        quoted = await quote_items(self._store, items)
        messages = {each.channel: each.messages for each in quoted}
        is_current = True
        for channel, by_id in messages.items():
            is_current &= await self._backfill.confirm(channel, list(by_id.values()))
        return quoted if is_current else await quote_items(self._store, items)

    def items_page(self, frame: ListFrame, quoted: Sequence[QuotedItem]) -> tuple[Page, int]:
        """A list or a digest of as many of the items as fit, and how many those are."""
        write = digest_page if frame.query.is_scheduled else list_page
        return self.fitted(len(quoted), lambda builder, size: write(builder, frame, quoted[:size]))

    async def open(
        self, channel: Channel, message_id: str, until: datetime = NEVER
    ) -> OpenedItem | None:
        """The item that holds a message, or held it."""
        state = await read_state(self._store, channel)
        oldest = state.oldest_kept(now(), self._retention_days)
        return await open_item(self._store, channel, message_id, oldest, until)

    def conversation(
        self,
        opened: OpenedItem,
        *,
        public: bool = False,
        remark: str = "",
        caveats: Sequence[Line] = (),
    ) -> tuple[Page, int]:
        """As many of a conversation's messages as fit one screen, and how many those are."""
        notes = [line(remark), *caveats] if remark else caveats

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
        state = await read_state(self._store, channel)
        days = state.retention_days(self._retention_days)
        return welcome_view(channel, days, self._settings, self._platform.reads_uninvited)

    def builder(self) -> PageBuilder:
        """A builder for one page."""
        return PageBuilder(self._platform.permalink)

    def fitted(self, largest: int, write: Callable[[PageBuilder, int], Page]) -> tuple[Page, int]:
        """The page of the largest size that the platform takes, and that size."""
        size = largest
        page = write(self.builder(), size)
        while size > 1 and not self._platform.fits(page.view):
            size -= 1
            page = write(self.builder(), size)
        return page, size
