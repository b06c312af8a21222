"""Which channels a person may be shown, and which of those they follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.platform import Platform, PlatformError
from unbraid.bot.store import Store, catch_ups, loading
from unbraid.bot.store.state import read_state


@dataclass(frozen=True, slots=True)
class Reach:
    """The channels that a person can read, and whether every one could be checked."""

    channels: list[Channel]
    is_complete: bool


async def find_reach(store: Store, platform: Platform, space: Space, person: str) -> Reach:
    """The channels that the bot reads, and that the person can read at this moment."""
    channels = []
    for channel in await platform.channels(space):
        if not (await read_state(store, channel)).off:
            channels.append(channel)
    try:
        return Reach(await platform.readable_among(channels, person), is_complete=True)
    except PlatformError:
        return Reach([], is_complete=False)


async def followed_among(
    store: Store, platform: Platform, channels: Sequence[Channel], person: str
) -> list[Channel]:
    """All that they have not muted. Where the bot reads uninvited, only those they take part in."""
    if not channels:
        return []
    choices = await catch_ups.read_state(store, channels[0].space, person)
    followed = []
    for channel in channels:
        if channel.id in choices.muted:
            continue
        is_chosen = channel.id in choices.added or not platform.reads_uninvited
        if is_chosen or await loading.has_spoken(store, channel, person):
            followed.append(channel)
    return followed
