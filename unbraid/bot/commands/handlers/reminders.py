"""A reminder of the questions that are left waiting."""

from dataclasses import replace
from datetime import timedelta

from unbraid.bot.commands import periods
from unbraid.bot.commands.arguments import NUMBER_WITH_UNIT, channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, ParsingContext, command
from unbraid.bot.commands.scheduling import check_target, describe
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import REMINDER, Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View, notice
from unbraid.bot.store import schedules

_MAX_HOURS = 168
_HOURLY = Recurrence("UTC", hours=1)


def _parse_wait(text: str, context: ParsingContext) -> int:
    """0 stands for off. A question must come to wait so long before it expires."""
    longest = min(_MAX_HOURS, context.retention_days * 24 - 2)
    return 0 if text.lower() == "off" else periods.parse_amount(text, "hours", longest)


_WAIT = Argument(
    "hours", "After how many hours, such as 4h, or off", _parse_wait, pattern=NUMBER_WITH_UNIT
)


@command(
    "remind",
    "Post the questions that have waited so many hours, each once",
    [_WAIT, channel_choice("Where to post them, if not here")],
    section=HelpSection.MANAGE,
    access=Access.MANAGE | Access.CHANNEL_ON,
)
async def set_reminder(context: RequestContext, hours: int, channel: str = "") -> View:
    """The first covers the last week. After a change, no question is named again."""
    store, source = context.store, context.channel
    if not hours:
        await schedules.drop_schedule(store, source, REMINDER)
        return notice("Reminders are off.")
    target = Channel(source.space, channel or source.id)
    await check_target(context, target)
    present, wait = now(), timedelta(hours=hours)
    since = context.usual_start(present) + wait
    schedule = Schedule(target.id, _HOURLY, since, _HOURLY.next_after(present), wait_hours=hours)
    if old := await schedules.read_schedule(store, source, REMINDER):
        schedule = replace(schedule, last_post=old.last_post)
    await schedules.save_schedule(store, source, schedule)
    return notice(*describe(schedule))
