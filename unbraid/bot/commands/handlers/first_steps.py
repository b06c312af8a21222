"""The buttons of the welcome."""

from dataclasses import replace
from datetime import time

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.handlers.digests import schedule_daily
from unbraid.bot.commands.handlers.lists import list_items
from unbraid.bot.commands.handlers.personal_digests import send_daily
from unbraid.bot.commands.handlers.queue import list_unanswered
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button, Code, View, notice
from unbraid.bot.store.state import read_state
from unbraid.bot.views.welcome import privacy_view

_MORNING = time(9)


@button("latest", access=list_items.access)
async def show_latest(context: RequestContext, _: Action) -> View:
    """As `/untangle list`."""
    return await list_items.handler(context)


@button("questions", access=Access.VIEW)
async def show_questions(context: RequestContext, _: Action) -> View:
    """As `/untangle unanswered`."""
    return await list_unanswered.handler(context)


@button("daily", access=Access.VIEW)
async def offer_digests(context: RequestContext, action: Action) -> View:
    """One press must not start public posts, so this only offers what the person may start."""
    platform, buttons = context.platform, []
    if "direct messages" not in platform.features_off:
        buttons.append(Button("Send me one at 9:00", str(replace(action, verb="daily dm"))))
    is_manager = await platform.can_manage(context.channel, context.person)
    if is_manager and not platform.is_forum(context.channel):
        buttons.append(Button("Post one here at 9:00", str(replace(action, verb="daily here"))))
    offer = notice(
        "A digest has the day's news, open questions and answers. For another time, type ",
        Code("/untangle dm daily 8am"),
        ", or for everyone here, if you manage the channel, ",
        Code("/untangle digest daily 8am"),
        ".",
    )
    return replace(offer, buttons=tuple(buttons))


@button("daily dm", access=send_daily.access)
async def start_own_digest(context: RequestContext, _: Action) -> View:
    """As `/untangle dm daily 9am`."""
    return await send_daily.handler(context, _MORNING)


@button("daily here", access=schedule_daily.access)
async def start_channel_digest(context: RequestContext, _: Action) -> View:
    """As `/untangle digest daily 9am`."""
    return await schedule_daily.handler(context, _MORNING)


@command(
    "privacy",
    "What Unbraid keeps, and who sees it",
    section=HelpSection.PRIVACY,
    access=Access.ANYONE,
)
async def show_privacy(context: RequestContext) -> View:
    """With this channel's retention period."""
    state = await read_state(context.store, context.channel)
    return privacy_view(state.retention_days(context.settings.retention_days), context.settings)


@button("privacy", access=Access.READ)
async def open_privacy(context: RequestContext, _: Action) -> View:
    """As `/untangle privacy`."""
    return await show_privacy.handler(context)
