"""What the commands that set a schedule share: their arguments, their checks and their wording."""

from dataclasses import replace

from unbraid.bot.commands import periods, zones
from unbraid.bot.commands.access import require_writer
from unbraid.bot.commands.arguments import NUMBER_WITH_UNIT, REST_OF_LINE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Argument
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import ChannelName, Inline, Line, When, line
from unbraid.bot.publishing.sources import AUDIENCE_REFUSAL
from unbraid.core.words import count

_MAX_HOURS = 168

DAYS = Argument(
    "day",
    "The day of the week, or several: mon, or mon,thu",
    periods.parse_days,
    pattern=r"(?:(?!noon|midnight)[^0-9])+",
)
TIME = Argument(
    "time",
    "The time of day, such as 09:00 or 9am",
    periods.parse_time_of_day,
    pattern=r"(?:at )?\S+(?: [ap]m\b)?",
)
HOURS = Argument(
    "hours",
    "The hours between digests, such as 6h",
    lambda text, _: periods.parse_amount(text, "hours", _MAX_HOURS),
    pattern=NUMBER_WITH_UNIT,
)
ZONE = Argument(
    "zone",
    "A time zone, such as Europe/Berlin",
    zones.parse_zone,
    required=False,
    pattern=REST_OF_LINE,
)
CONTENTS = Argument(
    "contents",
    "Only the open questions, or everything",
    lambda text, _: text.lower(),
    choices=("open", "everything"),
)


def with_zone(context: RequestContext, recurrence: Recurrence) -> tuple[Recurrence, str]:
    """Fill in a zone that was left out, and say where it came from."""
    if recurrence.zone:
        return recurrence, ""
    if own_zone := zones.known_zone(context.request.timezone):
        return replace(recurrence, zone=own_zone), f" {own_zone} is your own time zone."
    remark = " Unbraid is not told your time zone here, so it used UTC: add one to change that."
    return replace(recurrence, zone="UTC"), remark


def rescheduled(old: Schedule | None, target: str, recurrence: Recurrence) -> Schedule:
    """A new schedule for the same target replaces the old, and goes on from the last digest."""
    present = now()
    due = recurrence.next_after(max(present, old.since) if old else present)
    since = min(present, due - recurrence.period)
    if old is None:
        return Schedule(target, recurrence, since, due)
    return replace(old, rhythm=recurrence, since=old.since if old.last_post else since, due=due)


async def check_target(context: RequestContext, target: Channel) -> None:
    """Decline unless the request's channel may be posted about in the target."""
    source = context.channel
    if context.platform.is_forum(target):
        raise DeclinedError(
            "Nothing can be posted to a forum itself. Add a text channel to post to."
        )
    if target != source:
        await require_writer(context, target)
        if not await context.platform.sources_within(target, [source]):
            raise DeclinedError(AUDIENCE_REFUSAL)
    joined = await context.platform.channels(source.space)
    for channel in (source, target):
        if channel not in joined:
            raise DeclinedError(
                "Add the bot to ", ChannelName(channel.id), " first (on Slack: /invite @Unbraid)."
            )


def describe(schedule: Schedule) -> Line:
    """What is posted, when and where."""
    if schedule.wait_hours:
        waited = f"Questions that have waited {count(schedule.wait_hours, 'hour')} are posted to "
        return line(waited, ChannelName(schedule.target), ", each once, on the hour.")
    what = "A digest of the open questions" if schedule.only_open else "A digest"
    is_personal = schedule.target.startswith("@")
    target = "you by direct message" if is_personal else ChannelName(schedule.target)
    also: list[Inline | str] = []
    for channel_id in schedule.also:
        also += [" and " if also else ", also covering ", ChannelName(channel_id)]
    next_time = (". Next: ", When(schedule.due), ".")
    return line(f"{what} {schedule.rhythm}, to ", target, *also, *next_time)
