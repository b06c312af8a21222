"""Setting up, listing and previewing digests."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from unbraid.bot.commands import grammar
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.grammar import Command, DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import ChannelName, Code, Line, Section, View, When, line, notice
from unbraid.bot.publishing.outbox import AUDIENCE_REFUSAL
from unbraid.bot.store import schedules
from unbraid.bot.store.state import read_state, set_state
from unbraid.bot.views.parts import count

_MAX_SCHEDULES = 5


def _describe(schedule: Schedule) -> Line:
    return line(
        f"A digest {schedule.rhythm}, to ",
        ChannelName(schedule.target),
        ". Next: ",
        When(schedule.due),
        ".",
    )


async def digest_lines(context: RequestContext) -> Sequence[Line]:
    """The channel's schedules, and what kept the last digest from being posted."""
    channel = context.request.channel
    lines = [_describe(each) for each in await schedules.read_schedules(context.store, channel)]
    if not lines:
        return [
            line(
                "No digests. Start one with ",
                Code("/untangle digest daily 09:00 Europe/Berlin"),
                ".",
            )
        ]
    problem = (await read_state(context.store, channel)).problem
    return [*lines, line(f"The last digest was not posted. {problem}")] if problem else lines


async def list_digests(context: RequestContext, _: Command) -> View:
    """`digest list`."""
    await context.require_reader(context.request.channel)
    return View("Digests", (Section(tuple(await digest_lines(context))),))


async def schedule_digest(context: RequestContext, command: Command) -> View:
    """A new rhythm for the same target replaces the old, and goes on from where the last digest ended."""
    channel, rhythm = context.request.channel, grammar.rhythm(command)
    target = Channel(channel.space, command.arguments.get("channel", channel.id))
    await context.require_manager()
    await context.require_on(channel)
    if target != channel:
        await context.require_writer(target)
        if not await context.platform.audience_within(target, channel):
            raise DeclinedError(AUDIENCE_REFUSAL)
    if not {channel, target} <= set(await context.platform.channels(channel.space)):
        raise DeclinedError(
            "Add the bot to ", ChannelName(target.id), " first (on Slack: /invite @Unbraid)."
        )

    others = {each.target: each for each in await schedules.read_schedules(context.store, channel)}
    old, present = others.pop(target.id, None), now()
    if len(others) >= _MAX_SCHEDULES:
        raise DeclinedError(
            f"A channel can have {_MAX_SCHEDULES} digests. See ", Code("/untangle digest list"), "."
        )
    due = rhythm.next_after(max(present, old.since) if old else present)
    if old and old.last_post:
        schedule = replace(old, rhythm=rhythm, due=due)
    else:
        schedule = Schedule(target.id, rhythm, min(present, due - rhythm.period), due)
    await schedules.save_schedule(context.store, channel, schedule)
    await set_state(context.store, channel, problem=None)
    return notice(*_describe(schedule), " It is skipped when there is nothing to tell.")


async def stop_digests(context: RequestContext, command: Command) -> View:
    """`digest off`."""
    await context.require_manager()
    channel = context.request.channel
    targets = [each.target for each in await schedules.read_schedules(context.store, channel)]
    targets = [each for each in targets if each == command.arguments.get("channel", each)]
    for target in targets:
        await schedules.drop_schedule(context.store, channel, target)
    return notice(
        f"Stopped {count(len(targets), 'digest')}."
        if targets
        else "There is no such digest to stop."
    )


async def preview_digest(context: RequestContext, _: Command) -> View:
    """The next digest as it stands or, without a schedule, one of the last day."""
    channel, present = context.request.channel, now()
    await context.require_reader(channel)
    await context.require_on(channel)
    planned = await schedules.read_schedules(context.store, channel)
    since = planned[0].since if planned else present - timedelta(days=1)
    await context.bring_up_to_date([(channel, since)])
    listing = await context.presenter.listing(channel, Query("digest", since, present))
    if not listing.entries:
        empty = line("Nothing to tell since ", When(since), ", so a digest would be skipped.")
        return View("", (Section((empty, *context.caveats)),))
    page = await context.presenter.page(
        replace(listing, caveats=[*context.caveats, *listing.caveats]), public=False
    )
    return replace(page.view, title="Digest (a preview, for you alone)")
