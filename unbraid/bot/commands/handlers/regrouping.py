"""Moving, splitting and merging.

Each pins every message of the conversations that it touches, so that they stay as the person left
them. Later messages join them as they would any other.
"""

import secrets
from collections.abc import Collection

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.opening import current_item, item_view
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import View
from unbraid.bot.store import corrections
from unbraid.bot.store.corrections import PINNED
from unbraid.bot.views.opening import OpenedItem
from unbraid.core.message import Conversation


@button("move", access=Access.CORRECT)
async def move_message(context: RequestContext, action: Action) -> View:
    """To the conversation of the action's argument."""
    source = await _holding(context, action.message)
    target = await current_item(context, action.argument)
    await _regroup(context, source.conversation, [action.message], target.conversation)
    return await item_view(context, action, focused=True, remark="Moved.")


@button("alone", access=Access.CORRECT)
async def move_message_out(context: RequestContext, action: Action) -> View:
    """To a conversation of its own."""
    source = await _holding(context, action.message)
    await _regroup(context, source.conversation, [action.message], None)
    return await item_view(context, action, remark="Moved.")


@button("split", access=Access.CORRECT)
async def split_item(context: RequestContext, action: Action) -> View:
    """The message and the rest of its item leave. The conversation's other items stay."""
    source = await _holding(context, action.message)
    ids = [message.id for message in source.own_messages]
    await _regroup(context, source.conversation, ids[ids.index(action.message) :], None)
    return await item_view(context, action, remark="Split off.")


@button("merge", access=Access.CORRECT)
async def merge_conversation(context: RequestContext, action: Action) -> View:
    """The whole conversation joins that of the action's argument."""
    source = await current_item(context, action.message)
    target = await current_item(context, action.argument)
    await _regroup(context, source.conversation, _ids(source.conversation), target.conversation)
    return await item_view(context, action, remark="Merged.")


@button("regroup", access=Access.CORRECT)
async def undo_regrouping(context: RequestContext, action: Action) -> View:
    """Anyone who may correct can undo anyone's regrouping."""
    opened = await current_item(context, action.message)
    changed = await corrections.undo_regrouping(
        context.store, context.channel, opened.conversation.id
    )
    await _correct_posts(context, changed)
    return await item_view(context, action, remark="Undone." if changed else "Nothing to undo.")


async def _holding(context: RequestContext, message_id: str) -> OpenedItem:
    opened = await current_item(context, message_id)
    if message_id not in _ids(opened.conversation):
        raise DeclinedError("That message was deleted.")
    return opened


async def _regroup(
    context: RequestContext,
    source: Conversation,
    moving: Collection[str],
    target: Conversation | None,
) -> None:
    if target and target.id == source.id:
        return
    pins = dict.fromkeys(_ids(source), _pinned_id(source))
    arriving = [*moving, *(_ids(target) if target else ())]
    pins.update(dict.fromkeys(arriving, _pinned_id(target)))
    await corrections.regroup(context.store, context.channel, pins)
    await _correct_posts(context, list(pins))


async def _correct_posts(context: RequestContext, ids: list[str]) -> None:
    """Posts follow once the worker has read the result."""
    await context.bring_up_to_date([(context.channel, None)])
    await corrections.correct_posts(context.store, context.channel, ids)


def _ids(conversation: Conversation) -> list[str]:
    return [message.id for message in conversation.messages]


def _pinned_id(conversation: Conversation | None) -> str:
    if conversation and conversation.id.startswith(PINNED):
        return conversation.id
    return PINNED + secrets.token_hex(6)
