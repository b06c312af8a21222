"""What helpers say of a question: that it is one, where it stands, and what its answer is."""

from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button, message_menu
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.opening import current_item, item_view
from unbraid.bot.commands.marking import apply_mark, give_verdict
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import stamp
from unbraid.bot.contract.view import MAX_LABEL, View, notice
from unbraid.bot.store import loading
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.views.items import ListedItem
from unbraid.bot.views.parts import menu
from unbraid.core.items.marks import plain_record
from unbraid.core.message import Message


@button("mark", access=Access.CORRECT)
async def mark_item(context: RequestContext, action: Action) -> View:
    """From an open item, which is then shown again. The action's argument names the mark."""
    done = await apply_mark(context, action.message, action.argument)
    return await item_view(context, action, remark=done.remark)


@message_menu(
    "this_is_a_question",
    "This is a question",
    "Put this message in the queue of open questions",
    access=Access.CORRECT,
)
async def mark_as_question(context: RequestContext, message_id: str) -> View:
    """It becomes an item of its own, unless it opens one already."""
    opened = await current_item(context, message_id)
    question = await _stored_message(context, message_id)
    listed, action = opened.listed, Action("open", context.channel.id, question.id)
    if question.id != opened.quoted.opening.id:
        record = plain_record(opened.conversation.id, [question])
        listed = ListedItem(context.channel, StoredItem.of(record, {question.id: question}))
    await give_verdict(context, listed, {"reopened": True, "question": question.id})
    return await item_view(context, action, remark="It is in the queue. More… can undo that.")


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
    found = await loading.read_messages(context.store, context.channel, [message_id])
    if not found:
        raise DeclinedError("That message was deleted.")
    return found[message_id]


async def _choose(context: RequestContext, question: str, answer: Message) -> View:
    listed = (await current_item(context, question)).listed
    await give_verdict(context, listed, {"answer": answer.id, "answered": str(stamp(answer.time))})
    action = Action("open", context.channel.id, question)
    return await item_view(context, action, remark="That is now its answer. More… can undo that.")
