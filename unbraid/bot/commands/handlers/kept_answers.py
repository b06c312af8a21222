"""What staff do with one kept answer: keep it, see it, replace it and drop it."""

from dataclasses import replace

from unbraid.bot.commands.access import is_by_staff
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.keeping import offset_in, shelf_view
from unbraid.bot.commands.handlers.opening import current_item
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import MAX_OPTIONS, Prompt, View, notice
from unbraid.bot.store import kept, loading
from unbraid.bot.store.kept import KeptAnswer, KeptRecord
from unbraid.bot.views.kept_items import KeptItem
from unbraid.bot.views.kept_pages import MOST_STEPS, OpenedAnswer, answer_options, answer_page
from unbraid.bot.views.opening import OpenedItem
from unbraid.bot.views.parts import menu
from unbraid.bot.views.search import Scope
from unbraid.core.message import Message
from unbraid.core.search import question_query

_STAFF = Access.VIEW | Access.STAFF
_LINK = Prompt("Replace the answer", "A link to the newer message", 300)
_NEWER_OFFERED = 5
_NOT_HELD = (
    "Unbraid does not hold that message. It may be deleted, past the retention period, or from "
    "someone who opted out."
)


@button("keep", access=_STAFF)
async def keep_item(context: RequestContext, action: Action) -> View:
    """The action's argument is the answer, for a question in which Unbraid found none."""
    opened = await current_item(context, action.message)
    record = KeptRecord.of(opened.listed.stored, by_staff=True)
    already = await kept.read(context.store, context.channel, [record.id])
    if already and already[0].record.by_staff:
        return await _answer_view(context, record.id, "It is kept already.")
    if action.argument:
        record = record.answered_by(
            await _answer_to(context, opened.quoted.opening, action.argument)
        )
    elif record.kind == "ask" and not record.outcome:
        return _ask_for_answer(context, opened)
    await _keep(context, record)
    remark = "Kept. Only this stays when the rest of its conversation expires."
    return await _answer_view(context, record.id, remark)


def _ask_for_answer(context: RequestContext, opened: OpenedItem) -> View:
    question = opened.quoted.opening
    replies = [message for message in opened.own_messages if message.time > question.time]
    if not replies:
        raise DeclinedError("It has no answer to keep yet.")
    builder, latest = context.presenter.builder(), replies[-MAX_OPTIONS:]
    options = answer_options(builder, context.channel, "keep", question.id, latest)
    return replace(
        notice("Which message is the answer to keep?"), menus=menu("The answer", options)
    )


async def _keep(context: RequestContext, record: KeptRecord) -> None:
    if not await kept.keep(context.store, context.channel, record):
        raise DeclinedError("One of its messages has just been edited or deleted. Open it again.")
    await kept.announce_kept(context.store, context.channel)


async def _answer_to(context: RequestContext, question: Message, message_id: str) -> Message:
    found = await loading.read_messages(context.store, context.channel, [message_id])
    if not found:
        raise DeclinedError(_NOT_HELD)
    if found[message_id].time <= question.time:
        raise DeclinedError("An answer must come after its question.")
    return found[message_id]


@button("kept one", access=Access.VIEW)
async def open_answer(context: RequestContext, action: Action) -> View:
    """For anyone who can read its channel."""
    return await _answer_view(context, action.message, offset=offset_in(action))


@button("kept link", access=_STAFF, prompt=_LINK)
async def replace_by_link(context: RequestContext, action: Action, text: str) -> View:
    """With any stored message of the same channel."""
    message_id = context.platform.linked_message(context.channel, text.strip())
    if message_id is None:
        raise DeclinedError(
            "That is no link to a message of the same channel. Choose Copy link on the message."
        )
    return await replace_answer.handler(context, replace(action, argument=message_id))


@button("kept answer", access=_STAFF)
async def replace_answer(context: RequestContext, action: Action) -> View:
    """The action's argument is the new answer."""
    await context.bring_up_to_date([(context.channel, None)])
    old = await _kept_answer(context, action.message)
    answer = await _answer_to(context, old.question, action.argument)
    await _keep(context, old.record.answered_by(answer))
    context.store.note_erasure()
    return await _answer_view(context, action.message, "The answer is replaced.")


@button("kept drop", access=_STAFF)
async def drop_answer(context: RequestContext, action: Action) -> View:
    """Neither keeping all solved questions nor reading older history brings it back."""
    await kept.drop(context.store, context.channel, [action.message], by_staff=True)
    return await shelf_view(context, offset_in(action), "Dropped.")


async def _kept_answer(context: RequestContext, question: str) -> KeptAnswer:
    found = await kept.read(context.store, context.channel, [question])
    if not found:
        raise DeclinedError("That answer is no longer kept. It was dropped, or deleted.")
    return found[0]


async def _answer_view(
    context: RequestContext, question: str, remark: str = "", offset: int = 0
) -> View:
    channel, presenter = context.channel, context.presenter
    listed = KeptItem(channel, (await _kept_answer(context, question)).item)
    await presenter.quote([listed])  # The platform may say that it was edited or deleted.
    answer = await _kept_answer(context, question)
    quoted = await presenter.quote([KeptItem(channel, answer.item)])
    if not quoted:
        raise DeclinedError(_NOT_HELD)

    newer = await _newer_answers(context, answer) if await is_by_staff(context) else None
    is_held = await presenter.open(channel, question) is not None
    opened = OpenedAnswer(quoted[0], answer.repeats, remark, is_held, newer, offset)
    page, _ = presenter.fitted(MOST_STEPS, lambda builder, size: answer_page(builder, opened, size))
    return page.view


async def _newer_answers(context: RequestContext, answer: KeptAnswer) -> list[Message]:
    """Those that were given since to questions like its own."""
    channel, since = context.channel, (answer.answer or answer.question).time
    scope = Scope([channel], since=since, question=(channel, answer.question.id))
    results = await context.presenter.searcher.find(question_query(answer.question), scope)
    listed = [results.item_of(group) for group in results.groups if group.is_answered]
    newer = []
    for quoted in await context.presenter.quote(list(filter(None, listed))[:_NEWER_OFFERED]):
        if outcome := quoted.item.outcome:
            newer.append(quoted.messages[outcome.message])
    return newer
