"""Pages of items, a line or two each: a channel's, its open questions, and a person's catch-up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH
from unbraid.bot.contract.view import (
    MAX_LABEL,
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
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.listings import PAGE_ITEMS, Totals
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.words import count

_OUTCOME_LENGTH = 130
_MAX_CAVEATS = 3
_TITLES = {"list": "What happened", "unanswered": "Unanswered questions"}
_NEED_HEADINGS = {
    "owed": "You owe",
    "answer": "Answers to your questions",
    "mention": "You were mentioned",
    None: "What else happened",
}


@dataclass(frozen=True, slots=True)
class ListFrame:
    """All of a list's page but its items. `sources` are those of a digest of several channels."""

    channel: Channel
    query: Query
    totals: Totals
    caveats: Sequence[Line]
    public: bool = False
    extra_buttons: Sequence[Button] = ()
    sources: Sequence[Channel] = ()

    @property
    def is_personal(self) -> bool:
        return self.query.kind in ("catchup", "recap")


def list_page(builder: PageBuilder, frame: ListFrame, shown: Sequence[QuotedItem]) -> Page:
    """One screen of a list, from its query's offset on."""
    first_number = frame.query.offset + 1
    has_headings = any(quoted.listed.need for quoted in shown)
    sections = [Section((_overview(frame),), minor=True)]
    heading = None
    for number, quoted in enumerate(shown, first_number):
        lines = item_lines(builder, quoted, number, frame.channel)
        if has_headings and heading != _NEED_HEADINGS[quoted.listed.need]:
            heading = _NEED_HEADINGS[quoted.listed.need]
            lines.insert(0, line(Text(heading, bold=True)))
        sections.append(Section(tuple(lines)))
    sections += footnotes([*position(frame, len(shown)), *left_out(frame)])

    buttons = paging_buttons(frame, len(shown))
    if not frame.public and any(quoted.channel == frame.channel for quoted in shown):
        label = "Share this channel's part" if frame.is_personal else "Share to channel"
        buttons.append(Button(label, str(Action("share", frame.channel.id, origin=frame.query))))
    buttons += frame.extra_buttons
    menus = opening_menu(builder, shown, frame.query, first_number)
    title = _TITLES.get(frame.query.kind, "Catch-up")
    return builder.page(View(title, tuple(sections), menus, tuple(buttons)))


def item_lines(
    builder: PageBuilder, quoted: QuotedItem, number: int, here: Channel | None
) -> list[Line]:
    """An item's headline and the start of its outcome. Another channel's item names its channel."""
    place = () if quoted.channel == here else (ChannelName(quoted.channel.id), Text(" "))
    headline = builder.headline(quoted, f"{number}. ", *place)
    return [headline, *builder.outcome(quoted, _OUTCOME_LENGTH)]


def opening_menu(
    builder: PageBuilder, shown: Sequence[QuotedItem], origin: Query, first_number: int
) -> tuple[Menu, ...]:
    """The menu that expands one of a page's items."""
    options = []
    for number, quoted in enumerate(shown, first_number):
        prefix = f"{number}. "
        label = prefix + builder.plain_title(quoted, MAX_LABEL - len(prefix))
        options.append((label, Action("open", quoted.channel.id, quoted.listed.id, origin=origin)))
    return menu("Open an item", options)


def fewest_caveats(all_caveats: Sequence[Line]) -> list[Line]:
    """The first few, and a count of the rest."""
    caveats = list(dict.fromkeys(all_caveats))
    if len(caveats) > _MAX_CAVEATS + 1:
        caveats[_MAX_CAVEATS:] = [line(f"There are {len(caveats) - _MAX_CAVEATS} more such gaps.")]
    return caveats


def left_out(frame: ListFrame) -> list[Line]:
    """The chatter that was only counted, and the gaps."""
    caveats = fewest_caveats(frame.caveats)
    if not frame.totals.chatter or frame.query.kind in ("unanswered", "open digest", "reminder"):
        return caveats
    chatter = count(frame.totals.chatter, "message")
    return [line(f"Not listed: {chatter} of greetings, chatter or bots."), *caveats]


def _overview(frame: ListFrame) -> Line:
    totals, since = frame.totals, When(frame.query.since)
    size = f"{count(totals.messages, 'message')}"
    if totals.open_questions:
        size += f", {count(totals.open_questions, 'open question')}"
    if frame.is_personal:
        if not totals.items:
            return line("Nothing new since ", since, ".")
        return line(f"{count(totals.items, 'item')} since ", since, f" ({size}).")

    place: list[Inline | str] = [" in ", ChannelName(frame.channel.id)]
    if frame.query.since > EPOCH:
        place += [" since ", since]
    if not totals.messages:
        return line("No messages", *place, ".")
    if frame.query.kind != "unanswered":
        return line(count(totals.items, "item"), *place, f" ({size}).")
    if not totals.items:
        return line("No open questions", *place, ".")
    order = ", oldest first." if totals.items > 1 else "."
    return line(count(totals.items, "open question"), *place, order)


def position(frame: ListFrame, shown: int) -> list[Line]:
    """Which part of the list a page is, unless it is all of it."""
    totals, offset = frame.totals, frame.query.offset
    if not shown or shown == totals.items:
        return []
    minor = totals.items - totals.major
    if minor and offset < totals.major:
        folded = f"Folded away: {count(minor, 'minor item')}."
        return [line(f"Showing {offset + 1}–{offset + shown} of {totals.major:,}. {folded}")]
    return [line(f"Showing {offset + 1}–{offset + shown} of {totals.items:,}.")]


def paging_buttons(frame: ListFrame, shown: int) -> list[Button]:
    """To the page before and the page after."""

    def button(label: str, offset: int) -> Button:
        origin = replace(frame.query, offset=offset)
        return Button(label, str(Action.showing(origin, frame.channel.id)))

    buttons = []
    if frame.query.offset:
        buttons.append(button("Previous", max(0, frame.query.offset - PAGE_ITEMS)))
    following = frame.query.offset + shown
    if shown and following < frame.totals.items:
        buttons.append(
            button("Minor items" if following == frame.totals.major else "Next", following)
        )
    return buttons
