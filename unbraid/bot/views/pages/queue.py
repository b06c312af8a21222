"""The queue of open questions: one channel's or all the asker's, everyone's or their own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import (
    MAX_BUTTONS,
    Button,
    ChannelName,
    Inline,
    Line,
    Menu,
    Section,
    Text,
    View,
    When,
    line,
)
from unbraid.bot.views.builder import TAKEN, UNANSWERED, Page, PageBuilder
from unbraid.bot.views.gaps import gap_lines, gaps_in
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.listings import Listing, Totals, only_open
from unbraid.bot.views.lists import ListFrame, left_out, paging_buttons, position
from unbraid.bot.views.pages.base import PageType, Visit
from unbraid.bot.views.pages.item_list import ItemList
from unbraid.bot.views.parts import footnotes, menu
from unbraid.bot.views.presenter import Presenter
from unbraid.bot.views.queue import HEADINGS, Queue, load_queue, question_line
from unbraid.core.words import count

_MENUS = {"Take it": "take", "Mark solved": "solve", "Not a question": "dismiss"}
# Four menus name each question, and a page has little room for them.
_OPTION_LENGTH = 28


class QueuePage(PageType):
    """`counterpart` is the kind that shows the asker's own in place of everyone's, or back."""

    counterpart: ClassVar[str]
    is_own: ClassVar[bool] = False

    async def show(self, visit: Visit, remark: Line = (), undo: Button | None = None) -> View:
        """After a mark, it says what was done, and offers to undo that."""
        presenter = visit.presenter
        channels = await visit.unmuted_channels() if self.spans_channels else [visit.channel]
        since = self.query.since if self.query.since > EPOCH else None
        await visit.bring_up_to_date([(channel, since) for channel in channels])
        owner = visit.person if self.is_own else None
        queue = await load_queue(presenter, channels, self.query, owner)
        days = presenter.settings.retention_days
        gaps = [await gaps_in(visit.store, channel, since, days) for channel in channels]
        caveats, total = [*visit.caveats, *gap_lines(gaps)], queue.sizes.total()
        frame = ListFrame(visit.channel, queue.query, Totals(total, total, total, 0, 0), caveats)
        quoted = await presenter.quote(queue.items)
        can_share = self.shared_as is not None and not visit.here.recipient

        def write(builder: PageBuilder, size: int) -> Page:
            shown = quoted[:size]
            done = [Section((remark,))] if remark else []
            sections = (*done, *self._sections(builder, frame, queue, shown))
            buttons = [*filter(None, [undo]), *self._buttons(frame, queue, size)]
            if shown and can_share:
                share = Action("share", frame.channel.id, origin=replace(frame.query, offset=0))
                buttons.append(Button("Share to channel", str(share)))
            if not self.spans_channels:
                buttons.append(Button("Kept answers", str(Action("kept", frame.channel.id))))
            title = "Your queue" if self.spans_channels else "Unanswered questions"
            menus = _menus(builder, frame.query, shown)
            return builder.page(View(title, sections, menus, tuple(buttons[:MAX_BUTTONS])))

        page, _ = presenter.fitted(len(quoted), write)
        return page.view

    def _sections(
        self, builder: PageBuilder, frame: ListFrame, queue: Queue, shown: Sequence[QuotedItem]
    ) -> list[Section]:
        sections, group = [Section((self._overview(frame),), minor=True)], None
        for number, quoted in enumerate(shown, frame.query.offset + 1):
            place = (ChannelName(quoted.channel.id), " ") if self.spans_channels else ()
            row = (*question_line(builder, quoted, now()), *_facts(builder, quoted))
            lines = [line(f"{number}. ", *place, *row)]
            if group != queue.groups[quoted.channel, quoted.listed.id]:
                group = queue.groups[quoted.channel, quoted.listed.id]
                heading = f"{HEADINGS[group]} ({queue.sizes[group]:,})"
                lines.insert(0, line(Text(heading, bold=True)))
            sections.append(Section(tuple(lines)))
        notes = [*position(frame, len(shown)), *left_out(frame)]
        if queue.expired:
            lapsed = f"{count(queue.expired, 'question')} expired unanswered in the last 30 days."
            notes.insert(0, line(lapsed))
        return [*sections, *footnotes(notes)]

    def _overview(self, frame: ListFrame) -> Line:
        size = frame.totals.items
        parts: list[Inline | str] = [count(size, "open question") if size else "No open questions"]
        if self.is_own:
            parts.append(" that you took or were asked")
        parts += [" in ", "your channels" if self.spans_channels else ChannelName(frame.channel.id)]
        if frame.query.since > EPOCH:
            parts += [" since ", When(frame.query.since)]
        return line(*parts, ": no reply first, then longest waiting." if size > 1 else ".")

    def _buttons(self, frame: ListFrame, queue: Queue, shown: int) -> list[Button]:
        switch = replace(frame.query, kind=self.counterpart, offset=0)
        label = "Everyone's" if self.is_own else "Only mine"
        return [
            *paging_buttons(frame, shown),
            *_skip_button(frame, queue, shown),
            Button(label, str(Action.showing(switch, frame.channel.id))),
        ]


class ChannelQueue(QueuePage):
    """The only one that can be shared."""

    kind = "unanswered"
    counterpart = "my unanswered"

    @property
    def shared_as(self) -> Query:
        return self.query

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        return await _SharedQueue(self.query).post(presenter, channel, sources, record)


class OwnChannelQueue(QueuePage):
    """What the asker owes in one channel."""

    kind = "my unanswered"
    counterpart = "unanswered"
    is_own = True


class WholeQueue(QueuePage):
    """Of every channel that the asker can read and has not muted."""

    kind = "queue"
    counterpart = "my queue"
    spans_channels = True


class OwnWholeQueue(QueuePage):
    """What the asker owes in all of those."""

    kind = "my queue"
    counterpart = "queue"
    spans_channels = True
    is_own = True


class _SharedQueue(ItemList):
    """A post is a record of its time, so it gives no waits."""

    kind = ""
    title = "Unanswered questions"
    implied_status = UNANSWERED

    async def load(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel]
    ) -> Listing:
        listing = only_open(await super().load(presenter, channel, sources))
        oldest_first = sorted(listing.items, key=lambda listed: listed.stored.started)
        return replace(listing, items=oldest_first, folds=False)

    def overview(self, frame: ListFrame) -> Line:
        size, since = frame.totals.items, frame.query.since
        period = line(" since ", When(since)) if since > EPOCH else ()
        place = line(" in ", ChannelName(frame.channel.id), *period)
        return line(count(size, "open question"), *place, ", oldest first." if size > 1 else ".")


def _facts(builder: PageBuilder, quoted: QuotedItem) -> list[Inline | str]:
    """Its replies and who spoke last, then its marks."""
    listed = quoted.listed
    replies = listed.stored.replies
    facts: list[Inline | str] = [
        " · ",
        count(replies, "reply", "replies") if replies else "no reply",
    ]
    if last := quoted.messages.get(listed.update or ""):
        facts += [", last by ", builder.name(last.author, last.name)]
    facts += builder.marks(listed)
    if listed.record.taken_by and not listed.note.taker:
        facts.append(f" · {TAKEN}")
    elif listed.is_doubted and replies:
        facts.append(" · maybe not open")
    return facts


def _skip_button(frame: ListFrame, queue: Queue, shown: int) -> list[Button]:
    """To the next group that starts beyond the next page's first line."""
    start = 0
    for group, heading in HEADINGS.items():
        if queue.sizes[group] and start > frame.query.offset + shown:
            action = Action.showing(replace(frame.query, offset=start), frame.channel.id)
            return [Button(f"{heading} ({queue.sizes[group]:,})", str(action))]
        start += queue.sizes[group]
    return []


def _menus(builder: PageBuilder, origin: Query, shown: Sequence[QuotedItem]) -> tuple[Menu, ...]:
    opening = []
    for number, quoted in enumerate(shown, origin.offset + 1):
        label = f"{number}. {builder.plain_title(quoted, _OPTION_LENGTH)}"
        opening.append((label, Action("open", quoted.channel.id, quoted.listed.id, origin=origin)))
    menus = menu("Open an item", opening)
    for placeholder, mark in _MENUS.items():
        options = [
            (label, replace(action, verb="triage", argument=mark)) for label, action in opening
        ]
        menus += menu(placeholder, options)
    return menus
