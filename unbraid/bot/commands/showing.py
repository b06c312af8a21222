"""Showing any kind of page to whoever asks for it."""

from unbraid.bot.commands.access import check_access
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.view import View
from unbraid.bot.views.pages import page_for


async def show_page(context: RequestContext, query: Query) -> View:
    """The page as it is now, if the asker may see it."""
    page = page_for(query)
    if page.spans_channels:
        context.channel = context.here
    else:
        await check_access(context, Access.VIEW)
    return await page.show(context)


async def turn_to(context: RequestContext, channel_id: str) -> None:
    """Make the request be about a channel that the asker named, if they may view it."""
    context.channel = Channel(context.channel.space, channel_id)
    await check_access(context, Access.VIEW)
