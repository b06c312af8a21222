"""Lists of one channel: of its items, and of who answers."""

from datetime import datetime, timedelta

from unbraid.bot.commands.arguments import SINCE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.counted_periods import TICK, start_of_last
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.catch_up import show_catch_up
from unbraid.bot.commands.handlers.queue import show_queue
from unbraid.bot.contract.query import Action, Kind, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import View
from unbraid.bot.store import reading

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


@button("page", access=Access.VIEW)
async def turn_page(context: RequestContext, action: Action) -> View:
    """Show a list as it is now, from where the button says."""
    if action.origin is None:
        raise DeclinedError("That button no longer works.")
    if action.origin.is_personal:
        return await show_catch_up(context, action.origin)
    if action.origin.is_queue:
        return await show_queue(context, action.origin)
    await context.bring_up_to_date([(context.channel, None)])
    return await _show(context, action.origin)


async def _show_new(context: RequestContext, kind: Kind, asked: datetime | int | None) -> View:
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
    return await _show(context, Query(kind, since, present))


async def _show(context: RequestContext, query: Query) -> View:
    listing = await context.presenter.listing(context.channel, query)
    page, _ = await context.presenter.page(listing, context.caveats)
    return page.view


async def _start_of_a_look(context: RequestContext, present: datetime) -> datetime:
    store, channel = context.store, context.channel
    first = await reading.time_beside(store, channel, present, -_QUIET_CHANNEL_MESSAGES)
    first = first or await reading.time_beside(store, channel, EPOCH, 1) or present
    return min(present - timedelta(days=1), first - TICK)
