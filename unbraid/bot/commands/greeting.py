"""What Unbraid says unasked, and only in private: the welcome, and notices that were waiting."""

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.contract.view import View, notice
from unbraid.bot.store import greetings
from unbraid.bot.store.state import read_state


async def welcome(context: RequestContext) -> View:
    """The welcome as a request's own answer, so that it is not shown again beside it."""
    await greetings.claim_welcome(context.store, context.channel.space, context.person)
    return await context.presenter.welcome(context.channel)


async def show_asides(context: RequestContext) -> None:
    """Follow an answer with whatever its asker has yet to be told."""
    store, person, here = context.store, context.person, context.request.channel
    state = await read_state(store, here)
    if not state.registered:  # Slack lets the bot say nothing in a channel that it is not in.
        return
    if text := await greetings.read_notice(store, here.space, person):
        await context.request.responder.show_aside(notice(text))
        await greetings.drop_notice(store, here.space, person)
    if not state.off and await greetings.claim_welcome(store, here.space, person):
        try:
            await context.request.responder.show_aside(await context.presenter.welcome(here))
        except PlatformError:
            await greetings.release_welcome(store, here.space, person)
            raise
