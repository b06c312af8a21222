"""Setting up, listing and previewing digests."""

from dataclasses import replace
from datetime import time as TimeOfDay
from datetime import timedelta

from unbraid.bot.commands import periods, zones
from unbraid.bot.commands.access import require_writer
from unbraid.bot.commands.arguments import NUMBER_WITH_UNIT, REST_OF_LINE, channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.schedule import EVERY_DAY, WORKING_DAYS, Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import ChannelName, Code, Line, Section, View, When, line, notice
from unbraid.bot.publishing.delivery import AUDIENCE_REFUSAL
from unbraid.bot.store import schedules
from unbraid.bot.store.state import read_state, set_state
from unbraid.core.words import count

_MAX_SCHEDULES = 5
_MAX_HOURS = 168
_SCHEDULING = Access.MANAGE | Access.CHANNEL_ON

_DAYS = Argument(
    "day",
    "The day of the week, or several: mon, or mon,thu",
    periods.parse_days,
    pattern=r"(?:(?!noon|midnight)[^0-9])+",
)
_TIME = Argument(
    "time",
    "The time of day, such as 09:00 or 9am",
    periods.parse_time_of_day,
    pattern=r"(?:at )?\S+(?: [ap]m\b)?",
)
_HOURS = Argument(
    "hours",
    "The hours between digests, such as 6h",
    lambda text, _: periods.parse_amount(text, "hours", _MAX_HOURS),
    pattern=NUMBER_WITH_UNIT,
)
_ZONE = Argument(
    "zone",
    "A time zone, such as Europe/Berlin",
    zones.parse_zone,
    required=False,
    pattern=REST_OF_LINE,
)
_TARGET = channel_choice("Where to post it, if not here")


@command(
    "digest daily",
    "Post a digest every day",
    [_TIME, _ZONE, _TARGET],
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
    [_TIME, _ZONE, _TARGET],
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
    [_DAYS, _TIME, _ZONE, _TARGET],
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
    [_HOURS, _ZONE, _TARGET],
    section=HelpSection.DIGESTS,
    access=_SCHEDULING,
)
async def schedule_by_hours(
    context: RequestContext, hours: int, zone: str = "", channel: str = ""
) -> View:
    """The hours count from the zone's midnight."""
    return await _schedule(context, Recurrence(zone, hours=hours), channel)


async def _schedule(context: RequestContext, recurrence: Recurrence, target_id: str) -> View:
    """A new schedule for the same target replaces the old, and goes on from the last digest."""
    recurrence, zone_remark = _with_zone(context, recurrence)
    target = Channel(context.channel.space, target_id or context.channel.id)
    await _check_target(context, target)

    existing = await schedules.read_schedules(context.store, context.channel)
    others = {schedule.target: schedule for schedule in existing}
    old = others.pop(target.id, None)
    if len(others) >= _MAX_SCHEDULES:
        raise DeclinedError(
            f"A channel can have {_MAX_SCHEDULES} digests. See ", Code("/untangle digest list"), "."
        )
    present = now()
    due = recurrence.next_after(max(present, old.since) if old else present)
    if old and old.last_post:
        schedule = replace(old, rhythm=recurrence, due=due)
    else:
        schedule = Schedule(target.id, recurrence, min(present, due - recurrence.period), due)
    await schedules.save_schedule(context.store, context.channel, schedule)
    await set_state(context.store, context.channel, problem=None)
    return notice(
        *_describe(schedule), f"{zone_remark} It is skipped when there is nothing to tell."
    )


def _with_zone(context: RequestContext, recurrence: Recurrence) -> tuple[Recurrence, str]:
    """Fill in a zone that was left out, and say where it came from."""
    if recurrence.zone:
        return recurrence, ""
    if own_zone := zones.known_zone(context.request.timezone):
        return replace(recurrence, zone=own_zone), f" {own_zone} is your own time zone."
    remark = " Unbraid is not told your time zone here, so it used UTC: add one to change that."
    return replace(recurrence, zone="UTC"), remark


async def _check_target(context: RequestContext, target: Channel) -> None:
    source = context.channel
    if target != source:
        await require_writer(context, target)
        if not await context.platform.audience_within(target, source):
            raise DeclinedError(AUDIENCE_REFUSAL)
    joined = await context.platform.channels(source.space)
    for channel in (source, target):
        if channel not in joined:
            raise DeclinedError(
                "Add the bot to ", ChannelName(channel.id), " first (on Slack: /invite @Unbraid)."
            )


@command(
    "digest preview",
    "See the next digest as it stands",
    section=HelpSection.DIGESTS,
    access=Access.VIEW,
)
async def preview_digest(context: RequestContext) -> View:
    """Without a schedule, it covers the last day."""
    channel, present = context.channel, now()
    planned = await schedules.read_schedules(context.store, channel)
    since = planned[0].since if planned else present - timedelta(days=1)
    await context.bring_up_to_date([(channel, since)])
    listing = await context.presenter.listing(channel, Query("digest", since, present))
    if not listing.items:
        empty = line("Nothing to tell since ", When(since), ", so a digest would be skipped.")
        return View("", (Section((empty, *context.caveats, *listing.gaps[0].lines())),))
    page, _ = await context.presenter.page(listing, context.caveats)
    return replace(page.view, title="Digest (a preview, for you alone)")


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
    for schedule in await schedules.read_schedules(context.store, context.channel):
        if channel in ("", schedule.target):
            await schedules.drop_schedule(context.store, context.channel, schedule.target)
            stopped += 1
    if not stopped:
        return notice("There is no such digest to stop.")
    return notice(f"Stopped {count(stopped, 'digest')}.")


async def describe_schedules(context: RequestContext) -> list[Line]:
    """The channel's schedules, and what kept the last digest from being posted."""
    planned = await schedules.read_schedules(context.store, context.channel)
    if not planned:
        example = Code("/untangle digest daily 09:00 Europe/Berlin")
        return [line("No digests. Start one with ", example, ".")]
    lines = [_describe(schedule) for schedule in planned]
    state = await read_state(context.store, context.channel)
    if state.problem:
        lines.append(line(f"The last digest was not posted. {state.problem}"))
    return lines


def _describe(schedule: Schedule) -> Line:
    target = ChannelName(schedule.target)
    return line(f"A digest {schedule.rhythm}, to ", target, ". Next: ", When(schedule.due), ".")
