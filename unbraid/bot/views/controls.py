"""The buttons and menus under an open item."""

from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import MAX_LABEL, Button, Menu
from unbraid.bot.store.corrections import PINNED
from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.opening import OpenedItem
from unbraid.bot.views.parts import menu, one_line

_Options = list[tuple[str, Action]]

_PAGES_EACH_SIDE = 6
_SIBLINGS_SHOWN = 6


def item_buttons(opened: OpenedItem, offset: int) -> tuple[Button, ...]:
    """What is done most often."""
    actions = {}
    if opened.origin:
        actions["Back"] = Action.showing(opened.origin, opened.quoted.channel.id)
    actions["Rename"] = opened.action("rename")
    if opened.listed.status != "solved":
        actions["Mark solved"] = opened.action("mark", argument="solve")
    else:
        actions["Reopen"] = opened.action("mark", argument="open")
    actions["Make a thread"] = opened.action("thread")
    if opened.can_share:
        actions["Share to channel"] = opened.action("post", argument=str(offset))
    return tuple(Button(label, str(action)) for label, action in actions.items())


def item_menus(
    builder: PageBuilder, opened: OpenedItem, shown: range, page_size: int
) -> tuple[Menu, ...]:
    """The rest. `shown` holds the positions of the messages on the page."""
    more = [
        *_corrections(opened),
        *_other_pages(opened, shown, page_size),
        *_siblings(builder, opened),
    ]
    merging = _towards_neighbours(builder, opened, "merge", opened.listed.id)
    return (
        *menu("More…", more),
        *_moving_menu(builder, opened, shown),
        *menu("Split off from message…", _splitting(builder, opened, shown)),
        *menu("Merge into…", merging),
    )


def _corrections(opened: OpenedItem) -> _Options:
    options = []
    if not opened.listed.is_open:
        options.append(("Keep (staff)", opened.action("keep")))
    if opened.listed.note.title:
        options.append(("Undo the renaming", opened.action("untitle")))
    options += [(label, opened.action("mark", argument=mark)) for label, mark in _marks(opened)]
    if opened.listed.is_open:
        options.append(("Assign to someone…", opened.action("whom")))
    if opened.listed.note.dropped:
        options.append(("Put it back in digests", opened.action("undrop")))
    if opened.conversation.id.startswith(PINNED):
        options.append(("Undo the last move, split or merge", opened.action("regroup")))
    return options


def _marks(opened: OpenedItem) -> list[tuple[str, str]]:
    listed, note, marks = opened.listed, opened.listed.note, []
    if listed.status == "answered":
        marks.append(("Reopen", "open"))
    if listed.record.kind == "ask":
        marks.append(("Not a question", "dismiss"))
    else:
        marks.append(("It is a question", "restore" if note.dismissed else "open"))
    if listed.is_open:
        marks.append(("Let it go", "release") if note.taker else ("Take it", "take"))
    if note.answer:
        marks.append(("Undo the chosen answer", "unanswer"))
    elif note.solved:
        marks.append(("Unmark solved", "reopen"))
    elif note.reopened:
        marks.append(("Undo marking it open", "unopen"))
    return marks


def _other_pages(opened: OpenedItem, shown: range, page_size: int) -> _Options:
    earlier = [max(0, start) for start in range(shown.start - page_size, -page_size, -page_size)]
    later = range(shown.stop, len(opened.conversation.messages), page_size)
    starts = sorted([*earlier[:_PAGES_EACH_SIDE], *later[:_PAGES_EACH_SIDE]])
    return [
        (f"From message {start + 1}", opened.action("open", argument=str(start)))
        for start in starts
    ]


def _siblings(builder: PageBuilder, opened: OpenedItem) -> _Options:
    lead = "Also here: "
    options = []
    for sibling in opened.siblings[:_SIBLINGS_SHOWN]:
        label = lead + builder.plain_title(sibling, MAX_LABEL - len(lead))
        options.append((label, opened.action("open", sibling.listed.id)))
    return options


def _moving_menu(builder: PageBuilder, opened: OpenedItem, shown: range) -> tuple[Menu, ...]:
    """Moving takes two steps: pick the message, then its new place."""
    messages = opened.conversation.messages
    if opened.focus is None:
        choices = []
        for position in shown:
            action = opened.action("show", messages[position].id)
            choices.append((_message_label(builder, opened, position), action))
        return menu("Move a message…", choices)
    places = _towards_neighbours(builder, opened, "move", opened.focus.id)
    if len(messages) > 1:
        places.insert(0, ("A conversation of its own", opened.action("alone", opened.focus.id)))
    return menu(f"Move message {messages.index(opened.focus) + 1} to…", places)


def _splitting(builder: PageBuilder, opened: OpenedItem, shown: range) -> _Options:
    """From the item's opening, the whole item is split off, unless it is the whole conversation."""
    messages = opened.conversation.messages
    own = set(opened.listed.record.messages)
    is_whole = all(message.id in own for message in messages)
    options = []
    for position in shown:
        message = messages[position]
        if message.id in own and (position > 0 or not is_whole):
            label = _message_label(builder, opened, position)
            options.append((label, opened.action("split", message.id)))
    return options


def _towards_neighbours(
    builder: PageBuilder, opened: OpenedItem, verb: str, message_id: str
) -> _Options:
    options = []
    for neighbour in opened.neighbours:
        action = opened.action(verb, message_id, neighbour.listed.id)
        options.append((builder.plain_title(neighbour, MAX_LABEL), action))
    return options


def _message_label(builder: PageBuilder, opened: OpenedItem, position: int) -> str:
    message = opened.conversation.messages[position]
    text = builder.text(opened.quoted.channel, message, MAX_LABEL)
    return f"{position + 1}. {one_line(message.name, 20)}: {text}"
