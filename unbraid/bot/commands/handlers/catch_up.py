"""Starting a catch-up, and marking it as read."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.absence import start_of_last_absence
from unbraid.bot.commands.arguments import ONLY_CHANNEL, SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import no_longer_works
from unbraid.bot.commands.showing import show_page, turn_to
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Button, View, When, notice
from unbraid.bot.store import catch_ups, loading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.views.pages.catch_up import finish


@command(
    "catchup",
    "What you missed in your channels, and what you owe",
    [SINCE_A_TIME, ONLY_CHANNEL],
    section=HelpSection.ASK,
    access=Access.ANYONE,
)
async def start_catch_up(
    context: RequestContext, since: datetime | None = None, channel: str = ""
) -> View:
    """A period or a channel that the person names marks nothing as read."""
    present = now()
    if channel:
        await turn_to(context, channel)
    start = since or await start_of_catch_up(context, present)
    if since or channel:
        return await show_page(
            context, Query("channel recap" if channel else "recap", start, present)
        )
    store, space = context.store, context.channel.space
    state = await catch_ups.read_state(store, space, context.person)
    with suppress(*STORE_ERRORS):  # A read-only Redis cannot remember, and can still answer.
        await catch_ups.save_state(store, space, context.person, replace(state, open_since=start))
    return await show_page(context, Query("catchup", start, present))


@button("seen", access=Access.ANYONE)
async def mark_as_read(context: RequestContext, action: Action) -> View:
    """The next catch-up starts where this one ends."""
    query = action.origin
    if query is None:
        raise no_longer_works()
    await finish(context, query)
    back = Action.showing(replace(query, kind="recap", offset=0), context.channel.id)
    view = notice("Marked as read, up to ", When(query.until), ".")
    return replace(view, buttons=(Button("Show it again", str(back)),))


async def start_of_catch_up(context: RequestContext, present: datetime) -> datetime:
    """That of one which the asker has not finished, or else of their last absence."""
    store, person = context.store, context.person
    if begun := (await catch_ups.read_state(store, context.channel.space, person)).open_since:
        return begun
    channels = await context.readable_channels()
    await context.bring_up_to_date([(channel, None) for channel in channels])
    spoke: list[datetime] = []
    for channel in channels:
        if await loading.has_spoken(store, channel, person):
            involvement = await loading.read_involvement(store, channel, person, EPOCH, present)
            spoke += involvement.spoke
    left = start_of_last_absence(spoke, present)
    marked = await catch_ups.read_mark(store, context.channel.space, person)
    known = [time for time in (left, marked) if time]
    return max(known) if known else context.usual_start(present)
