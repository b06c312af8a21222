"""The queue of open questions: one channel's, or that of all the asker's channels."""

from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.arguments import ONLY_CHANNEL, SINCE, SINCE_A_TIME, channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.counted_periods import start_of_last
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, button, command
from unbraid.bot.commands.errors import no_longer_works
from unbraid.bot.commands.marking import apply_mark
from unbraid.bot.commands.showing import show_page, turn_to
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Button, View
from unbraid.bot.views.pages import page_for
from unbraid.bot.views.pages.queue import QueuePage

_WHOSE = Argument(
    "whose",
    "Only those that you took or were asked",
    lambda text, _: text.lower(),
    required=False,
    choices=("mine",),
)


@command(
    "unanswered",
    "This channel's open questions",
    [_WHOSE, SINCE, channel_choice("Which channel, if not this one")],
    section=HelpSection.DESK,
    access=Access.ANYONE,
)
async def list_unanswered(
    context: RequestContext, whose: str = "", since: datetime | int = EPOCH, channel: str = ""
) -> View:
    """By default all that are held."""
    await turn_to(context, channel or context.channel.id)
    if isinstance(since, int):
        await context.bring_up_to_date([(context.channel, None)])
        since = await start_of_last(context, since, now())
    return await show_page(context, Query("my unanswered" if whose else "unanswered", since, now()))


@command(
    "queue",
    "The open questions of all your channels",
    [_WHOSE, SINCE_A_TIME, ONLY_CHANNEL],
    section=HelpSection.DESK,
    access=Access.ANYONE,
)
async def list_queue(
    context: RequestContext, whose: str = "", since: datetime = EPOCH, channel: str = ""
) -> View:
    """Of every channel that the asker can read and has not muted."""
    if channel:
        return await list_unanswered.handler(context, whose, since, channel)
    return await show_page(context, Query("my queue" if whose else "queue", since, now()))


@button("triage", access=Access.CORRECT)
async def triage(context: RequestContext, action: Action) -> View:
    """Mark a question, and show the queue again with a way to undo that."""
    page = page_for(action.origin) if action.origin else None
    if not isinstance(page, QueuePage):
        raise no_longer_works()
    done = await apply_mark(context, action.message, action.argument, was_open=True)
    undo = Button("Undo", str(replace(action, argument=done.undo))) if done.undo else None
    if page.spans_channels:
        context.channel = context.here
    return await page.show(context, done.remark, undo)
