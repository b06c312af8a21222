"""What one person missed. A period stays theirs until they mark it as read or reach its end."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.absence import start_of_last_absence
from unbraid.bot.commands.arguments import SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Button, Code, View, When, notice
from unbraid.bot.reach import followed_among
from unbraid.bot.store import catch_ups, reading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.views import catch_up
from unbraid.bot.views.listings import Listing
from unbraid.core.words import count


@command(
    "catchup",
    "What you missed in your channels, and what you owe",
    [SINCE_A_TIME],
    section=HelpSection.ASK,
    access=Access.ANYONE,
)
async def start_catch_up(context: RequestContext, since: datetime | None = None) -> View:
    """A period that the person names marks nothing as read."""
    present = now()
    if since:
        return await show_catch_up(context, Query("recap", since, present))
    store, space = context.store, context.channel.space
    state = await catch_ups.read_state(store, space, context.person)
    since = state.open_since or await _start_of_absence(context, present)
    with suppress(*STORE_ERRORS):  # A read-only Redis cannot remember, and can still answer.
        await catch_ups.save_state(store, space, context.person, replace(state, open_since=since))
    return await show_catch_up(context, Query("catchup", since, present))


@button("mine", access=Access.ANYONE)
async def turn_page(context: RequestContext, action: Action) -> View:
    """Each channel's access is checked as the page is made."""
    return await show_catch_up(context, _origin(action))


@button("seen", access=Access.ANYONE)
async def mark_as_read(context: RequestContext, action: Action) -> View:
    """The next catch-up starts where this one ends."""
    query = _origin(action)
    await _finish(context, query)
    back = Action.showing(replace(query, kind="recap", offset=0), context.channel.id)
    view = notice("Marked as read, up to ", When(query.until), ".")
    return replace(view, buttons=(Button("Show it again", str(back)),))


async def show_catch_up(context: RequestContext, query: Query) -> View:
    """One page of the channels that the person can read now."""
    here = context.request.channel
    listing = await _listing(context, query)
    buttons = []
    if query.kind == "catchup":
        buttons.append(Button("Mark as read", str(Action("seen", here.id, origin=query))))
        state = await catch_ups.read_state(context.store, here.space, context.person)
        if state.previous:
            previous = Action.showing(Query("recap", *state.previous), here.id)
            buttons.append(Button("Previous catch-up", str(previous)))

    page, shown = await context.presenter.page(listing, context.caveats, extra_buttons=buttons)
    is_at_end = query.offset + len(shown) >= listing.totals.major
    if query.kind != "catchup" or not is_at_end or context.is_partial:
        return page.view
    with suppress(*STORE_ERRORS):
        await _finish(context, query, is_worth_keeping=bool(listing.messages))
    return replace(
        page.view, buttons=tuple(each for each in page.view.buttons if each != buttons[0])
    )


async def _listing(context: RequestContext, query: Query) -> Listing:
    """The channel where they ask counts as followed. Of the rest, only what is for them shows."""
    store, person, here = context.store, context.person, context.request.channel
    choices = await catch_ups.read_state(store, here.space, person)
    readable = await context.readable_channels()
    channels = [channel for channel in readable if channel.id not in choices.muted]
    await context.bring_up_to_date([(channel, query.since) for channel in channels])
    followed = {here, *await followed_among(store, context.platform, channels, person)}
    parts = []
    for channel in channels:
        part = await context.presenter.listing(channel, query)
        part = await catch_up.for_person(store, part, person)
        parts.append(part if channel in followed else catch_up.only_needs(part))
    if unfollowed := len(set(channels) - followed):
        left_out = f"Left out: {count(unfollowed, 'channel')} where you have not taken part. See "
        context.add_caveat(left_out, Code("/untangle follow"), ".", passing=False)
    return catch_up.joined(here, query, parts)


async def _start_of_absence(context: RequestContext, present: datetime) -> datetime:
    store, person = context.store, context.person
    channels = await context.readable_channels()
    await context.bring_up_to_date([(channel, None) for channel in channels])
    spoke: list[datetime] = []
    for channel in channels:
        if await reading.has_spoken(store, channel, person):
            involvement = await reading.read_involvement(store, channel, person, EPOCH, present)
            spoke += involvement.spoke
    left = start_of_last_absence(spoke, present)
    marked = await catch_ups.read_mark(store, context.channel.space, person)
    known = [time for time in (left, marked) if time]
    return max(known) if known else context.usual_start(present)


async def _finish(context: RequestContext, query: Query, *, is_worth_keeping: bool = True) -> None:
    store, space, person = context.store, context.channel.space, context.person
    marked = await catch_ups.read_mark(store, space, person)
    if marked and marked >= query.until:
        return  # The button is from an earlier catch-up.
    state = await catch_ups.read_state(store, space, person)
    previous = (query.since, query.until) if is_worth_keeping else state.previous
    await catch_ups.save_mark(store, space, person, query.until)
    await catch_ups.save_state(
        store, space, person, replace(state, open_since=None, previous=previous)
    )


def _origin(action: Action) -> Query:
    if action.origin is None or not action.origin.is_personal:
        raise DeclinedError("That button no longer works.")
    return action.origin
