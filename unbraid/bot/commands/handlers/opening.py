"""Opening an item in its conversation."""

from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button, message_menu
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Code, Line, View, line
from unbraid.bot.views.opening import OpenedItem


@message_menu(
    "show_conversation",
    "Show conversation",
    "See the conversation that holds this message",
    access=Access.VIEW,
)
async def show_conversation(context: RequestContext, message_id: str) -> View:
    """From the opening of the item that holds the message."""
    return await item_view(context, Action("show", context.channel.id, message_id), focused=True)


@button("open", access=Access.VIEW)
async def open_item(context: RequestContext, action: Action) -> View:
    """The action's argument, if any, says which page."""
    offset = int(action.argument) if action.argument.isdecimal() else None
    return await item_view(context, action, offset=offset)


@button("show", access=Access.VIEW)
async def show_message(context: RequestContext, action: Action) -> View:
    """With one message picked out, so that it can be moved."""
    return await item_view(context, action, focused=True)


async def current_item(context: RequestContext, message_id: str) -> OpenedItem:
    """The item that holds a message, once the channel is current."""
    await context.bring_up_to_date([(context.channel, None)])
    opened = await context.presenter.open(context.channel, message_id)
    if opened is None:
        raise DeclinedError(
            "Unbraid does not hold that message. It may be deleted, a notice or the bot's own, "
            "from someone who opted out, or older than the history read so far, which ",
            Code(f"/untangle list {context.settings.retention_days}d"),
            " extends.",
        )
    return opened


async def item_view(
    context: RequestContext,
    action: Action,
    *,
    focused: bool = False,
    offset: int | None = None,
    remark: Line | str = "",
) -> View:
    """The item of the action's message, with a way back to the action's list."""
    if isinstance(remark, str):
        remark = line(remark) if remark else ()
    while True:
        opened = await current_item(context, action.message)
        by_id = {message.id: message for message in opened.conversation.messages}
        focus = by_id.get(action.message) if focused else None
        opened = replace(opened, focus=focus, offset=offset, origin=action.origin)
        opened = replace(opened, can_share=not context.here.recipient)
        page, _ = context.presenter.conversation(opened, remark=remark, caveats=context.caveats)
        if await context.backfill.confirm(context.channel, page.quoted[context.channel]):
            return page.view
