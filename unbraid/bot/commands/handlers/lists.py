"""Lists of one channel: of its items, and of who answers."""

from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.commands.arguments import SINCE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.counted_periods import TICK, start_of_last
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import no_longer_works
from unbraid.bot.commands.showing import show_page
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import View
from unbraid.bot.store import loading

_QUIET_CHANNEL_MESSAGES = 50


@command(
    "list",
    "What happened in this channel, the most important first",
    [SINCE],
    section=HelpSection.ASK,
    access=Access.VIEW,
)
async def list_items(context: RequestContext, since: datetime | int | None = None) -> View:
    """By default the last day or, in a quiet channel, enough messages to be worth a look."""
    return await _show_new(context, "list", since)


@command(
    "people",
    "Who answers other people's questions",
    [SINCE],
    section=HelpSection.ASK,
    access=Access.VIEW,
)
async def list_people(context: RequestContext, since: datetime | int | None = None) -> View:
    """By default the last week."""
    return await _show_new(context, "people", since)


@button("page", access=Access.ANYONE)
async def turn_page(context: RequestContext, action: Action) -> View:
    """Show any page as it is now, from where the button says."""
    if action.origin is None:
        raise no_longer_works()
    return await show_page(context, action.origin)


# Posts of earlier versions have buttons with these verbs.
turn_own_page = replace(turn_page, name="mine")
turn_queue_page = replace(turn_page, name="queue")


async def _show_new(context: RequestContext, kind: str, asked: datetime | int | None) -> View:
    present = now()
    await context.bring_up_to_date(
        [(context.channel, asked if isinstance(asked, datetime) else None)]
    )
    if isinstance(asked, datetime):
        since = asked
    elif asked:
        since = await start_of_last(context, asked, present)
    elif kind == "list":
        since = await _start_of_a_look(context, present)
    else:
        since = context.usual_start(present)
    return await show_page(context, Query(kind, since, present))


async def _start_of_a_look(context: RequestContext, present: datetime) -> datetime:
    store, channel = context.store, context.channel
    first = await loading.time_beside(store, channel, present, -_QUIET_CHANNEL_MESSAGES)
    first = first or await loading.time_beside(store, channel, EPOCH, 1) or present
    return min(present - timedelta(days=1), first - TICK)
