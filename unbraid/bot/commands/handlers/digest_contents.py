"""What a channel's digests hold: which channels, which items, and a preview of the next."""

from dataclasses import replace
from datetime import timedelta

from unbraid.bot.commands.access import check_access
from unbraid.bot.commands.arguments import channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.digests import describe_schedules, read_digests
from unbraid.bot.commands.marking import change_note
from unbraid.bot.commands.scheduling import CONTENTS, check_target
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Button, Code, Section, View, When, line, notice
from unbraid.bot.store import schedules
from unbraid.bot.views.gaps import gap_lines
from unbraid.bot.views.pages.digests import Digest, OpenDigest

_MOST_INCLUDED = 20
_MANAGING = Access.MANAGE | Access.CHANNEL_ON
_SOURCE = replace(channel_choice("The other channel"), required=True)


@command(
    "digest include",
    "Have this channel's digests cover another channel too",
    [_SOURCE],
    section=HelpSection.DIGESTS,
    access=_MANAGING,
)
async def include_channel(context: RequestContext, channel: str) -> View:
    """It takes the same rights as a digest of that channel alone would."""
    other = replace(context, channel=Channel(context.channel.space, channel))
    await check_access(other, _MANAGING)
    changed = []
    for schedule in await _existing_digests(context):
        await check_target(other, Channel(context.channel.space, schedule.target))
        also = sorted({*schedule.also, channel} - {context.channel.id})
        if len(also) > _MOST_INCLUDED:
            raise DeclinedError(f"A digest can include {_MOST_INCLUDED} other channels.")
        changed.append(replace(schedule, also=tuple(also)))
    return await _save(context, changed)


@command(
    "digest exclude",
    "Stop covering that other channel",
    [_SOURCE],
    section=HelpSection.DIGESTS,
    access=_MANAGING,
)
async def exclude_channel(context: RequestContext, channel: str) -> View:
    """Digests that are already posted stay as they are."""
    changed = []
    for schedule in await _existing_digests(context):
        also = tuple(included for included in schedule.also if included != channel)
        changed.append(replace(schedule, also=also))
    return await _save(context, changed)


@command(
    "digest show",
    "Have digests list only the open questions, or everything",
    [CONTENTS, channel_choice("Change only the one that goes there")],
    section=HelpSection.DIGESTS,
    access=_MANAGING,
)
async def choose_contents(context: RequestContext, contents: str, channel: str = "") -> View:
    """For all of this channel's digests, or for the one to a channel."""
    changed = []
    for schedule in await _existing_digests(context):
        if channel in ("", schedule.target):
            changed.append(replace(schedule, only_open=contents == "open"))
    if not changed:
        raise DeclinedError("No digest of this channel goes there.")
    return await _save(context, changed)


async def _existing_digests(context: RequestContext) -> list[Schedule]:
    planned = await read_digests(context)
    if not planned:
        example = Code("/untangle digest daily 9am")
        raise DeclinedError("This channel has no digest yet. Start one with ", example, ".")
    return planned


async def _save(context: RequestContext, changed: list[Schedule]) -> View:
    for schedule in changed:
        await schedules.save_schedule(context.store, context.channel, schedule)
    return View("Digests", (Section(tuple(await describe_schedules(context))),))


@command(
    "digest preview",
    "See the next digest as it stands",
    section=HelpSection.DIGESTS,
    access=Access.VIEW,
)
async def preview_digest(context: RequestContext) -> View:
    """Without a schedule, it covers the last day. It has only the channels that the asker reads."""
    channel, present = context.channel, now()
    query, sources = Query("digest", present - timedelta(days=1), present), [channel]
    if planned := await read_digests(context):
        query = planned[0].query(present)
        if planned[0].also:
            readable = await context.readable_channels()
            sources += [other for other in readable if other.id in planned[0].also]
    await context.bring_up_to_date([(source, query.since) for source in sources])
    digest = (OpenDigest if planned and planned[0].only_open else Digest)(query)
    listing = await digest.load(context.presenter, channel, sources)
    if not listing.items:
        empty = line("Nothing to tell since ", When(query.since), ", so a digest would be skipped.")
        return View("", (Section((empty, *context.caveats, *gap_lines(listing.gaps))),))
    view, _ = await digest.screen(context, listing)
    return replace(view, title="Digest (a preview, for you alone)")


@button("drop", access=_MANAGING)
async def drop_entry(context: RequestContext, action: Action) -> View:
    """The item leaves every digest, posted or to come. Lists still show it."""
    await change_note(context, action.message, dropped=True)
    undo = Button("Put it back", str(Action("undrop", action.channel, action.message)))
    if not action.argument:
        return replace(notice("That entry is dropped from digests."), buttons=(undo,))
    context.channel = Channel(context.channel.space, action.argument)
    await check_access(context, Access.VIEW)
    preview = await preview_digest.handler(context)
    return replace(preview, buttons=(*preview.buttons, undo))


@button("undrop", access=_MANAGING)
async def restore_entry(context: RequestContext, action: Action) -> View:
    """It returns to the digests that showed it."""
    await change_note(context, action.message, dropped=False)
    return notice("That entry is back in digests.")
