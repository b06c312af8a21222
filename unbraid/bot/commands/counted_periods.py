"""A period that is given as a number of messages."""

from datetime import datetime, timedelta

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.contract.times import EPOCH
from unbraid.bot.store import loading
from unbraid.bot.store.state import read_state

TICK = timedelta(microseconds=1)


async def start_of_last(context: RequestContext, messages: int, present: datetime) -> datetime:
    """The time just before that many of the channel's latest messages."""
    store, channel = context.store, context.channel
    first = await loading.time_beside(store, channel, present, -messages)
    if first is None:
        await context.bring_up_to_date([(channel, EPOCH)])
        first = await loading.time_beside(store, channel, present, -messages)
    if first:
        return first - TICK
    state = await read_state(store, channel)
    return state.oldest_kept(present, context.settings.retention_days)
