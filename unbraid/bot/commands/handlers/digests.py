"""Setting up, listing and stopping a channel's digests."""

from datetime import time as TimeOfDay

from unbraid.bot.commands.arguments import channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.scheduling import (
    DAYS,
    HOURS,
    TIME,
    ZONE,
    check_target,
    describe,
    rescheduled,
    with_zone,
)
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import EVERY_DAY, WORKING_DAYS, Recurrence, Schedule
from unbraid.bot.contract.view import ChannelName, Code, Line, Section, View, line, notice
from unbraid.bot.store import schedules
from unbraid.bot.store.state import read_state, set_state
from unbraid.core.words import count

_MAX_SCHEDULES = 5
_SCHEDULING = Access.MANAGE | Access.CHANNEL_ON

_TARGET = channel_choice("Where to post it, if not here")


@command(
    "digest daily",
    "Post a digest every day",
    [TIME, ZONE, _TARGET],
    section=HelpSection.DIGESTS,
    access=_SCHEDULING,
)
async def schedule_daily(
    context: RequestContext, time: TimeOfDay, zone: str = "", channel: str = ""
) -> View:
    """At a time of day."""
    return await _schedule(context, Recurrence(zone, EVERY_DAY, time.hour, time.minute), channel)


@command(
    "digest weekdays",
    "Post a digest from Monday to Friday",
    [TIME, ZONE, _TARGET],
    section=HelpSection.DIGESTS,
    access=_SCHEDULING,
)
async def schedule_weekdays(
    context: RequestContext, time: TimeOfDay, zone: str = "", channel: str = ""
) -> View:
    """Monday's covers the weekend."""
    return await _schedule(context, Recurrence(zone, WORKING_DAYS, time.hour, time.minute), channel)


@command(
    "digest weekly",
    "Post a digest on certain days of the week",
    [DAYS, TIME, ZONE, _TARGET],
    section=HelpSection.DIGESTS,
    access=_SCHEDULING,
)
async def schedule_weekly(
    context: RequestContext, day: str, time: TimeOfDay, zone: str = "", channel: str = ""
) -> View:
    """On one day or several."""
    return await _schedule(context, Recurrence(zone, day, time.hour, time.minute), channel)


@command(
    "digest every",
    "Post a digest every few hours",
    [HOURS, ZONE, _TARGET],
    section=HelpSection.DIGESTS,
    access=_SCHEDULING,
)
async def schedule_by_hours(
    context: RequestContext, hours: int, zone: str = "", channel: str = ""
) -> View:
    """The hours count from the zone's midnight."""
    return await _schedule(context, Recurrence(zone, hours=hours), channel)


async def _schedule(context: RequestContext, recurrence: Recurrence, target_id: str) -> View:
    recurrence, zone_remark = with_zone(context, recurrence)
    target = Channel(context.channel.space, target_id or context.channel.id)
    await check_target(context, target)
    others = {schedule.target: schedule for schedule in await read_digests(context)}
    old = others.pop(target.id, None)
    if len(others) >= _MAX_SCHEDULES:
        raise DeclinedError(
            f"A channel can have {_MAX_SCHEDULES} digests. See ", Code("/untangle digest list"), "."
        )
    schedule = rescheduled(old, target.id, recurrence)
    await schedules.save_schedule(context.store, context.channel, schedule)
    await set_state(context.store, context.channel, problem=None)
    return notice(
        *describe(schedule), f"{zone_remark} It is skipped when there is nothing to tell."
    )


@command("digest list", "This channel's digests", section=HelpSection.DIGESTS, access=Access.READ)
async def list_digests(context: RequestContext) -> View:
    """Each schedule, with its next time."""
    lines = await describe_schedules(context)
    return View("Digests", (Section(tuple(lines)),))


@command(
    "digest off",
    "Stop this channel's digests",
    [channel_choice("Stop only the one that goes there")],
    section=HelpSection.DIGESTS,
    access=Access.MANAGE,
)
async def stop_digests(context: RequestContext, channel: str = "") -> View:
    """All of them, or the one to a channel."""
    stopped = 0
    for schedule in await read_digests(context):
        if channel in ("", schedule.target):
            await schedules.drop_schedule(context.store, context.channel, schedule.target)
            stopped += 1
    if not stopped:
        return notice("There is no such digest to stop.")
    return notice(f"Stopped {count(stopped, 'digest')}.")


async def describe_schedules(context: RequestContext) -> list[Line]:
    """The channel's schedules, and what kept the last digest from being posted."""
    planned = await read_digests(context)
    if not planned:
        example = Code("/untangle digest daily 09:00 Europe/Berlin")
        return [line("No digests. Start one with ", example, ".")]
    lines = []
    for schedule in planned:
        lines.append(describe(schedule))
        target = Channel(context.channel.space, schedule.target)
        sources = [Channel(context.channel.space, channel_id) for channel_id in schedule.also]
        within = await context.platform.sources_within(target, sources) if sources else []
        for source in sources:
            if source not in within:
                reason = " is left out for now: Unbraid cannot confirm that all there can read it."
                lines.append(line(ChannelName(source.id), reason))
    state = await read_state(context.store, context.channel)
    if state.problem:
        lines.append(line(f"The last digest was not posted. {state.problem}"))
    return lines


async def read_digests(context: RequestContext) -> list[Schedule]:
    """The channel's digests, the next one due first."""
    planned = await schedules.read_schedules(context.store, context.channel)
    return [schedule for schedule in planned if not schedule.wait_hours]
