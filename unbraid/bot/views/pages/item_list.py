"""A period's items, a screen at a time. Digests, catch-ups and reminders build on it."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Button, ChannelName, Line, View, When, line
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.gaps import gap_lines
from unbraid.bot.views.items import ListedItem, QuotedItem, quote_items
from unbraid.bot.views.listings import PAGE_ITEMS, Listing, Totals
from unbraid.bot.views.lists import ListFrame, list_sections, opening_menu, paging_buttons
from unbraid.bot.views.pages.base import PageType, Visit
from unbraid.bot.views.post_records import (
    PostRecord,
    recall,
    remember,
    unless_unread,
    with_record,
)
from unbraid.bot.views.presenter import Presenter
from unbraid.core.words import count


class ItemList(PageType):
    """What happened in one channel, the most important first."""

    kind = "list"
    title = "What happened"
    share_label = "Share to channel"
    implied_status = ""

    @property
    def shared_as(self) -> Query | None:
        return self.query

    async def load(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel]
    ) -> Listing:
        """All that it could show."""
        return await presenter.listing(channel, self.query)

    def choose(self, listing: Listing, offset: int) -> list[ListedItem]:
        """The most that one screen may show."""
        totals = listing.totals
        end = totals.major if offset < totals.major else totals.items
        return list(listing.items[offset:end][:PAGE_ITEMS])

    def overview(self, frame: ListFrame) -> Line:
        """The line above the items."""
        place = (" in ", ChannelName(frame.channel.id), " since ", When(frame.query.since))
        if not frame.totals.messages:
            return line("No messages", *place, ".")
        return line(count(frame.totals.items, "item"), *place, size_of(frame.totals))

    def write(self, builder: PageBuilder, frame: ListFrame, shown: Sequence[QuotedItem]) -> Page:
        """The screen that shows these items."""
        buttons = paging_buttons(frame, len(shown))
        if not frame.public and any(quoted.channel == frame.channel for quoted in shown):
            share = Action("share", frame.channel.id, origin=frame.query)
            buttons.append(Button(self.share_label, str(share)))
        buttons += frame.extra_buttons
        sections = list_sections(builder, frame, self.overview(frame), shown, self.implied_status)
        menus = opening_menu(builder, shown, frame.query, frame.query.offset + 1)
        return builder.page(View(self.title, sections, menus, tuple(buttons)))

    async def show(self, visit: Visit) -> View:
        await visit.bring_up_to_date([(visit.channel, None)])
        listing = await self.load(visit.presenter, visit.channel, [visit.channel])
        view, _ = await self.screen(visit, listing)
        return view

    async def screen(
        self, visit: Visit, listing: Listing, buttons: Sequence[Button] = ()
    ) -> tuple[View, int]:
        """As much of a listing as fits one private screen, and how many items that is."""
        frame = replace(self._frame(listing, visit.caveats), extra_buttons=buttons)
        quoted = await visit.presenter.quote(self.choose(listing, frame.query.offset))
        page, size = self._fitted(visit.presenter, frame, quoted)
        return page.view, size

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        if record:
            return await self._post_again(presenter, channel, sources, PostRecord.unpack(record))
        listing = await self.load(presenter, channel, sources)
        if not listing.items and not any(gaps.is_unread for gaps in listing.gaps):
            return None
        frame = replace(self._frame(listing, ()), posted=now())
        # The outbox checks a public page with the platform itself.
        quoted = await quote_items(presenter.store, self.choose(listing, frame.query.offset))
        page, size = self._fitted(presenter, frame, quoted)
        shown = [each.listed for each in quoted[:size]]
        remembered = await remember(presenter.store, channel, shown)
        first = PostRecord(remembered, listing.totals, tuple(listing.gaps), posted=frame.posted)
        return await unless_unread(presenter.store, channel, with_record(page, first, shown))

    async def _post_again(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: PostRecord
    ) -> Page | None:
        """A dropped entry stays in the record, so that dropping it can be undone."""
        held = await quote_items(presenter.store, await recall(presenter, channel, record, sources))
        dropped = [each for each in held if self.is_scheduled and each.listed.note.dropped]
        quoted = [each for each in held if each not in dropped]
        if not quoted or record.totals is None:
            return None
        gaps = [each for each in record.gaps if Channel(channel.space, each.channel) in sources]
        totals = _without(record.totals, len(record.items) - len(held))
        were_open = sum(shown.item["status"] == "unanswered" for shown in record.items)
        closed = were_open - sum(each.listed.is_open for each in held)
        totals = replace(totals, open_questions=totals.open_questions - closed)
        frame = ListFrame(
            channel,
            self.query,
            _without(totals, len(dropped)),
            gap_lines(gaps),
            sources=() if list(sources) == [channel] else sources,
            posted=record.posted or self.query.until,
        )
        page, _ = self._fitted(presenter, frame, quoted)
        awaited = page.other_sources | {each.listed.id for each in dropped}
        shown = [each.listed for each in held]
        remembered = await remember(presenter.store, channel, shown)
        record = replace(record, items=remembered, totals=totals)
        return with_record(replace(page, other_sources=awaited), record, shown)

    def _frame(self, listing: Listing, caveats: Sequence[Line]) -> ListFrame:
        query = listing.query
        if query.offset >= len(listing.items):
            query = replace(query, offset=0)
        all_caveats = [*caveats, *gap_lines(listing.gaps)]
        return ListFrame(
            listing.channel, query, listing.totals, all_caveats, sources=listing.sources
        )

    def _fitted(
        self, presenter: Presenter, frame: ListFrame, quoted: Sequence[QuotedItem]
    ) -> tuple[Page, int]:
        def write(builder: PageBuilder, size: int) -> Page:
            return self.write(builder, frame, quoted[:size])

        return presenter.fitted(len(quoted), write)


def size_of(totals: Totals) -> str:
    """The end of an overview: the period's messages and open questions."""
    size = count(totals.messages, "message")
    if totals.open_questions:
        size += f", {count(totals.open_questions, 'open question')}"
    return f" ({size})."


def _without(totals: Totals, gone: int) -> Totals:
    return replace(totals, items=totals.items - gone, major=totals.major - gone)
