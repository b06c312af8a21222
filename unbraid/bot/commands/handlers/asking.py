"""Lists: of conversations, of open questions, of people, and of what someone missed."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.commands.arguments import SINCE, SINCE_A_TIME
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.contract.query import Action, Kind, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Line, View, line
from unbraid.bot.store import reading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import read_state
from unbraid.bot.views.lists import Listing
from unbraid.bot.views.parts import Entry
from unbraid.core.items import need

_QUIET_CHANNEL_MESSAGES = 50
_MAX_CAVEATS = 3
_CHECKS_AT_ONCE = 8
_TICK = timedelta(microseconds=1)


def _usual_start(context: RequestContext, present: datetime) -> datetime:
    return present - timedelta(
        days=min(7, context.settings.backfill_days, context.settings.retention_days)
    )


@command(
    "list", "This channel's conversations", [SINCE], section=HelpSection.ASK, access=Access.VIEW
)
async def list_conversations(context: RequestContext, since: datetime | int | None = None) -> View:
    """The most important first."""
    return await _show_list(context, "list", since)


@command(
    "unanswered",
    "The open questions, oldest first",
    [SINCE],
    section=HelpSection.ASK,
    access=Access.VIEW,
)
async def list_unanswered(context: RequestContext, since: datetime | int | None = None) -> View:
    """The oldest first."""
    return await _show_list(context, "unanswered", since)


@command("people", "Who talks to whom", [SINCE], section=HelpSection.ASK, access=Access.VIEW)
async def list_people(context: RequestContext, since: datetime | int | None = None) -> View:
    """Those who answer most first."""
    return await _show_list(context, "people", since)


async def _show_list(context: RequestContext, kind: Kind, asked: datetime | int | None) -> View:
    channel, present = context.channel, now()
    await context.bring_up_to_date([(channel, asked if isinstance(asked, datetime) else None)])

    if isinstance(asked, datetime):
        since = asked
    elif asked:
        since = await _start_of_last(context, asked, present)
    elif kind == "list":
        # The last day, or in a quiet channel enough messages to be worth a look.
        recent = await reading.time_beside(
            context.store, channel, present, -_QUIET_CHANNEL_MESSAGES
        )
        oldest = await reading.time_beside(context.store, channel, EPOCH, 1)
        since = min(present - timedelta(days=1), (recent or oldest or present) - _TICK)
    else:
        since = _usual_start(context, present)
    return await _page(context, channel, Query(kind, since, present))


async def _start_of_last(context: RequestContext, messages: int, present: datetime) -> datetime:
    channel = context.request.channel
    first = await reading.time_beside(context.store, channel, present, -messages)
    if first is None:
        await context.bring_up_to_date([(channel, EPOCH)])
        first = await reading.time_beside(context.store, channel, present, -messages)
    oldest = (await read_state(context.store, channel)).oldest_kept(
        present, context.settings.retention_days
    )
    return first - _TICK if first else oldest


@button("page", access=Access.VIEW)
async def turn_page(context: RequestContext, action: Action) -> View:
    """Show a list again, from where the button says."""
    if action.origin is None:
        raise DeclinedError("That button no longer works.")
    if action.origin.kind in ("catchup", "recap"):
        return await _catch_up(context, action.origin)
    return await _page(context, context.channel, action.origin)


async def _page(context: RequestContext, channel: Channel, query: Query) -> View:
    return await _show(context, await context.presenter.listing(channel, query))


async def _show(context: RequestContext, listing: Listing) -> View:
    caveats = list(dict.fromkeys([*context.caveats, *listing.caveats]))
    if len(caveats) > _MAX_CAVEATS + 1:
        caveats[_MAX_CAVEATS:] = [line(f"There are {len(caveats) - _MAX_CAVEATS} more such gaps.")]
    return (await context.presenter.page(replace(listing, caveats=caveats), public=False)).view


@command(
    "catchup",
    "What you missed in all your channels, and what needs you",
    [SINCE_A_TIME],
    section=HelpSection.ASK,
    access=Access.ANYONE,
)
async def catch_up(context: RequestContext, since: datetime | None = None) -> View:
    """`catchup`. The query's `since` is when the person last caught up, or the epoch if never."""
    space, person, present = context.request.channel.space, context.request.user, now()
    asked = since
    last = await reading.last_caught_up(context.store, space, person)
    view = await _catch_up(
        context,
        Query("recap", asked, present) if asked else Query("catchup", last or EPOCH, present),
    )
    if not context.is_partial and asked is None:
        with suppress(*STORE_ERRORS):
            await reading.mark_caught_up(context.store, space, person, present)
    return view


async def catch_up_start(context: RequestContext, channel: Channel, query: Query) -> datetime:
    """Where a person's catch-up starts in one channel."""
    if query.kind == "recap":
        return query.since
    spoke = await reading.last_spoke(context.store, channel, context.request.user)
    since = max(query.since, spoke if spoke and spoke <= query.until else EPOCH)
    return since if since > EPOCH else _usual_start(context, query.until)


async def _catch_up(context: RequestContext, query: Query) -> View:
    here, person, checks = (
        context.request.channel,
        context.request.user,
        asyncio.Semaphore(_CHECKS_AT_ONCE),
    )

    async def has_news(channel: Channel) -> bool:
        async with checks:
            since = await catch_up_start(context, channel, query)
            if await reading.count_since(
                context.store, channel, since
            ) or await context.backfill.is_needed(channel, since):
                try:
                    return await context.platform.can_read(channel, person)
                except PlatformError:
                    context.add_caveat(
                        "Your access to some channels could not be checked, so they are left out."
                    )
            return False

    channels = await context.platform.channels(here.space)
    flags = await asyncio.gather(*map(has_news, channels))
    channels = [channel for channel, flag in zip(channels, flags, strict=True) if flag]
    await context.bring_up_to_date(
        [(channel, await catch_up_start(context, channel, query)) for channel in channels]
    )

    entries, messages, chatter = [], 0, 0
    caveats: list[Line] = []
    for channel in channels:
        since = await catch_up_start(context, channel, query)
        part = await context.presenter.listing(channel, replace(query, since=since))
        for entry in part.entries:
            found = need(entry.conversation, entry.summary, person, since)
            if found or not entry.summary.noise:
                entries.append(replace(entry, need=found))
            else:
                chatter += sum(1 for each in entry.conversation.messages if each.time > since)
        messages += part.messages
        caveats += part.caveats
    return await _show(
        context, Listing(here, query, sorted(entries, key=_urgency), messages, chatter, caveats)
    )


def _urgency(entry: Entry) -> tuple[int, float]:
    return ("waiting", "answer", "mention", None).index(
        entry.need.kind if entry.need else None
    ), -entry.summary.importance
