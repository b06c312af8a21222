"""What the service asks of Discord."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import aclosing, suppress
from datetime import datetime

import discord

from unbraid.adapters import fitting
from unbraid.adapters.discord import api, application, history, render, translate
from unbraid.adapters.discord.api import translated_errors
from unbraid.adapters.discord.audience import Audiences
from unbraid.adapters.discord.client import Client, visible_channels
from unbraid.adapters.tasks import background
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import GoneError, PlatformError, RefusedError, Service
from unbraid.bot.contract.view import View
from unbraid.bot.runtime.settings import Settings
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_THREAD_ARCHIVED = 50083
_THREAD_EXISTS = 160004
_CLOSED = {
    4004: api.BAD_TOKEN,
    4010: "Discord refused the shard: check UNBRAID_DISCORD_SHARD_ID and UNBRAID_DISCORD_SHARD_COUNT",
    4011: "Discord needs more shards, one for each 2,500 servers: raise UNBRAID_DISCORD_SHARD_COUNT",
}


class DiscordPlatform:
    """The servers of some shards. The methods are those of `unbraid.bot.contract.platform.Platform`."""

    name = application.PLATFORM

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._token = api.prepare(settings)
        self._running: Client | None = None

    async def run(self, service: Service) -> None:
        async with background(self.name) as start, Client(self._settings, service, start) as client:
            await api.log_in(client, self._token)
            await api.wait_for_sessions(client)
            self._running = client
            # discord.py swallows a cancellation that comes while it reconnects, so it never gets this one.
            connection = asyncio.create_task(client.connect())
            try:
                await asyncio.shield(connection)
            except discord.PrivilegedIntentsRequired:
                raise UnbraidError(
                    f"Discord refused the connection, because {application.INTENT_ADVICE}"
                ) from None
            except discord.ConnectionClosed as error:
                other = f"Discord closed the connection for good, with code {error.code}: run `unbraid doctor`"
                raise UnbraidError(_CLOSED.get(error.code, other)) from None
            finally:
                self._running = None
                await client.close()
                connection.cancel()
                await asyncio.gather(connection, return_exceptions=True)
                client.stop_heartbeats()

    def serves(self, space: Space) -> bool:
        """Also true of a server on a ready shard that the bot is no longer in, whose calls raise `GoneError`."""
        if self._running is None or space.platform != self.name:
            return False
        if guild := self._running.get_guild(int(space.id)):
            return not guild.unavailable and bool(guild.roles)
        return (
            int(space.id) >> 22
        ) % self._settings.discord_shard_count in self._running.ready_shards

    def permalink(self, channel: Channel, message: Message) -> str:
        return translate.permalink(channel, message)

    def fits(self, view: View) -> bool:
        return render.fits(view)

    async def channels(self, space: Space) -> Sequence[Channel]:
        return [Channel(space, str(channel.id)) for channel in visible_channels(self._guild(space))]

    async def history(
        self, channel: Channel, after: datetime, threads: Collection[str] = ()
    ) -> AsyncGenerator[Sequence[Revision], None]:
        # Without the permission, Discord gives an empty history and no error.
        found = self._channel(channel, "read_message_history")
        with translated_errors():
            async with aclosing(history.revisions_after(found, after)) as pages:
                async for page in pages:
                    yield page
        self._channel(channel, "read_message_history")

    async def can_read(self, channel: Channel, user: str) -> bool:
        held = await self._permissions(channel, user)
        return held.view_channel and held.read_message_history

    async def can_post(self, channel: Channel, user: str) -> bool:
        return (await self._permissions(channel, user)).send_messages

    async def can_manage(self, channel: Channel, user: str) -> bool:
        return (await self._permissions(channel, user)).manage_channels

    async def audience_within(self, target: Channel, source: Channel) -> bool:
        if target == source:
            return True
        if target.space != source.space:
            return False
        there, here = await self._fetch(target), await self._fetch(source)
        if there is None or here is None or (here.nsfw and not there.nsfw):
            return False
        audiences = Audiences.of(there, here)
        if (doubtful := audiences.in_doubt()) is None:
            return False
        for person in set(doubtful) - {here.guild.owner_id}:
            with translated_errors(), suppress(discord.NotFound):
                member = await here.guild.fetch_member(person)
                if audiences.leaks_to(person, (role.id for role in member.roles)):
                    return False
        return True

    async def post(
        self,
        channel: Channel,
        view: View,
        *,
        key: str,
        thread: str | None = None,
        reply_to: str | None = None,
    ) -> str:
        self._channel(
            channel, "send_messages_in_threads" if thread else "send_messages", "embed_links"
        )
        place = self._place(channel, thread)
        embeds, components = render.message(view, translate.mark(channel, key))
        # discord.py resends after a 500, and has Discord drop a repeat of the nonce.
        with translated_errors():
            if reply_to is None:
                return str((await place.send(embeds=embeds, view=components, nonce=key)).id)
            parent = discord.MessageReference(
                message_id=int(reply_to), channel_id=place.id, fail_if_not_exists=False
            )
            return str(
                (await place.send(embeds=embeds, view=components, nonce=key, reference=parent)).id
            )

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        me, mark = (
            self._channel(channel, "read_message_history").guild.me,
            translate.mark(channel, key),
        )
        with translated_errors():
            async with aclosing(history.pages_after(self._place(channel, thread), after)) as pages:
                async for page in pages:
                    for message in page:
                        if message.author.id == me.id and any(
                            embed.url == mark for embed in message.embeds
                        ):
                            return str(message.id)
        return None

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        message = self._place(channel, thread).get_partial_message(int(post))
        embeds, components = render.message(view, translate.mark(channel, key))
        with translated_errors():
            try:
                await message.edit(embeds=embeds, view=components)
            except discord.HTTPException as error:
                if error.code != _THREAD_ARCHIVED:
                    raise
                await self._client.http.edit_channel(message.channel.id, archived=False)
                await message.edit(embeds=embeds, view=components)

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        with translated_errors():
            await self._place(channel, thread).get_partial_message(int(post)).delete()

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        found = self._channel(channel, "create_public_threads", "send_messages_in_threads")
        with translated_errors():
            try:
                await found.get_partial_message(int(message_id)).create_thread(
                    name=fitting.label(name, 100)
                )
            except discord.HTTPException as error:
                if error.code != _THREAD_EXISTS:
                    raise
        return message_id

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        name = fitting.label(name, 100)
        with translated_errors():
            found = await self._client.fetch_channel(int(thread))
            if (
                isinstance(found, discord.Thread)
                and found.owner_id == found.guild.me.id
                and found.name != name
            ):
                await found.edit(name=name, archived=False)

    @property
    def _client(self) -> Client:
        if self._running is None:
            raise PlatformError("not connected to Discord")
        return self._running

    def _guild(self, space: Space) -> discord.Guild:
        if not self.serves(space):
            raise PlatformError("that Discord server is unavailable")
        if (guild := self._client.get_guild(int(space.id))) is None:
            raise GoneError("Unbraid is not in that server.")
        return guild

    def _find(self, channel: Channel) -> discord.TextChannel | None:
        """A text channel of that very server. The id may be anything that somebody typed."""
        guild = (
            self._client.get_guild(int(channel.space.id)) if self.serves(channel.space) else None
        )
        found = guild.get_channel(int(channel.id)) if guild and channel.id.isdecimal() else None
        return found if isinstance(found, discord.TextChannel) else None

    async def _fetch(self, channel: Channel) -> discord.TextChannel | None:
        """A channel as it is at this moment. The roles are the gateway's, so that must be connected."""
        if (found := self._find(channel)) is None:
            return None
        if (shard := self._client.get_shard(found.guild.shard_id)) is None or shard.is_closed():
            raise PlatformError("reconnecting to Discord")
        with suppress(RefusedError), translated_errors():
            fetched = await found.guild.fetch_channel(found.id)
            return fetched if isinstance(fetched, discord.TextChannel) else None
        return None

    def _channel(self, channel: Channel, *needed: str) -> discord.TextChannel:
        """A channel in which the bot has these permissions. Unlike a 403, this names what is missing."""
        me, found = self._guild(channel.space).me, self._find(channel)
        if found is None or not (held := found.permissions_for(me)).view_channel:
            raise GoneError(api.NO_ACCESS)
        if missing := application.lacking(held, needed):
            raise RefusedError(
                f"Unbraid lacks {' and '.join(missing)} in #{found.name}. A moderator can grant that."
            )
        return found

    def _place(self, channel: Channel, thread: str | None) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(
            int(thread or channel.id), guild_id=int(channel.space.id)
        )

    async def _permissions(self, channel: Channel, user: str) -> discord.Permissions:
        if found := self._find(channel):
            guild, id_ = found.guild, int(user)
            with suppress(RefusedError), translated_errors():
                member = await self._client.members.fetch(
                    (guild.id, id_), lambda: guild.fetch_member(id_)
                )
                return found.permissions_for(member)
        return discord.Permissions.none()
