"""The help desk's totals."""

from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.arguments import SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View
from unbraid.bot.views.lists import fewest_caveats
from unbraid.bot.views.stats import ChannelQuestions, stats_view


@command(
    "stats",
    "How many questions were asked and answered, and how fast",
    [SINCE_A_TIME],
    section=HelpSection.DESK,
    access=Access.ANYONE,
)
async def show_stats(context: RequestContext, since: datetime | None = None) -> View:
    """By default the last week, in every channel that the asker can read."""
    present = now()
    since = since or context.usual_start(present)
    both_periods = Query("list", since - (present - since), present)
    channels = await context.readable_channels()
    await context.bring_up_to_date([(channel, both_periods.since) for channel in channels])
    questions, caveats = {}, list(context.caveats)
    for channel in channels:
        listing = await context.presenter.listing(channel, both_periods)
        questions[channel] = ChannelQuestions.of(listing, since)
        for gaps in listing.gaps:
            is_only_before = gaps.known_from is not None and gaps.known_from <= since
            caveats += (replace(gaps, known_from=None) if is_only_before else gaps).lines()
    return stats_view(Query("list", since, present), questions, fewest_caveats(caveats))
