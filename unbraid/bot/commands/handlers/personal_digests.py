"""A digest by direct message. Nobody but its recipient can turn it on."""

from dataclasses import replace
from datetime import time as TimeOfDay

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.following import describe_followed
from unbraid.bot.commands.scheduling import (
    CONTENTS,
    DAYS,
    TIME,
    ZONE,
    describe,
    rescheduled,
    with_zone,
)
from unbraid.bot.contract.schedule import EVERY_DAY, Recurrence, Schedule
from unbraid.bot.contract.view import Code, Section, View, line, notice
from unbraid.bot.store import ingest, schedules


@command(
    "dm daily",
    "Get a digest of your channels by direct message, every day",
    [TIME, ZONE],
    section=HelpSection.YOURS,
    access=Access.ANYONE,
)
async def send_daily(context: RequestContext, time: TimeOfDay, zone: str = "") -> View:
    """At a time of day."""
    return await _schedule(context, Recurrence(zone, EVERY_DAY, time.hour, time.minute))


@command(
    "dm weekly",
    "Get it on certain days of the week",
    [DAYS, TIME, ZONE],
    section=HelpSection.YOURS,
    access=Access.ANYONE,
)
async def send_weekly(context: RequestContext, day: str, time: TimeOfDay, zone: str = "") -> View:
    """On one day or several."""
    return await _schedule(context, Recurrence(zone, day, time.hour, time.minute))


@command(
    "dm show",
    "Have it list only the open questions, or everything",
    [CONTENTS],
    section=HelpSection.YOURS,
    access=Access.ANYONE,
)
async def choose_contents(context: RequestContext, contents: str) -> View:
    """From the next one on."""
    schedule = await own_schedule(context)
    if schedule is None:
        example = Code("/untangle dm daily 9am")
        raise DeclinedError("You have no digest yet. Start one with ", example, ".")
    return await _save(context, replace(schedule, only_open=contents == "open"), "")


@command("dm off", "Stop your digest", section=HelpSection.YOURS, access=Access.ANYONE)
async def stop_sending(context: RequestContext) -> View:
    """Those that were sent stay."""
    schedule = await own_schedule(context)
    if schedule is None:
        return notice("You have no digest to stop.")
    await schedules.drop_schedule(context.store, context.channel.space.outbox, schedule.target)
    return notice("Your digest is stopped.")


async def own_schedule(context: RequestContext) -> Schedule | None:
    """The asker's digest, if they have one."""
    space = context.channel.space
    return await schedules.read_schedule(
        context.store, space.outbox, space.inbox_of(context.person).id
    )


async def _schedule(context: RequestContext, recurrence: Recurrence) -> View:
    if advice := context.platform.features_off.get("direct messages"):
        raise DeclinedError(advice)
    recurrence, zone_remark = with_zone(context, recurrence)
    inbox = context.channel.space.inbox_of(context.person)
    schedule = rescheduled(await own_schedule(context), inbox.id, recurrence)
    return await _save(context, schedule, zone_remark)


async def _save(context: RequestContext, schedule: Schedule, remark: str) -> View:
    outbox = context.channel.space.outbox
    await ingest.register(context.store, outbox)
    await schedules.save_schedule(context.store, outbox, schedule)
    choosing = line(
        "Change that with ", Code("/untangle follow"), " and ", Code("/untangle mute"), "."
    )
    followed = line(*await describe_followed(context), " ", *choosing)
    return View("", (Section((line(*describe(schedule), remark), followed)),))
