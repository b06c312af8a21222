"""Lists: of conversations, of open questions, of people, and of what someone missed."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.commands import grammar
from unbraid.bot.commands.grammar import Command, DeclinedError
from unbraid.bot.commands.visit import Visit
from unbraid.bot.events import Channel
from unbraid.bot.platform import PlatformError
from unbraid.bot.query import Action, Kind, Query
from unbraid.bot.store import reading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.records import EPOCH, now
from unbraid.bot.store.state import read_state
from unbraid.bot.view import Line, View, line
from unbraid.bot.views.lists import Listing
from unbraid.bot.views.parts import Entry
from unbraid.core.summary import need

_KINDS: dict[str, Kind] = {"list": "list", "unanswered": "unanswered", "people": "people"}
_QUIET_CHANNEL_MESSAGES = 50
_MAX_CAVEATS = 3
_CHECKS_AT_ONCE = 8
_TICK = timedelta(microseconds=1)


def _usual_start(visit: Visit, present: datetime) -> datetime:
    return present - timedelta(days=min(7, visit.settings.backfill_days, visit.settings.retention_days))


async def show_list(visit: Visit, command: Command) -> View:
    """`list`, `unanswered` and `people`."""
    channel, kind, present = visit.request.channel, _KINDS[command.form.name], now()
    asked = grammar.period(command, present, visit.request.timezone)
    await visit.require_reader(channel)
    await visit.require_on(channel)
    await visit.bring_up_to_date([(channel, asked if isinstance(asked, datetime) else None)])

    if isinstance(asked, datetime):
        since = asked
    elif asked:
        since = await _start_of_last(visit, asked, present)
    elif kind == "list":
        # The last day, or in a quiet channel enough messages to be worth a look.
        recent = await reading.time_beside(visit.store, channel, present, -_QUIET_CHANNEL_MESSAGES)
        oldest = await reading.time_beside(visit.store, channel, EPOCH, 1)
        since = min(present - timedelta(days=1), (recent or oldest or present) - _TICK)
    else:
        since = _usual_start(visit, present)
    return await _page(visit, channel, Query(kind, since, present))


async def _start_of_last(visit: Visit, messages: int, present: datetime) -> datetime:
    channel = visit.request.channel
    first = await reading.time_beside(visit.store, channel, present, -messages)
    if first is None:
        await visit.bring_up_to_date([(channel, EPOCH)])
        first = await reading.time_beside(visit.store, channel, present, -messages)
    oldest = (await read_state(visit.store, channel)).oldest_kept(present, visit.settings.retention_days)
    return first - _TICK if first else oldest


async def turn_page(visit: Visit, channel: Channel, action: Action) -> View:
    """Show a list again, from where the button says."""
    if action.origin is None:
        raise DeclinedError("That button no longer works.")
    if action.origin.kind in ("catchup", "recap"):
        return await _catch_up(visit, action.origin)
    await visit.require_reader(channel)
    await visit.require_on(channel)
    return await _page(visit, channel, action.origin)


async def _page(visit: Visit, channel: Channel, query: Query) -> View:
    return await _show(visit, await visit.presenter.listing(channel, query))


async def _show(visit: Visit, listing: Listing) -> View:
    caveats = list(dict.fromkeys([*visit.caveats, *listing.caveats]))
    if len(caveats) > _MAX_CAVEATS + 1:
        caveats[_MAX_CAVEATS:] = [line(f"There are {len(caveats) - _MAX_CAVEATS} more such gaps.")]
    return (await visit.presenter.page(replace(listing, caveats=caveats), public=False)).view


async def catch_up(visit: Visit, command: Command) -> View:
    """`catchup`. The query's `since` is when the person last caught up, or the epoch if never."""
    space, person, present = visit.request.channel.space, visit.request.user, now()
    asked = grammar.period(command, present, visit.request.timezone)
    if isinstance(asked, int):
        raise command.mistake("A catch-up spans channels, so give a time, such as 2h, 3d or yesterday.")
    last = await reading.last_caught_up(visit.store, space, person)
    view = await _catch_up(visit, Query("recap", asked, present) if asked else Query("catchup", last or EPOCH, present))
    if not visit.is_partial and asked is None:
        with suppress(*STORE_ERRORS):
            await reading.mark_caught_up(visit.store, space, person, present)
    return view


async def catch_up_start(visit: Visit, channel: Channel, query: Query) -> datetime:
    """Where a person's catch-up starts in one channel."""
    if query.kind == "recap":
        return query.since
    spoke = await reading.last_spoke(visit.store, channel, visit.request.user)
    since = max(query.since, spoke if spoke and spoke <= query.until else EPOCH)
    return since if since > EPOCH else _usual_start(visit, query.until)


async def _catch_up(visit: Visit, query: Query) -> View:
    here, person, checks = visit.request.channel, visit.request.user, asyncio.Semaphore(_CHECKS_AT_ONCE)

    async def has_news(channel: Channel) -> bool:
        async with checks:
            since = await catch_up_start(visit, channel, query)
            if await reading.count_since(visit.store, channel, since) or await visit.backfill.is_needed(channel, since):
                try:
                    return await visit.platform.can_read(channel, person)
                except PlatformError:
                    visit.admit("Your access to some channels could not be checked, so they are left out.")
            return False

    channels = await visit.platform.channels(here.space)
    flags = await asyncio.gather(*map(has_news, channels))
    channels = [channel for channel, flag in zip(channels, flags, strict=True) if flag]
    await visit.bring_up_to_date([(channel, await catch_up_start(visit, channel, query)) for channel in channels])

    entries, messages, chatter = [], 0, 0
    caveats: list[Line] = []
    for channel in channels:
        since = await catch_up_start(visit, channel, query)
        part = await visit.presenter.listing(channel, replace(query, since=since))
        for entry in part.entries:
            found = need(entry.conversation, entry.summary, person, since)
            if found or not entry.summary.noise:
                entries.append(replace(entry, need=found))
            else:
                chatter += sum(1 for each in entry.conversation.messages if each.time > since)
        messages += part.messages
        caveats += part.caveats
    return await _show(visit, Listing(here, query, sorted(entries, key=_urgency), messages, chatter, caveats))


def _urgency(entry: Entry) -> tuple[int, float]:
    return ("waiting", "answer", "mention", None).index(
        entry.need.kind if entry.need else None
    ), -entry.summary.importance
