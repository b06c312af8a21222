"""The connection for `unbraid doctor --channel`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord

from unbraid.adapters.discord import api, translate
from unbraid.adapters.discord.platform import DiscordPlatform
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.discord.shards import Shards
from unbraid.adapters.round_trip import Probe
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.tasks import Tasks
from unbraid.core.errors import UnbraidError

_SILENCE_ADVICE = "see that no proxy or firewall holds up the socket to Discord's gateway"


class _OwnPosts(Shards):
    """Every session gets every event, so a running bot loses none, and answers the requests."""

    def __init__(self, settings: DiscordSettings) -> None:
        super().__init__(settings)
        self.heard: set[str] = set()

    async def on_message(self, message: discord.Message) -> None:
        if message.author == self.user:
            self.heard.add(str(message.id))


@asynccontextmanager
async def probe(settings: DiscordSettings, channel_id: str) -> AsyncIterator[Probe]:
    """Open one session, on the shard of the channel's server."""
    async with api.rest_client(settings) as rest:
        with api.translated_errors():
            found = await rest.fetch_channel(int(channel_id))
    if not isinstance(found, discord.TextChannel):
        raise UnbraidError("that is not a text channel: give the ID of one that Unbraid reads")
    channel = Channel(translate.space_of(found.guild.id), channel_id)
    settings = settings.model_copy(update={"discord_shard_id": settings.shard_of(found.guild.id)})
    platform, shards, tasks = DiscordPlatform(settings), _OwnPosts(settings), Tasks()
    connection = tasks.start(platform.connect_with(shards))
    try:
        while not platform.serves(channel.space):
            await asyncio.wait([connection], timeout=0.05)
            if connection.done():
                connection.result()
        yield Probe(platform, channel, shards.heard, _SILENCE_ADVICE)
    finally:
        await tasks.drain(0)
