"""Pages of items, a line or two each: a channel's, its open questions, and a person's catch-up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import (
    MAX_LABEL,
    Button,
    ChannelName,
    Line,
    Menu,
    Section,
    Text,
    line,
)
from unbraid.bot.views.builder import UNANSWERED, PageBuilder, status_label
from unbraid.bot.views.gaps import fewest_caveats
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.bot.views.listings import PAGE_ITEMS, Totals
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.words import count

_OUTCOME_LENGTH = 130
_NEED_HEADINGS = {
    "owed": "You owe",
    "answer": "Answers to your questions",
    "mention": "You were mentioned",
    None: "What else happened",
}


@dataclass(frozen=True, slots=True)
class ListFrame:
    """All of a list's page but its items.

    `sources` are those of a digest of several channels. `posted` is when a post was first made.
    """

    channel: Channel
    query: Query
    totals: Totals
    caveats: Sequence[Line]
    extra_buttons: Sequence[Button] = ()
    sources: Sequence[Channel] = ()
    posted: datetime | None = None

    @property
    def public(self) -> bool:
        return self.posted is not None


def list_sections(
    builder: PageBuilder,
    frame: ListFrame,
    overview: Line,
    shown: Sequence[QuotedItem],
    implied: str,
) -> tuple[Section, ...]:
    """One screen of a list, from its query's offset on. Its title has `implied` a status."""
    has_headings = any(quoted.listed.need for quoted in shown)
    sections = [Section((overview,), minor=True)]
    is_one_channel = all(quoted.channel == frame.channel for quoted in shown)
    here, heading = frame.channel if is_one_channel else None, None
    for number, quoted in enumerate(shown, frame.query.offset + 1):
        lines = item_lines(builder, quoted, number, here, implied or _implied_status(quoted.listed))
        if has_headings and heading != _NEED_HEADINGS[quoted.listed.need]:
            heading = _NEED_HEADINGS[quoted.listed.need]
            lines.insert(0, line(Text(heading, bold=True)))
        sections.append(Section(tuple(lines)))
    return (*sections, *footnotes([*position(frame, len(shown)), *left_out(frame)]))


def _implied_status(listed: ListedItem) -> str:
    """What "You owe" has said already. The one who has a question knows who is on it."""
    if listed.need != "owed":
        return ""
    is_theirs_alone = len({*listed.record.addressees, *listed.record.taken_by}) == 1
    return status_label(listed) if listed.record.taken_by and is_theirs_alone else UNANSWERED


def item_lines(
    builder: PageBuilder, quoted: QuotedItem, number: int, here: Channel | None, implied: str = ""
) -> list[Line]:
    """An item's headline and the start of its outcome. Another channel's item names its channel."""
    place = () if quoted.channel == here else (ChannelName(quoted.channel.id), Text(" "))
    headline = builder.headline(quoted, f"{number}. ", *place, implied=implied)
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


def left_out(frame: ListFrame) -> list[Line]:
    """The chatter that was only counted, and the gaps."""
    caveats = fewest_caveats(frame.caveats)
    if not frame.totals.chatter:
        return caveats
    chatter = count(frame.totals.chatter, "message")
    return [line(f"Not listed: {chatter} of greetings, chatter or bots."), *caveats]


def position(frame: ListFrame, shown: int) -> list[Line]:
    """Which part of the list a page is, unless it is all of it."""
    totals, offset = frame.totals, frame.query.offset
    if not shown or shown == totals.items:
        return []
    minor = totals.items - totals.major
    if minor and offset < totals.major:
        folded = f"Folded away: {count(minor, 'minor item')}."
        part = f"Showing {offset + 1}–{offset + shown} of {totals.major:,}. "
        return [line(folded if shown == totals.major else part + folded)]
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
