"""What a channel's managers, and each person, may keep out of Unbraid."""

from datetime import datetime, timedelta

from unbraid.bot.commands.arguments import NUMBER_WITH_UNIT
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, command
from unbraid.bot.commands.periods import parse_amount
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import Code, View, notice
from unbraid.bot.store import headings, ingest, removal
from unbraid.bot.store.state import read_state, set_state
from unbraid.bot.store.timetables import UPKEEP
from unbraid.core.words import count

# This machine's clock is believed if it is no further ahead of the platform's than this.
_CLOCKS_AGREE = timedelta(seconds=5)
_PENDING = (
    "Your choice is recorded, but the erasure is still pending: Unbraid cannot reach all of its "
    "storage just now. It keeps trying. Repeat the command later to see that it is done."
)

_DAYS = Argument(
    "days",
    "A number of days",
    lambda text, context: parse_amount(text, "days", context.retention_days),
    pattern=NUMBER_WITH_UNIT,
)


@command(
    "retention",
    "How long this channel's messages are kept",
    [_DAYS],
    section=HelpSection.MANAGE,
    access=Access.MANAGE,
)
async def set_retention(context: RequestContext, days: int) -> View:
    """A channel may shorten the operator's period, never lengthen it."""
    store, channel = context.store, context.channel
    await set_state(store, channel, retention=days)
    await UPKEEP.advance(store, channel, now() + ingest.FINISH_AFTER)
    await headings.expire(store, channel, now(), context.settings.retention_days)
    store.note_erasure()
    return notice(
        f"This channel's messages are now kept for {count(days, 'day')}. Older ones are erased, "
        "but for any answers that it keeps."
    )


@command(
    "off",
    "Stop reading this channel and erase what is stored of it",
    section=HelpSection.MANAGE,
    access=Access.MANAGE,
)
async def turn_off(context: RequestContext) -> View:
    """Erase the channel, and take no more of it."""
    await removal.turn_off(context.store, context.channel)
    return notice(
        "Unbraid is off here. It erased this channel's messages, kept answers, corrections and "
        "digest schedules."
    )


@command("on", "Read this channel again", section=HelpSection.MANAGE, access=Access.MANAGE)
async def turn_on(context: RequestContext) -> View:
    """What was said before stays unread, since people said it while the bot was off."""
    state = await read_state(context.store, context.channel)
    if not state.off:
        return notice("Unbraid is already on here.")
    await set_state(context.store, context.channel, off=None, floor=await _platform_time(context))
    return notice("Unbraid is on here, for messages from now on.")


@command(
    "optout",
    "Erase your messages from Unbraid and ignore your future ones",
    section=HelpSection.PRIVACY,
    access=Access.ANYONE,
)
async def opt_out(context: RequestContext) -> View:
    """Erase the person in the whole space, and keep them out."""
    if not await ingest.opt_out(context.store, context.channel.space, context.person, NEVER):
        return notice(_PENDING)
    return notice(
        "You have opted out. Your messages in every channel here are erased from Unbraid, are "
        "being taken out of its posts, and will be ignored until ",
        Code("/untangle optin"),
        ".",
    )


@command(
    "optin",
    "Let Unbraid read your new messages again",
    section=HelpSection.PRIVACY,
    access=Access.ANYONE,
)
async def opt_in(context: RequestContext) -> View:
    """What the person said until now stays out."""
    space = context.channel.space
    if await ingest.cutoff_of(context.store, space, context.person) != NEVER:
        return notice("You had not opted out.")
    await ingest.opt_out(context.store, space, context.person, await _platform_time(context))
    return notice("Unbraid will read your messages from now on. Earlier ones stay erased.")


@command(
    "forget",
    "Erase your messages so far from Unbraid",
    section=HelpSection.PRIVACY,
    access=Access.ANYONE,
)
async def forget(context: RequestContext) -> View:
    """An opt-out is left standing."""
    space = context.channel.space
    earlier_cutoff = await ingest.cutoff_of(context.store, space, context.person)
    cutoff = max(await _platform_time(context), earlier_cutoff or EPOCH)
    if not await ingest.opt_out(context.store, space, context.person, cutoff):
        return notice(_PENDING)
    erased = "Your messages so far are erased from Unbraid, and are being taken out of its posts."
    if cutoff == NEVER:
        return notice(erased)
    return notice(erased, " To keep new ones out too: ", Code("/untangle optout"), ".")


async def _platform_time(context: RequestContext) -> datetime:
    """The present by the clock that dates messages, which this machine's may be far from."""
    present = now()
    if asked := context.request.time:
        present = min(max(present, asked), asked + _CLOCKS_AGREE)
    return max(present, await ingest.newest_time(context.store, context.channel.space))
