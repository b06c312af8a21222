"""One conversation alone: in full, as the start of a thread, or as a link from a reply to its parent."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import (
    MAX_OPTIONS,
    Button,
    Inline,
    Line,
    Menu,
    Section,
    Text,
    View,
    line,
    notice,
)
from unbraid.bot.views.parts import Entry, Page, PageBuilder, count, footnotes, menu, one_line
from unbraid.core.items import excerpt
from unbraid.core.message import Message

PAGE_MESSAGES = 10


@dataclass(frozen=True, slots=True)
class Opened:
    """A conversation as someone has it open.

    Attributes:
        entry: The conversation.
        neighbours: Those that it could be merged with, nearest first.
        offset: How many of its messages come before this page.
        focus: The message that was asked about, if one was.
        origin: The list that it was opened from, if any.
    """

    entry: Entry
    neighbours: Sequence[Entry] = ()
    offset: int = 0
    focus: Message | None = None
    origin: Query | None = None

    def action(self, verb: str, message: str = "", argument: str = "") -> Action:
        return Action(
            verb, self.entry.channel.id, message or self.entry.anchor, argument, self.origin
        )


def conversation_page(
    builder: PageBuilder, opened: Opened, size: int, *, public: bool, remark: str = ""
) -> Page:
    """`size` of the conversation's messages, each linked, with what it replies to."""
    entry, messages = opened.entry, opened.entry.conversation.messages
    shown = range(opened.offset, min(len(messages), opened.offset + size))
    sections = [
        *footnotes([line(remark)] if remark else []),
        Section((builder.heading(entry), builder.facts(entry))),
    ]
    if opened.focus:
        sections.append(Section((_what_it_answers(builder, entry, opened.focus),)))
    sections += [Section((_message(builder, opened, at),)) for at in shown]
    if len(shown) < len(messages):
        sections += footnotes(
            [line(f"Showing messages {shown.start + 1}–{shown.stop} of {len(messages):,}.")]
        )
    if public:
        return builder.page(
            View("", tuple(sections), buttons=(Button("Open", str(opened.action("open"))),))
        )
    return builder.page(View("", tuple(sections), _menus(opened, shown), _buttons(opened)))


def _parent(entry: Entry, at: int) -> tuple[int, Message] | None:
    wanted = entry.conversation.placements[at].parent
    return next(
        ((at, each) for at, each in enumerate(entry.conversation.messages) if each.id == wanted),
        None,
    )


def _what_it_answers(builder: PageBuilder, entry: Entry, focus: Message) -> Line:
    at = entry.conversation.messages.index(focus)
    if (found := _parent(entry, at)) is None:
        return line(
            f"Message {at + 1} "
            + ("answers no particular message." if at else "opens this conversation.")
        )
    return builder.excerpt(entry, excerpt(found[1]), 160, f"Message {at + 1} answers ")


def _message(builder: PageBuilder, opened: Opened, at: int) -> Line:
    entry = opened.entry
    message = entry.conversation.messages[at]
    spans: list[Inline | str] = [f"{'👉 ' if message == opened.focus else ''}{at + 1}. "]
    spans.append(builder.name(message.author, message.name, bold=True))
    if found := _parent(entry, at):
        spans += [f" (↩ {found[0] + 1}, ", builder.name(found[1].author, found[1].name), ")"]
    return line(
        *spans, ": ", builder.quote(message, 300), " ", builder.link(entry.channel, message)
    )


def _menus(opened: Opened, shown: range) -> tuple[Menu, ...]:
    messages = opened.entry.conversation.messages
    labels = {
        at: f"{at + 1}. {one_line(messages[at].name, 20)}: {messages[at].text}" for at in shown
    }
    if focus := opened.focus:
        alone = (
            [("A conversation of its own", opened.action("alone", focus.id))]
            if len(messages) > 1
            else []
        )
        others = [
            (each.title, opened.action("move", focus.id, each.anchor)) for each in opened.neighbours
        ]
        move = menu(f"Move message {messages.index(focus) + 1} to…", [*alone, *others])
    else:
        move = menu(
            "Move a message…",
            [(labels[at], opened.action("show", messages[at].id)) for at in shown],
        )

    earlier = (
        range(max(0, shown.start - PAGE_MESSAGES), -PAGE_MESSAGES, -PAGE_MESSAGES)
        if shown.start
        else ()
    )
    starts = [
        *reversed([max(0, at) for at in earlier[: MAX_OPTIONS // 2]]),
        *range(shown.stop, len(messages), PAGE_MESSAGES),
    ]
    return (
        *menu(
            "More messages…",
            [(f"From message {at + 1}", opened.action("open", argument=str(at))) for at in starts],
        ),
        *move,
        *menu(
            "Split off from message…",
            [(labels[at], opened.action("split", messages[at].id)) for at in shown if at],
        ),
        *menu(
            "Merge into…",
            [
                (each.title, opened.action("merge", argument=each.anchor))
                for each in opened.neighbours
            ],
        ),
    )


def _buttons(opened: Opened) -> tuple[Button, ...]:
    entry = opened.entry
    actions = (
        {"Back": Action("page", entry.channel.id, origin=opened.origin)} if opened.origin else {}
    )
    actions["Rename"] = opened.action("rename")
    if entry.note.solved:
        actions["Unmark solved"] = opened.action("reopen")
    elif entry.summary.status != "solved":
        actions["Mark solved"] = opened.action("solve")
    actions["Make a thread"] = opened.action("thread")
    actions["Share to channel"] = opened.action("post", argument=str(opened.offset))
    return tuple(Button(label, str(action)) for label, action in actions.items())


def thread_page(builder: PageBuilder, entry: Entry, size: int) -> Page:
    """The summary and a link to each message, for the top of a native thread."""
    messages = entry.conversation.messages
    links = [
        span
        for at, each in enumerate(messages[:size], 1)
        for span in (" ", builder.link(entry.channel, each, str(at)))
    ]
    rest = [f" and {count(len(messages) - size, 'more', 'more')}"] if len(messages) > size else []
    sections = (
        Section((builder.heading(entry), builder.facts(entry), *builder.gist(entry))),
        Section((line(Text("Messages so far:"), *links, *rest),)),
    )
    button = Button("Open", str(Action("open", entry.channel.id, entry.anchor)))
    return builder.page(View("", sections, buttons=(button,)), thread_name=builder.title(entry))


def link_page(builder: PageBuilder, channel: Channel, reply: Message, parent: Message) -> Page:
    """One line that leads from a reply back to what it answers."""
    builder.cite(reply)
    who = (
        builder.name(reply.author, reply.name),
        " is answering ",
        builder.name(parent.author, parent.name),
        ": ",
    )
    return builder.page(
        notice(
            "↩ ",
            *who,
            builder.quote(parent, 120, excerpt(parent, 120).text),
            " ",
            builder.link(channel, parent),
        )
    )
