"""The checks of who may do what. They run on every request, however old its button."""

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.view import ChannelName, Code
from unbraid.bot.store import ingest
from unbraid.bot.store.staff import is_staff, read_staff
from unbraid.bot.store.state import read_state

_MANAGERS = "on Slack an admin or its creator, on Discord anyone with Manage Channels."
_WHO_IS_STAFF = (Code("/untangle settings"), " says who they are.")


async def check_access(context: RequestContext, access: Access) -> None:
    """Decline the request unless all that its handler declared holds."""
    if access & (Access.READ | Access.MANAGE | Access.STAFF):
        await _require_reader(context)
    if Access.MANAGE in access:
        await _require_manager(context)
        await ingest.register(context.store, context.channel)
    if Access.CHANNEL_ON in access:
        await _require_on(context)
    if Access.STAFF in access and not await is_by_staff(context):
        raise DeclinedError("That is for this channel's staff. ", *_WHO_IS_STAFF)
    if Access.WRITE in access:
        await require_writer(context, context.channel)
    if Access.WRITE_IN_THREAD in access:
        await require_writer(context, context.channel, in_thread=True)
    if Access.MAY_CORRECT in access:
        await _require_corrector(context)
    if Access.POST_HERE in access:
        await require_writer(context, context.request.channel)


async def require_writer(
    context: RequestContext, channel: Channel, *, in_thread: bool = False
) -> None:
    """Those who may not post in a channel may not make the bot post there, or change its posts."""
    if not await context.platform.can_post(channel, context.person, in_thread=in_thread):
        place = "in the threads of " if in_thread else "in "
        raise DeclinedError(
            f"That is only for people who can post {place}", ChannelName(channel.id), "."
        )


async def is_by_staff(context: RequestContext) -> bool:
    """Whether the request comes from one of its channel's staff."""
    return await is_staff(context.store, context.platform, context.channel, context.person)


async def require_closer(context: RequestContext, asker: str) -> None:
    """Where staff are named, only they and its asker may close a question."""
    is_named = (await read_staff(context.store, context.channel)).named
    if is_named and context.person != asker and not await is_by_staff(context):
        refusal = "Only its asker and this channel's staff can close a question. "
        raise DeclinedError(refusal, *_WHO_IS_STAFF)


async def _require_corrector(context: RequestContext) -> None:
    state = await read_state(context.store, context.channel)
    if not state.managers_correct or await is_by_staff(context):
        return
    if not await context.platform.can_manage(context.channel, context.person):
        refusal = "This channel keeps corrections to its staff and those who manage it: "
        raise DeclinedError(refusal + _MANAGERS)


async def _require_reader(context: RequestContext) -> None:
    if not await context.platform.can_read(context.channel, context.person):
        raise DeclinedError(
            "Unbraid cannot confirm that you can read that channel. If you can, add the bot to it "
            "(on Slack: /invite @Unbraid). It does not work in direct messages."
        )


async def _require_manager(context: RequestContext) -> None:
    if not await context.platform.can_manage(context.channel, context.person):
        raise DeclinedError(f"Only those who manage this channel can change that: {_MANAGERS}")


async def _require_on(context: RequestContext) -> None:
    state = await read_state(context.store, context.channel)
    if state.off:
        raise DeclinedError(
            "Unbraid is off in that channel. A manager can turn it on with ",
            Code("/untangle on"),
            ".",
        )
