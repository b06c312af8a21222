"""The gateway's listeners: each hands an event or a request to the service."""

from collections.abc import Iterable
from contextlib import suppress

import discord
from async_lru import alru_cache

from unbraid.adapters.content.live import LiveBridges
from unbraid.adapters.content.reactions import emoji_name
from unbraid.adapters.discord import requests, translate
from unbraid.adapters.discord.api import translated_errors
from unbraid.adapters.discord.application import ReadChannel
from unbraid.adapters.discord.history import History
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.discord.shards import Shards
from unbraid.adapters.tasks import Background
from unbraid.bot.contract.events import (
    Channel,
    ChannelJoined,
    ChannelRemoved,
    Deleted,
    Event,
    Posted,
    Reacted,
    SpaceConnected,
    SpaceRemoved,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import GoneError, Mention, Service
from unbraid.bot.contract.times import now
from unbraid.core.message import Reaction


class Client(Shards):
    """The shards of this process, with the service behind them.

    `visible` holds the ids of the channels that the bot can view, by server. It outlives the
    client, so that the next one can tell which servers removed the bot in between.
    """

    def __init__(
        self,
        settings: DiscordSettings,
        service: Service,
        background: Background,
        visible: dict[int, set[int]],
        bridges: LiveBridges,
    ) -> None:
        super().__init__(settings)
        self._settings = settings
        self._service = service
        self._background = background
        self._visible = visible
        self._bridges = bridges
        self._fetch_place = alru_cache(1000, ttl=600)(self.fetch_channel)

    async def setup_hook(self) -> None:
        if self.shard_ids and 0 in self.shard_ids:
            self._background.start(requests.register_commands(self))

    async def _deliver(self, event: Event) -> None:
        await self._bridges.deliver(event, self._service.receive)

    # Servers and channels

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """Follows each new session, but not a resumed one, whose missed events are replayed."""
        self._visible[guild.id] = {channel.id for channel in visible_channels(guild)}
        self._background.start(self._deliver(SpaceConnected(translate.space_of(guild.id))))

    on_guild_join = on_guild_available

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._note_removal(guild.id)

    async def on_servers_listed(self, shard_id: int, guild_ids: set[int]) -> None:
        """A new session is not told of the servers that removed the bot before it began."""
        for guild_id in self._visible.keys() - guild_ids:
            if self._settings.shard_of(guild_id) == shard_id:
                self._note_removal(guild_id)

    def _note_removal(self, guild_id: int) -> None:
        self._visible.pop(guild_id, None)
        self._background.start(self._deliver(SpaceRemoved(translate.space_of(guild_id))))

    async def on_guild_channel_create(self, channel: discord.abc.GuildChannel) -> None:
        self._note_access(channel.guild, [channel.id])

    on_guild_channel_delete = on_guild_channel_create

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        self._note_access(channel.guild, [channel.id])

    async def on_guild_role_delete(self, changed: discord.Role | discord.Member) -> None:
        self._note_access(changed.guild, [channel.id for channel in changed.guild.channels])

    async def on_guild_role_update(self, _: object, changed: discord.Role | discord.Member) -> None:
        await self.on_guild_role_delete(changed)

    # Without the members intent, this fires for the bot alone.
    on_member_update = on_guild_role_update

    def _note_access(self, guild: discord.Guild, channel_ids: Iterable[int]) -> None:
        """Discord has no event for joining a channel: access follows from roles and overwrites."""
        visible = self._visible.get(guild.id)
        if visible is None:
            return
        for channel_id in channel_ids:
            channel = Channel(translate.space_of(guild.id), str(channel_id))
            is_visible = _is_visible(guild.get_channel(channel_id))
            if is_visible and channel_id not in visible:
                visible.add(channel_id)
                self._background.start(self._deliver(ChannelJoined(channel)))
            elif not is_visible and channel_id in visible:
                visible.remove(channel_id)
                self._background.start(self._deliver(ChannelRemoved(channel)))

    # Messages. The raw events need no cache of messages.

    async def on_message(self, message: discord.Message) -> None:
        self.members.note(message.author)
        await self._store_message(message, is_new=True)
        command = translate.command_in(message, message.guild.me) if message.guild else None
        place = await self._place(message.channel.id) if command is not None else None
        if channel := translate.channel_of(place):
            thread = str(place.id) if isinstance(place, discord.Thread) else None
            person = str(message.author.id)
            mention = Mention(channel, person, str(message.id), command or "", thread)
            await self._service.mention(mention, None)

    async def _store_message(self, message: discord.Message, *, is_new: bool = False) -> None:
        if message.guild is None:
            return
        if not translate.is_chat(message, message.guild.me):
            if message.edited_at and not message.author.bot:  # It was edited into a command.
                await self._on_deletion(message.channel.id, [message.id])
            return
        place = await self._place(message.channel.id)
        if channel := translate.channel_of(place):
            revision = translate.revision(message, place, {})
            await self._deliver(Posted(channel, revision))
            for mark in revision.message.reactions if is_new else ():  # A post may begin with them.
                await self._deliver(Reacted(channel, str(message.id), mark, message.created_at))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        await self._store_message(event.message)

    async def on_partial_edit(self, place_id: int, message_id: int) -> None:
        place = await self._place(place_id)
        if isinstance(place, discord.TextChannel | discord.Thread):
            with suppress(GoneError), translated_errors():
                await self._store_message(await place.fetch_message(message_id))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._on_deletion(event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._on_deletion(event.channel_id, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        parent = self.get_channel(event.parent_id)
        if channel := translate.channel_of(parent):
            if isinstance(parent, discord.ForumChannel):
                self._background.start(self._deliver(Deleted(channel, (str(event.thread_id),))))
            await self._deliver(ThreadDeleted(channel, str(event.thread_id)))

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        """A thread's title, tags and state are kept with its first message."""
        self._fetch_place.cache_invalidate(event.thread_id)
        is_post = isinstance(self.get_channel(event.parent_id), discord.ForumChannel)
        if event.thread_type is not discord.ChannelType.private_thread:
            await self._read_again(event.thread_id if is_post else event.parent_id, event.thread_id)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        if event.guild_id is None or (event.member and event.member.bot):
            return
        self.members.note(event.member)
        count = int(event.event_type == "REACTION_ADD")
        reaction = Reaction(emoji_name(event.emoji.name or ""), str(event.user_id), count=count)
        arrived = now()  # The event has no time of its own, and a session keeps events in order.
        if channel := translate.channel_of(await self._place(event.channel_id)):
            await self._deliver(Reacted(channel, str(event.message_id), reaction, arrived))

    on_raw_reaction_remove = on_raw_reaction_add

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._read_again(event.channel_id, event.message_id)

    on_raw_reaction_clear_emoji = on_raw_reaction_clear

    async def _read_again(self, place_id: int, message_id: int) -> None:
        place = await self._place(place_id)
        channel = translate.channel_of(place)
        read = place.parent if isinstance(place, discord.Thread) else place
        if channel and isinstance(read, ReadChannel):
            with suppress(GoneError), translated_errors():
                revisions = await History(read, self.members).with_ids(place_id, {message_id})
                await self._service.catch_up(channel, self._bridges.revise(channel, revisions))

    async def _on_deletion(self, place_id: int, message_ids: Iterable[int]) -> None:
        if channel := translate.channel_of(await self._place(place_id)):
            await self._deliver(Deleted(channel, tuple(map(str, message_ids))))

    async def _place(self, place_id: int) -> object:
        """A channel or thread. discord.py holds no thread that is archived or not yet announced."""
        with suppress(GoneError), translated_errors():
            return self.get_channel(place_id) or await self._fetch_place(place_id)
        return None

    # Requests

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if await requests.acknowledge(interaction, self._service):
            self._background.start(self._answer(interaction))

    async def _answer(self, interaction: discord.Interaction) -> None:
        place = interaction.channel or await self._place(interaction.channel_id or 0)
        with self.members.asking(interaction.user):
            await requests.answer(interaction, place, self._service)


def visible_channels(guild: discord.Guild) -> list[ReadChannel]:
    """The text channels and forums whose messages reach the bot."""
    channels: list[ReadChannel] = [*guild.text_channels, *guild.forums]
    return [channel for channel in channels if _is_visible(channel)]


def _is_visible(channel: object) -> bool:
    if not isinstance(channel, ReadChannel):
        return False
    return channel.permissions_for(channel.guild.me).view_channel
