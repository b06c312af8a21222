"""The queue of open questions: one channel's, or that of all the asker's channels."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.arguments import SINCE, SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.counted_periods import start_of_last
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.marks import apply_mark
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Button, Section, View, line
from unbraid.bot.store import catch_ups
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.listings import gaps_in
from unbraid.bot.views.queue import load_queue, queue_page

_WHOSE = Argument(
    "whose",
    "Only those that you took or were asked",
    lambda text, _: text.lower(),
    required=False,
    choices=("mine",),
)


@command(
    "unanswered",
    "This channel's open questions, longest waiting first",
    [_WHOSE, SINCE],
    section=HelpSection.DESK,
    access=Access.VIEW,
)
async def list_unanswered(
    context: RequestContext, whose: str = "", since: datetime | int = EPOCH
) -> View:
    """By default all that are held."""
    if isinstance(since, int):
        await context.bring_up_to_date([(context.channel, None)])
        since = await start_of_last(context, since, now())
    return await show_queue(
        context, Query("my unanswered" if whose else "unanswered", since, now())
    )


@command(
    "queue",
    "The open questions of all your channels",
    [_WHOSE, SINCE_A_TIME],
    section=HelpSection.DESK,
    access=Access.ANYONE,
)
async def list_queue(context: RequestContext, whose: str = "", since: datetime = EPOCH) -> View:
    """Of every channel that the asker can read and has not muted."""
    return await show_queue(context, Query("my queue" if whose else "queue", since, now()))


@button("queue", access=Access.ANYONE)
async def turn_page(context: RequestContext, action: Action) -> View:
    """Each channel's access is checked as the page is made."""
    if action.origin is None or not action.origin.kind.endswith("queue"):
        raise DeclinedError("That button no longer works.")
    return await show_queue(context, action.origin)


@button("triage", access=Access.CORRECT)
async def triage(context: RequestContext, action: Action) -> View:
    """Mark a question, and show the queue again with a way to undo that."""
    if action.origin is None or not action.origin.is_queue:
        raise DeclinedError("That button no longer works.")
    mark = await apply_mark(context, action.message, action.argument)
    undo = [Button("Undo", str(replace(action, argument=mark.undo)))] if mark.undo else []
    view = await show_queue(context, action.origin, undo)
    return replace(view, sections=(Section((line(mark.done),)), *view.sections))


async def show_queue(context: RequestContext, query: Query, buttons: Sequence[Button] = ()) -> View:
    """One page of the queue as it is now."""
    store, days, channels = context.store, context.settings.retention_days, [context.channel]
    if query.kind.endswith("queue"):
        choices = await catch_ups.read_state(store, context.channel.space, context.person)
        readable = await context.readable_channels()
        channels = [channel for channel in readable if channel.id not in choices.muted]
    since = query.since if query.since > EPOCH else None
    await context.bring_up_to_date([(channel, since) for channel in channels])
    queue = await load_queue(store, channels, query, context.person, days)
    caveats = list(context.caveats)
    for channel in channels:
        caveats += (await gaps_in(store, channel, since, days)).lines()
    frame = queue.frame(context.channel, caveats, buttons)
    quoted = await context.presenter.quote(queue.items)

    def write(builder: PageBuilder, size: int) -> Page:
        return queue_page(builder, frame, queue, quoted[:size])

    page, _ = context.presenter.fitted(len(quoted), write)
    return page.view
