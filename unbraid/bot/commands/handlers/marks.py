"""What helpers say of a question: who has it, that it is none, and what its answer is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button, message_menu
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.corrections import change_note, require_opted_in
from unbraid.bot.commands.handlers.opening import current_item, item_view
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import stamp
from unbraid.bot.contract.view import MAX_LABEL, View, notice
from unbraid.bot.store import reading
from unbraid.bot.views.parts import menu
from unbraid.core.message import Message


@dataclass(frozen=True, slots=True)
class Mark:
    """A change to a note, what is said once it is made, and the mark that takes it back."""

    changes: Mapping[str, object]
    done: str
    undo: str = ""


# These names are in buttons.
_MARKS = {
    "take": Mark({}, "It is yours.", "release"),
    "release": Mark({"taker": None, "taker_name": None}, "Nobody has it now."),
    "solve": Mark({"solved": True}, "Marked as solved.", "reopen"),
    "reopen": Mark({"solved": False}, "No longer marked as solved."),
    "dismiss": Mark({"dismissed": True}, "Marked as not a question.", "restore"),
    "restore": Mark({"dismissed": False}, "It counts as a question again."),
    "unanswer": Mark({"answer": None, "answered": None}, "That is no longer its chosen answer."),
}


async def apply_mark(context: RequestContext, message_id: str, name: str) -> Mark:
    """Put a mark on the item that holds a message."""
    if name not in _MARKS:
        raise DeclinedError("That button no longer works.")
    changes = _MARKS[name].changes
    if name == "take":
        await require_opted_in(context)
        changes = {"taker": context.person, "taker_name": context.request.name or None}
    await change_note(context, message_id, **changes)
    return _MARKS[name]


@button("mark", access=Access.CORRECT)
async def mark_item(context: RequestContext, action: Action) -> View:
    """From an open item, which is then shown again."""
    mark = await apply_mark(context, action.message, action.argument)
    return await item_view(context, action, remark=mark.done)


@message_menu(
    "this_is_the_answer",
    "This is the answer",
    "Mark this message as the answer to its question",
    access=Access.CORRECT,
)
async def mark_as_answer(context: RequestContext, message_id: str) -> View:
    """Where Unbraid did not file it under a question, the person picks one."""
    opened = await current_item(context, message_id)
    answer = await _stored_message(context, message_id)
    if opened.listed.record.kind == "ask" and opened.quoted.opening.time < answer.time:
        return await _choose(context, opened.listed.id, answer)
    builder, options = context.presenter.builder(), []
    for other in (*opened.siblings, *opened.neighbours):
        if other.item.kind == "ask" and other.opening.time < answer.time:
            action = Action("answer", context.channel.id, other.listed.id, answer.id)
            options.append((builder.plain_title(other, MAX_LABEL), action))
    if not options:
        raise DeclinedError("Unbraid knows of no question shortly before that message.")
    return replace(notice("Which question does it answer?"), menus=menu("The question", options))


@button("answer", access=Access.CORRECT)
async def choose_answer(context: RequestContext, action: Action) -> View:
    """The action's argument answers its message."""
    return await _choose(context, action.message, await _stored_message(context, action.argument))


async def _stored_message(context: RequestContext, message_id: str) -> Message:
    found = await reading.read_messages(context.store, context.channel, [message_id])
    if not found:
        raise DeclinedError("That message was deleted.")
    return found[message_id]


async def _choose(context: RequestContext, question: str, answer: Message) -> View:
    answered = str(stamp(answer.time))
    await change_note(context, question, answer=answer.id, answered=answered, dismissed=False)
    action = Action("open", context.channel.id, question)
    return await item_view(context, action, remark="That is now its answer. More… can undo that.")
