"""The gateway's listeners: each hands an event or a request to the service."""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import discord
from discord.gateway import KeepAliveHandler

from unbraid.adapters.discord import application, render, translate
from unbraid.adapters.discord.api import translated_errors
from unbraid.adapters.recent import Recent
from unbraid.adapters.tasks import Start, report
from unbraid.bot.contract.events import (
    Channel,
    ChannelJoined,
    ChannelRemoved,
    Deleted,
    Posted,
    SpaceConnected,
    SpaceRemoved,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import GoneError, PlatformError, RefusedError, Request, Service
from unbraid.bot.contract.view import View, notice
from unbraid.bot.runtime.settings import Settings

log = logging.getLogger(__name__)


class _Responder:
    def __init__(self, interaction: discord.Interaction) -> None:
        self._interaction = interaction

    async def show(self, view: View) -> None:
        embeds, components = render.message(view)
        with translated_errors():
            await self._interaction.edit_original_response(embeds=embeds, view=components)


class Client(discord.AutoShardedClient):
    """The shards of this process.

    Attributes:
        members: Who asked or was asked about lately, by server and id. Each request brings its asker's roles afresh.
    """

    def __init__(self, settings: Settings, service: Service, start: Start) -> None:
        one, count = settings.discord_shard_id, settings.discord_shard_count
        super().__init__(
            intents=application.INTENTS,
            shard_count=count,
            shard_ids=list(range(count)) if one is None else [one],
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            # Each server is taken up as it arrives, so this wait for stragglers delays only the first ones.
            guild_ready_timeout=0.5,
        )
        self.members: Recent[tuple[int, int], discord.Member] = Recent(size=1000, seconds=30)
        self.ready_shards: set[int] = set()
        self._service, self._start = service, start
        self._threads: Recent[int, object] = Recent(size=1000, seconds=600)
        self._visible: dict[int, set[int]] = {}
        parsers = self._connection.parsers
        parsers["MESSAGE_UPDATE"] = partial(self._parse_update, parsers["MESSAGE_UPDATE"])

    async def setup_hook(self) -> None:
        if self.shard_ids and 0 in self.shard_ids:
            self._start(self._register_commands())

    async def _register_commands(self) -> None:
        while True:
            try:
                with translated_errors():
                    commands = cast("Any", application.commands())
                    await self.http.bulk_upsert_global_commands(self.application_id or 0, commands)
                return
            except RefusedError as error:
                log.error("Discord did not register /untangle: %s", error)
                return
            except PlatformError as error:
                log.warning("Discord did not register /untangle (%s); trying again in 10 s", error)
                await asyncio.sleep(10)

    def stop_heartbeats(self) -> None:
        """`close` misses the thread of a shard that is in the middle of connecting."""
        for thread in threading.enumerate():
            if isinstance(thread, KeepAliveHandler) and thread.ws._connection is self._connection:
                thread.stop()

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            report(application.PLATFORM, error, f"{event_method} was not handled")

    # Servers and channels

    async def on_shard_connect(self, shard_id: int) -> None:
        self.ready_shards.discard(shard_id)

    async def on_shard_ready(self, shard_id: int) -> None:
        log.info("Connected to Discord as %s (shard %d)", self.user, shard_id)
        self.ready_shards.add(shard_id)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """Follows each new session, but not a resumed one, whose missed events are replayed."""
        self._visible[guild.id] = {channel.id for channel in visible_channels(guild)}
        self._start(self._service.receive(SpaceConnected(translate.space_of(guild.id))))

    on_guild_join = on_guild_available

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._visible.pop(guild.id, None)
        self._start(self._service.receive(SpaceRemoved(translate.space_of(guild.id))))

    async def on_guild_channel_create(self, channel: discord.abc.GuildChannel) -> None:
        self._note_access(channel.guild, [channel.id])

    on_guild_channel_delete = on_guild_channel_create

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        self._note_access(channel.guild, [channel.id])

    async def on_guild_role_delete(self, changed: discord.Role | discord.Member) -> None:
        self._note_access(changed.guild, [channel.id for channel in changed.guild.text_channels])

    async def on_guild_role_update(self, _: object, changed: discord.Role | discord.Member) -> None:
        await self.on_guild_role_delete(changed)

    # Without the members intent, this fires for the bot alone.
    on_member_update = on_guild_role_update

    def _note_access(self, guild: discord.Guild, channel_ids: Iterable[int]) -> None:
        """Discord has no event for joining a channel: access follows from roles and overwrites."""
        if (visible := self._visible.get(guild.id)) is None:
            return
        for id_ in channel_ids:
            channel, found = Channel(translate.space_of(guild.id), str(id_)), guild.get_channel(id_)
            now = (
                isinstance(found, discord.TextChannel)
                and found.permissions_for(guild.me).view_channel
            )
            if now != (id_ in visible):
                visible ^= {id_}
                self._start(
                    self._service.receive(
                        ChannelJoined(channel) if now else ChannelRemoved(channel)
                    )
                )

    # Messages. The raw events need no cache of messages.

    async def on_message(self, message: discord.Message) -> None:
        if message.guild is None or not translate.is_chat(message, message.guild.me.id):
            return
        place = await self._place(message.channel.id)
        if channel := translate.channel_of(place):
            await self._service.receive(Posted(channel, translate.revision(message, place, {})))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        await self.on_message(event.message)

    def _parse_update(self, parse: Callable[[Any], None], data: Any) -> None:
        """An update may hold only what changed, which would end discord.py's connection for good."""
        if data.keys() >= {"type", "author", "content", "mentions"}:
            parse(data)
        elif "content" in data:
            self._start(self._read_again(int(data["channel_id"]), int(data["id"])))

    async def _read_again(self, place: int, id_: int) -> None:
        found = await self._place(place)
        if isinstance(found, discord.TextChannel | discord.Thread):
            with suppress(GoneError), translated_errors():
                await self.on_message(await found.fetch_message(id_))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        if channel := translate.channel_of(self.get_channel(event.parent_id)):
            await self._service.receive(ThreadDeleted(channel, str(event.thread_id)))

    async def _deleted(self, place: int, ids: Iterable[int]) -> None:
        if channel := translate.channel_of(await self._place(place)):
            await self._service.receive(Deleted(channel, tuple(map(str, ids))))

    async def _place(self, id_: int) -> object:
        """A channel or thread. discord.py holds no archived thread, and no thread whose event was overtaken."""
        with suppress(GoneError), translated_errors():
            return self.get_channel(id_) or await self._threads.fetch(
                id_, lambda: self.fetch_channel(id_)
            )
        return None

    # Requests

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: Mapping[str, Any] = interaction.data or {}
        clicked = interaction.type is discord.InteractionType.component
        action = (data.get("values") or [data.get("custom_id", "")])[0]
        # Only a click in a private answer may replace its message.
        in_private = interaction.message is not None and interaction.message.flags.ephemeral
        with translated_errors():
            if clicked and (prompt := self._service.prompt_for(action)):
                await interaction.response.send_modal(render.form(prompt, action))
                return
            await interaction.response.defer(ephemeral=True, thinking=not in_private)
        self._start(self._answer(interaction, data, action))

    async def _answer(
        self, interaction: discord.Interaction, data: Mapping[str, Any], action: str
    ) -> None:
        responder, asker = _Responder(interaction), interaction.user
        channel = translate.channel_of(
            interaction.channel or await self._place(interaction.channel_id or 0)
        )
        if channel is None or not isinstance(asker, discord.Member):
            await responder.show(
                notice("Unbraid works in a server's text channels and their public threads.")
            )
            return
        self.members.put((asker.guild.id, asker.id), asker)
        request = Request(channel, str(asker.id), responder)
        if interaction.type is not discord.InteractionType.application_command:
            await self._service.act(request, action, _typed(data))
        elif "target_id" in data:
            menu = application.chosen_menu(data)
            await self._service.message_menu(request, menu, str(data["target_id"]))
        else:
            await self._service.command_with_options(request, *application.chosen_command(data))


def visible_channels(guild: discord.Guild) -> list[discord.TextChannel]:
    """The text channels whose messages reach the bot."""
    return [
        channel for channel in guild.text_channels if channel.permissions_for(guild.me).view_channel
    ]


def _typed(data: Mapping[str, Any]) -> str:
    """The text of a submitted dialog, whose field comes in a row or in a label."""
    fields = (
        field
        for row in data.get("components", ())
        for field in row.get("components") or [row["component"]]
    )
    return next((field.get("value", "") for field in fields), "")
