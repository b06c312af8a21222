"""The list of a channel's kept answers, and the page of one."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    MAX_LABEL,
    Button,
    ChannelName,
    Line,
    Quote,
    Section,
    View,
    When,
    line,
)
from unbraid.bot.store.state import ChannelState
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.kept_items import kept_headline
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.message import Message
from unbraid.core.words import count

PAGE_ANSWERS = 8
# How far back a manager can have history read, in days.
PERIODS = {"3 months": 92, "6 months": 183, "A year": 366, "2 years": 731, "5 years": 1827}
# A whole message is cut to so many times this, as many as the platform takes.
LENGTH_STEP, MOST_STEPS = 150, 10
_QUOTE_LENGTH = 160


@dataclass(frozen=True, slots=True)
class Shelf:
    """A page's share of a channel's kept answers.

    Attributes:
        rows: Each answer from `offset` on, with how often its question was asked again.
        total: How many the channel keeps.
        above: What the page says first.
        state: The channel's, if the reader may change what it keeps.
    """

    channel: Channel
    rows: Sequence[tuple[QuotedItem, int]]
    offset: int
    total: int
    above: Sequence[Line]
    state: ChannelState | None


def shelf_page(builder: PageBuilder, shelf: Shelf, size: int) -> Page:
    """The first `size` rows, most often repeated first."""
    channel_id, rows = shelf.channel.id, shelf.rows[:size]
    order = ", the most often repeated first" if rows else ""
    sections = [Section((line("In ", ChannelName(channel_id), f"{order}."), *shelf.above), True)]
    options = []
    for number, (quoted, repeats) in enumerate(rows, shelf.offset + 1):
        prefix = f"{number}. "
        headline = line(*kept_headline(builder, quoted, prefix, label=""), _repeated(repeats))
        sections.append(Section((headline, *builder.outcome(quoted, _QUOTE_LENGTH))))
        label = prefix + builder.plain_title(quoted, MAX_LABEL - len(prefix))
        options.append((label, Action("kept one", channel_id, quoted.listed.id, str(shelf.offset))))
    if not rows:
        sections.append(Section((line("To keep one, open a solved question and choose Keep."),)))

    pages = {"Refresh": shelf.offset}
    if shelf.offset:
        pages["Previous"] = max(0, shelf.offset - PAGE_ANSWERS)
    if shelf.offset + len(rows) < shelf.total:
        pages["Next"] = shelf.offset + max(1, len(rows))
    buttons = [_button(label, "kept", channel_id, "", str(at)) for label, at in pages.items()]
    menus = menu("Open one", options)
    if shelf.state:
        buttons += _managers_buttons(channel_id, shelf.state, shelf.total)
        menus += menu("Read older history once…", _periods(channel_id, shelf.state))
    return builder.page(View("Kept answers", tuple(sections), menus, tuple(buttons)))


def _repeated(repeats: int) -> str:
    return f" · asked again {count(repeats, 'time')}" if repeats else ""


def _button(label: str, *action: str) -> Button:
    verb, channel_id, message, argument = action
    return Button(label, str(Action(verb, channel_id, message, argument)))


def _managers_buttons(channel_id: str, state: ChannelState, total: int) -> list[Button]:
    if state.keeps_solved:
        buttons = [_button("Stop keeping all solved", "keep solved", channel_id, "", "off")]
    else:
        buttons = [_button("Keep all solved", "keep solved", channel_id, "", "on")]
    if total:
        buttons.append(_button("Drop all…", "kept clear", channel_id, "", ""))
    return buttons


def _periods(channel_id: str, state: ChannelState) -> list[tuple[str, Action]]:
    choices = {"Stop reading it": 0} if state.is_fetching_older else PERIODS
    options = []
    for label, days in choices.items():
        options.append((label, Action("keep older", channel_id, argument=str(days))))
    return options


@dataclass(frozen=True, slots=True)
class OpenedAnswer:
    """One kept answer, for one reader.

    Attributes:
        is_held: Whether the rest of its conversation is still stored.
        newer: For staff, the messages that might replace its answer. None for anyone else.
        offset: That of the list to go back to.
    """

    quoted: QuotedItem
    repeats: int
    remark: str
    is_held: bool
    newer: Sequence[Message] | None
    offset: int


def answer_page(builder: PageBuilder, opened: OpenedAnswer, size: int) -> Page:
    """The question and the answer, each whole if it fits."""
    quoted = opened.quoted
    channel, question = quoted.channel, quoted.listed.id
    sections = [*footnotes([line(opened.remark)] if opened.remark else [])]
    headline = kept_headline(builder, quoted, ChannelName(channel.id), " ")
    sections.append(Section((line(*headline, _repeated(opened.repeats)),)))
    for message in (quoted.messages[each] for each in quoted.item.messages):
        name = builder.name(message.author, message.name, bold=True)
        heading = line(name, " · ", When(message.time), " ", builder.link(channel, message))
        words = Quote(builder.text(channel, message, size * LENGTH_STEP))
        sections.append(Section((heading, line(words))))

    buttons, options = [], []
    if opened.is_held:
        buttons.append(_button("Show conversation", "open", channel.id, question, ""))
    if opened.newer is not None:
        offset = str(opened.offset)
        buttons += [
            _button("Replace the answer…", "kept link", channel.id, question, ""),
            _button("Drop", "kept drop", channel.id, question, offset),
            _button("All kept answers", "kept", channel.id, "", offset),
        ]
        options = answer_options(builder, channel, "kept answer", question, opened.newer)
    menus = menu("Or replace it with a newer answer…", options)
    return builder.page(View("", tuple(sections), menus, tuple(buttons)))


def answer_options(
    builder: PageBuilder, channel: Channel, verb: str, question: str, answers: Sequence[Message]
) -> list[tuple[str, Action]]:
    """For a menu of messages, each of which might be a question's answer."""
    options = []
    for answer in answers:
        name = builder.name(answer.author, answer.name).text
        label = f"{name}: {builder.text(channel, answer, MAX_LABEL)}"
        options.append((label, Action(verb, channel.id, question, answer.id)))
    return options
