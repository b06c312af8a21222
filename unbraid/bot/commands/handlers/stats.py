"""The help desk's totals."""

from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands.arguments import ONLY_CHANNEL, SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.commands.showing import turn_to
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View
from unbraid.bot.views.gaps import fewest_caveats, gap_lines
from unbraid.bot.views.stats import ChannelQuestions, stats_view


@command(
    "stats",
    "How many questions were asked and answered, and how fast",
    [SINCE_A_TIME, ONLY_CHANNEL],
    section=HelpSection.DESK,
    access=Access.ANYONE,
)
async def show_stats(
    context: RequestContext, since: datetime | None = None, channel: str = ""
) -> View:
    """By default the last week, in every channel that the asker can read."""
    present = now()
    since = since or context.usual_start(present)
    both_periods = Query("list", since - (present - since), present)
    if channel:
        await turn_to(context, channel)
    sources = [context.channel] if channel else await context.readable_channels()
    await context.bring_up_to_date([(source, both_periods.since) for source in sources])
    questions, all_gaps = {}, []
    for source in sources:
        listing = await context.presenter.listing(source, both_periods)
        questions[source] = ChannelQuestions.of(listing, since)
        for gaps in listing.gaps:
            is_only_before = gaps.known_from is not None and gaps.known_from <= since
            all_gaps.append(replace(gaps, known_from=None) if is_only_before else gaps)
    return stats_view(since, questions, fewest_caveats([*context.caveats, *gap_lines(all_gaps)]))
