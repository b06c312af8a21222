"""One item alone: in its conversation, at the top of a thread, or as a link to its question."""

from collections.abc import Sequence

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button, Inline, Line, Quote, Section, View, When, line, notice
from unbraid.bot.views.builder import TAKEN, Page, PageBuilder
from unbraid.bot.views.controls import item_buttons, item_menus
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.opening import OpenedItem
from unbraid.bot.views.parts import footnotes
from unbraid.core.items import excerpt
from unbraid.core.message import Conversation, Message

PAGE_MESSAGES = 10
THREAD_LINKS = 20

_MESSAGE_LENGTH = 300
_OUTCOME_LENGTH = 240
_MAX_THREAD_NAME = 100


def first_position(opened: OpenedItem) -> int:
    """Where a page starts: at the item's opening, unless another page was chosen."""
    ids = [message.id for message in opened.conversation.messages]
    if opened.offset is not None and opened.offset < len(ids):
        return opened.offset
    return ids.index(opened.listed.id) if opened.listed.id in ids else 0


def conversation_page(
    builder: PageBuilder, opened: OpenedItem, size: int, *, public: bool, notes: Sequence[Line] = ()
) -> Page:
    """The item, then `size` of its conversation's messages, each with the one that it answers."""
    messages = opened.conversation.messages
    start = first_position(opened)
    shown = range(start, min(len(messages), start + size))
    outcome = builder.outcome(opened.quoted, _OUTCOME_LENGTH)
    gist = [each for each in builder.gist(opened.quoted, _OUTCOME_LENGTH) if each not in outcome]
    marks = () if public else builder.marks(opened.listed)
    implied = TAKEN if marks and opened.listed.note.taker else ""
    summary = (line(*_heading(builder, opened.quoted, implied), *marks), *gist, *outcome)
    sections = [*footnotes(notes), Section(summary)]

    positions = list(shown)
    if opened.focus:
        focus_position = messages.index(opened.focus)
        sections.append(Section((_what_it_answers(builder, opened, focus_position),)))
        positions = sorted({*shown, focus_position})
    for position in positions:
        sections.append(Section((_message(builder, opened, position),)))
    if len(shown) < len(messages):
        extent = f"Showing messages {shown.start + 1}–{shown.stop} of {len(messages):,}."
        sections += footnotes([line(extent)])

    if public:
        open_button = Button("Open", str(opened.action("open")))
        return builder.page(View("", tuple(sections), buttons=(open_button,)))
    menus = item_menus(builder, opened, shown, PAGE_MESSAGES)
    return builder.page(View("", tuple(sections), menus, item_buttons(opened, start)))


def _heading(builder: PageBuilder, quoted: QuotedItem, implied: str = "") -> Line:
    opener = builder.name(quoted.opening.author, quoted.opening.name)
    return line(
        *builder.headline(quoted, implied=implied), " · ", opener, ", ", When(quoted.opening.time)
    )


def _parent_position(conversation: Conversation, position: int) -> int | None:
    parent = conversation.placements[position].parent
    for earlier in range(position - 1, -1, -1):
        if conversation.messages[earlier].id == parent:
            return earlier
    return None


def _what_it_answers(builder: PageBuilder, opened: OpenedItem, position: int) -> Line:
    parent = _parent_position(opened.conversation, position)
    if parent is None:
        role = "answers no particular message" if position else "opens this conversation"
        return line(f"Message {position + 1} {role}.")
    said = builder.said(opened.quoted.channel, opened.conversation.messages[parent], 160)
    return line(f"Message {position + 1} answers ", *said)


def _message(builder: PageBuilder, opened: OpenedItem, position: int) -> Line:
    messages = opened.conversation.messages
    message = messages[position]
    pointer = "👉 " if message == opened.focus else ""
    parts: list[Inline | str] = [f"{pointer}{position + 1}. "]
    parts.append(builder.name(message.author, message.name, bold=True))
    parent = _parent_position(opened.conversation, position)
    if parent is not None:
        parent_name = builder.name(messages[parent].author, messages[parent].name)
        parts += [f" (↩ {parent + 1}, ", parent_name, ")"]
    text = Quote(builder.text(opened.quoted.channel, message, _MESSAGE_LENGTH))
    return line(*parts, ": ", text, " ", builder.link(opened.quoted.channel, message))


def thread_page(
    builder: PageBuilder, quoted: QuotedItem, messages: Sequence[Message], size: int
) -> Page:
    """An item's summary and a link to each of its messages, for the top of a native thread."""
    builder.follow(quoted.listed)
    links: list[Inline | str] = ["Messages so far:"]
    for number, message in enumerate(messages[:size], 1):
        links += [" ", builder.link(quoted.channel, message, str(number))]
    if len(messages) > size:
        links.append(f" and {len(messages) - size:,} more")
    summary = Section((_heading(builder, quoted), *builder.outcome(quoted, _OUTCOME_LENGTH)))
    open_button = Button("Open", str(Action("open", quoted.channel.id, quoted.listed.id)))
    view = View("", (summary, Section((line(*links),))), buttons=(open_button,))
    return builder.page(view, thread_name=builder.plain_title(quoted, _MAX_THREAD_NAME))


def link_page(builder: PageBuilder, channel: Channel, answer: Message, question: Message) -> Page:
    """One line that joins an answer to its question."""
    helper = builder.name(answer.author, answer.name)
    said = builder.said(channel, question, 120, excerpt(question, 120).text)
    to_answer = builder.link(channel, answer, "answers")
    return builder.page(notice("↩ ", helper, " ", to_answer, " ", *said))
