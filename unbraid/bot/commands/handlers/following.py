"""Choosing the channels of one's own catch-ups and digests."""

from dataclasses import replace

from unbraid.bot.commands.arguments import channel_choice
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.view import ChannelName, Line, Section, View, line
from unbraid.bot.store import catch_ups
from unbraid.bot.views.parts import channel_names

_CHANNELS_NAMED = 40
_WHICH = channel_choice("Which channel, if not this one")


@command(
    "follow",
    "Add a channel to your catch-ups and your digest",
    [_WHICH],
    section=HelpSection.YOURS,
    access=Access.ANYONE,
)
async def follow(context: RequestContext, channel: str = "") -> View:
    """It also undoes a muting."""
    return await _choose(context, channel or context.channel.id, is_followed=True)


@command(
    "mute",
    "Leave a channel out of your catch-ups and your digest",
    [_WHICH],
    section=HelpSection.YOURS,
    access=Access.ANYONE,
)
async def mute(context: RequestContext, channel: str = "") -> View:
    """Even what is addressed to the person there is left out."""
    return await _choose(context, channel or context.channel.id, is_followed=False)


async def _choose(context: RequestContext, channel_id: str, *, is_followed: bool) -> View:
    space = context.channel.space
    if Channel(space, channel_id) not in await context.readable_channels():
        raise DeclinedError("That is not a channel that both you and Unbraid read.")
    state = await catch_ups.read_state(context.store, space, context.person)
    added, muted = {*state.added} - {channel_id}, {*state.muted} - {channel_id}
    (added if is_followed else muted).add(channel_id)
    state = replace(state, added=tuple(sorted(added)), muted=tuple(sorted(muted)))
    await catch_ups.save_state(context.store, space, context.person, state)
    done = line(ChannelName(channel_id), " is added." if is_followed else " is muted.")
    return View("", (Section((done, await describe_followed(context))),))


async def describe_followed(context: RequestContext) -> Line:
    """The channels that the asker follows."""
    followed = await context.followed_channels()
    if not followed:
        return line("You follow no channel.")
    names = channel_names([channel.id for channel in followed], _CHANNELS_NAMED)
    return line("You follow ", *names, ".")
