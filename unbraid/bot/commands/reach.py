"""Which channels a request that spans several may show."""

import asyncio

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.store.state import read_state

_CHECKS_AT_ONCE = 8


async def readable_channels(context: RequestContext) -> list[Channel]:
    """The channels that the bot reads, and that the asker can read at this moment."""
    if context.readable is None:
        slots = asyncio.Semaphore(_CHECKS_AT_ONCE)
        channels = await context.platform.channels(context.channel.space)
        checks = [_is_readable(context, channel, slots) for channel in channels]
        verdicts = await asyncio.gather(*checks)
        context.readable = [channel for channel, ok in zip(channels, verdicts, strict=True) if ok]
    return context.readable


async def _is_readable(context: RequestContext, channel: Channel, slots: asyncio.Semaphore) -> bool:
    async with slots:
        state = await read_state(context.store, channel)
        if state.off:
            return False
        try:
            return await context.platform.can_read(channel, context.person)
        except PlatformError:
            context.add_caveat(
                "Your access to some channels could not be checked, so they are left out."
            )
            return False
