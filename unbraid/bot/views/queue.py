"""The queue of open questions: loading one page of it, and writing that."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Kind, Query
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
from unbraid.bot.store import Store, corrections, items, waiting
from unbraid.bot.store.state import read_state
from unbraid.bot.store.waiting import QueueHead, Waiting
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.bot.views.listings import PAGE_ITEMS, Totals
from unbraid.bot.views.lists import ListFrame, left_out, paging_buttons, position
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.items.desk import QUEUE_HEADINGS, QueueGroup
from unbraid.core.words import count, duration

_GROUPS = list(QUEUE_HEADINGS)
_MENUS = {"Take it": "take", "Mark solved": "solve", "Not a question": "dismiss"}
# Four menus name each question, and a page has little room for them.
_OPTION_LENGTH = 28
_COUNTERPARTS: dict[Kind, tuple[str, Kind]] = {
    "unanswered": ("Only mine", "my unanswered"),
    "my unanswered": ("Everyone's", "unanswered"),
    "queue": ("Only mine", "my queue"),
    "my queue": ("Everyone's", "queue"),
}


@dataclass(frozen=True, slots=True)
class Queue:
    """One page of the open questions, and the counts of all of them."""

    query: Query
    items: Sequence[ListedItem]
    places: Mapping[tuple[Channel, str], Waiting]
    sizes: Counter[QueueGroup]
    expired: int

    def frame(self, here: Channel, caveats: Sequence[Line], buttons: Sequence[Button]) -> ListFrame:
        """All of its page but the items."""
        size = self.sizes.total()
        totals = Totals(size, size, size, 0, 0)
        return ListFrame(here, self.query, totals, caveats, extra_buttons=buttons)


async def load_queue(
    store: Store, channels: Sequence[Channel], query: Query, person: str, retention_days: int
) -> Queue:
    """Each group in turn, and in each, the longest waiting first."""
    present, first, sizes, expired = now(), [], Counter[QueueGroup](), 0
    for channel in channels:
        state = await read_state(store, channel)
        since = max(query.since, state.oldest_kept(present, retention_days))
        head = await _read_head(store, channel, replace(query, since=since), person, present)
        first += head.first
        sizes += head.sizes
        expired += head.expired
    if query.offset >= sizes.total():
        query = replace(query, offset=0)
    first.sort(key=lambda place: (_GROUPS.index(place.group), place.since))
    page = first[query.offset : query.offset + PAGE_ITEMS]
    notes = {each: await corrections.read_notes(store, each) for each in {p.channel for p in page}}
    listed = []
    for place in page:
        for stored in await items.read_items(store, place.channel, [place.item]):
            listed.append(ListedItem.of(place.channel, stored, notes[place.channel]))
    places = {(place.channel, place.item): place for place in page}
    return Queue(query, [each for each in listed if each.is_open], places, sizes, expired)


async def _read_head(
    store: Store, channel: Channel, query: Query, person: str, present: datetime
) -> QueueHead:
    if query.kind.startswith("my "):
        return await waiting.read_owed(store, channel, query.since, present, person)
    return await waiting.read_head(store, channel, query.since, present, query.offset + PAGE_ITEMS)


def queue_page(
    builder: PageBuilder, frame: ListFrame, queue: Queue, shown: Sequence[QuotedItem]
) -> Page:
    """A line for each question, under its group's heading."""
    spans_channels = frame.query.kind.endswith("queue")
    sections, group = [Section((_overview(frame, queue),), minor=True)], None
    for number, quoted in enumerate(shown, frame.query.offset + 1):
        place = queue.places[quoted.channel, quoted.listed.id]
        lines = [_question_line(builder, quoted, place, number, names_channel=spans_channels)]
        if place.group != group:
            group = place.group
            heading = f"{QUEUE_HEADINGS[group]} ({queue.sizes[group]:,})"
            lines.insert(0, line(Text(heading, bold=True)))
        sections.append(Section(tuple(lines)))
    notes = [*position(frame, len(shown)), *left_out(frame)]
    if queue.expired:
        lapsed = f"{count(queue.expired, 'question')} expired unanswered in the last 30 days."
        notes.insert(0, line(lapsed))
    label, counterpart = _COUNTERPARTS[frame.query.kind]
    switch = Action.showing(replace(frame.query, kind=counterpart, offset=0), frame.channel.id)
    buttons = [
        *frame.extra_buttons,
        *paging_buttons(frame, len(shown)),
        *_skip_button(frame, queue, len(shown)),
        Button(label, str(switch)),
    ]
    if shown and frame.query.kind == "unanswered":
        share = Action("share", frame.channel.id, origin=replace(frame.query, offset=0))
        buttons.append(Button("Share to channel", str(share)))
    title = "Your queue" if spans_channels else "Unanswered questions"
    menus = _menus(builder, frame.query, shown)
    return builder.page(
        View(title, (*sections, *footnotes(notes)), menus, tuple(buttons[:MAX_BUTTONS]))
    )


def _overview(frame: ListFrame, queue: Queue) -> Line:
    query, size = frame.query, queue.sizes.total()
    parts: list[Inline | str] = [count(size, "open question") if size else "No open questions"]
    if query.kind.startswith("my "):
        parts.append(" that you took or were asked")
    is_here = query.kind.endswith("unanswered")
    parts += [" in ", ChannelName(frame.channel.id) if is_here else "your channels"]
    if query.since > EPOCH:
        parts += [" since ", When(query.since)]
    return line(*parts, ", longest waiting first." if size > 1 else ".")


def _question_line(
    builder: PageBuilder, quoted: QuotedItem, place: Waiting, number: int, *, names_channel: bool
) -> Line:
    listed, opening = quoted.listed, quoted.opening
    parts: list[Inline | str] = [f"{number}. "]
    if names_channel:
        parts += [ChannelName(quoted.channel.id), " "]
    parts += [*builder.title(quoted), " ", builder.link(quoted.channel, opening), " · "]
    parts += [builder.name(opening.author, opening.name), f", {duration(now() - place.since)}"]
    if listed.note.taker:
        parts += [" · 👀 ", builder.name(listed.note.taker, listed.note.taker_name or "")]
    elif listed.record.taken_by:
        parts.append(" · 👀 Someone is on it")
    elif listed.is_doubted:
        parts.append(" · maybe not open")
    return line(*parts)


def _skip_button(frame: ListFrame, queue: Queue, shown: int) -> list[Button]:
    """To the next group that starts beyond the next page's first line."""
    start = 0
    for group, heading in QUEUE_HEADINGS.items():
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
