"""What the service asks of Discord."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Collection, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager, suppress
from datetime import datetime
from functools import partial

import discord

from unbraid.adapters import fitting
from unbraid.adapters.content.live import LiveBridges
from unbraid.adapters.discord import api, application, audience, render, translate
from unbraid.adapters.discord.api import translated_errors
from unbraid.adapters.discord.application import ReadChannel
from unbraid.adapters.discord.client import Client, visible_channels
from unbraid.adapters.discord.history import History, pages_after
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.discord.shards import Shards
from unbraid.adapters.tasks import Background
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import (
    Feature,
    GoneError,
    PlatformError,
    RateLimitedError,
    RefusedError,
    Service,
    Standing,
    ThreadFilter,
)
from unbraid.bot.contract.view import View
from unbraid.core.message import Message

log = logging.getLogger(__name__)

_THREAD_EXISTS = 160004
_FIRST_PAUSE = 5.0  # Discord allows a new session every five seconds.
_LONGEST_PAUSE = 120.0
_RENAME_SECONDS = 5


class DiscordPlatform:
    """The servers of some shards. The methods are those of `bot.contract.platform.Platform`."""

    name = application.PLATFORM
    may_show_ties = False  # The Developer Policy forbids profiling people's relationships.
    reads_uninvited = True
    can_whisper = False

    def __init__(self, settings: DiscordSettings) -> None:
        self._settings = settings
        self._token = api.prepare(settings)
        self._bridges = LiveBridges(settings.bridge_names)
        self.features_off: dict[Feature, str] = {}
        self._running: Shards | None = None
        self._visible: dict[int, set[int]] = {}

    async def run(self, service: Service) -> None:
        """discord.py gives up after some failures that pass. A new client then takes over."""
        pause, has_connected = _FIRST_PAUSE, False
        while True:
            began = time.monotonic()
            try:
                async with Background(self.name) as background:
                    client = Client(
                        self._settings, service, background, self._visible, self._bridges
                    )
                    await self.connect_with(client)
            except (PlatformError, api.UnreachableError) as error:
                if isinstance(error, api.UnreachableError) and not has_connected:
                    raise
                has_connected = True
                if time.monotonic() - began > _LONGEST_PAUSE:
                    pause = _FIRST_PAUSE
                log.warning("Lost Discord (%s); connecting again in %d s", error, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def connect_with(self, shards: Shards) -> None:
        """Serve through one client, until it raises as `Shards.listen` does."""
        async with shards:
            await api.log_in(shards, self._token)
            await api.wait_for_sessions(shards)
            self._running = shards
            try:
                await shards.listen()
            finally:
                self._running = None

    def serves(self, space: Space) -> bool:
        """Also true of a ready shard's server that removed the bot: calls raise `GoneError`."""
        if self._running is None or space.platform != self.name:
            return False
        if guild := self._running.get_guild(int(space.id)):
            return not guild.unavailable and bool(guild.roles)
        return self._settings.shard_of(int(space.id)) in self._running.ready_shards

    def is_forum(self, channel: Channel) -> bool:
        return isinstance(self._find(channel), discord.ForumChannel)

    def permalink(self, channel: Channel, message: Message) -> str:
        return translate.permalink(channel, message)

    def linked_message(self, channel: Channel, url: str) -> str | None:
        return translate.linked_message(channel, url)

    def fits(self, view: View) -> bool:
        return render.fits(view)

    async def channels(self, space: Space) -> Sequence[Channel]:
        return [Channel(space, str(channel.id)) for channel in visible_channels(self._guild(space))]

    async def history(
        self,
        channel: Channel,
        after: datetime,
        threads: Collection[str] = (),
        choose: ThreadFilter | None = None,
    ) -> AsyncGenerator[Sequence[Revision], None]:
        with self._history(channel) as past:
            async with aclosing(past.after(after, choose)) as pages:
                async for page in pages:
                    yield self._bridges.revise(channel, page)

    async def older_history(
        self, channel: Channel, after: datetime, before: datetime
    ) -> AsyncGenerator[Sequence[Revision], None]:
        with self._history(channel) as past:
            async with aclosing(past.between(after, before)) as pages:
                async for page in pages:
                    yield self._bridges.revise(channel, page)

    async def read_post(self, channel: Channel, post: str, after: datetime) -> list[Revision]:
        with self._history(channel) as past:
            return self._bridges.revise(channel, await past.post(int(post), after))

    async def fetch(self, channel: Channel, messages: Sequence[Message]) -> list[Revision]:
        with self._history(channel) as past:
            return self._bridges.revise(channel, await past.current(messages))

    @contextmanager
    def _history(self, channel: Channel) -> Iterator[History]:
        """Without the permission, Discord gives an empty history and no error."""
        found = self._channel(channel, "read_message_history")
        with translated_errors():
            yield History(found, self._client.members)
        self._channel(channel, "read_message_history")

    async def can_read(self, channel: Channel, user: str) -> bool:
        return _reads(await self._permissions(channel, user))

    async def can_post(self, channel: Channel, user: str, *, in_thread: bool = False) -> bool:
        held = await self._permissions(channel, user)
        if in_thread or self.is_forum(channel):
            return held.send_messages_in_threads
        return held.send_messages

    async def can_manage(self, channel: Channel, user: str) -> bool:
        return (await self._permissions(channel, user)).manage_channels

    async def readable_among(self, channels: Sequence[Channel], user: str) -> list[Channel]:
        self._client.members.forget()
        found = {channel: place for channel in channels if (place := self._find(channel))}
        if not found:
            return []
        with suppress(RefusedError), translated_errors():
            member = await self._client.members.get(self._guild(channels[0].space), int(user))
            return [channel for channel in found if _reads(found[channel].permissions_for(member))]
        return []

    async def sources_within(self, target: Channel, sources: Sequence[Channel]) -> list[Channel]:
        near = [source for source in sources if source.space == target.space]
        there = await self._fetch_channel(target) if set(near) - {target} else None
        within = []
        for source in near:
            here = await self._fetch_channel(source) if there and source != target else None
            with translated_errors():
                if source == target or (there and here and await audience.is_within(there, here)):
                    within.append(source)
        return within

    async def groups(self, space: Space) -> Mapping[str, str]:
        roles = self._guild(space).roles
        return {str(role.id): role.name for role in roles if not role.is_default()}

    async def standings(
        self, channel: Channel, people: Collection[str], patience: float | None = None
    ) -> Mapping[str, Standing]:
        if (found := self._find(channel)) is None:
            return {}
        members, ids = self._client.members, [int(id_) for id_ in people if id_.isdecimal()]
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await members.learn(found.guild, ids)
        standings = {}
        for member in members.seen(found.guild, ids):
            manages = found.permissions_for(member).manage_channels
            roles = frozenset(str(role.id) for role in member.roles if not role.is_default())
            standings[str(member.id)] = Standing(member.display_name, member.bot, manages, roles)
        return standings

    async def post(
        self,
        channel: Channel,
        view: View,
        *,
        key: str,
        thread: str | None = None,
        reply_to: str | None = None,
    ) -> str:
        sending = "send_messages_in_threads" if thread else "send_messages"
        if not channel.recipient:
            self._channel(channel, sending, "embed_links")
        place = await self._place(channel, thread)
        embeds, components = render.message(view, translate.mark(channel, key))
        # discord.py resends after a 500, and has Discord drop a repeat of the nonce.
        with translated_errors():
            if reply_to is None:
                sent = await place.send(embeds=embeds, view=components, nonce=key)
            else:
                parent = discord.MessageReference(
                    message_id=int(reply_to), channel_id=place.id, fail_if_not_exists=False
                )
                sent = await place.send(embeds=embeds, view=components, nonce=key, reference=parent)
        return str(sent.id)

    async def whisper(
        self, channel: Channel, person: str, view: View, *, thread: str | None = None
    ) -> None:
        raise RefusedError("Discord shows private messages only in answer to a request.")

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        if not channel.recipient:
            self._channel(channel, "read_message_history")
        me, place = self._guild(channel.space).me, await self._place(channel, thread)
        mark = translate.mark(channel, key)
        with translated_errors():
            async with aclosing(pages_after(place, after)) as pages:
                async for page in pages:
                    for message in page:
                        marks = [embed.url for embed in message.embeds]
                        if message.author.id == me.id and mark in marks:
                            return str(message.id)
        return None

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        place = await self._place(channel, thread)
        message = place.get_partial_message(int(post))
        embeds, components = render.message(view, translate.mark(channel, key))
        change = partial(message.edit, embeds=embeds, view=components)
        await api.change_message(self._client, message.channel.id, change)

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        place = await self._place(channel, thread)
        message = place.get_partial_message(int(post))
        await api.change_message(self._client, message.channel.id, message.delete)

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        found = self._channel(channel, "create_public_threads", "send_messages_in_threads")
        if isinstance(found, discord.ForumChannel):
            return message_id
        message = found.get_partial_message(int(message_id))
        with translated_errors():
            try:
                await message.create_thread(name=fitting.label(name, 100))
            except discord.HTTPException as error:
                if error.code != _THREAD_EXISTS:
                    raise
        return message_id

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        """Discord allows two renames in ten minutes. A third raises, and does not wait."""
        name = fitting.label(name, 100)
        with translated_errors():
            found = await self._client.fetch_channel(int(thread))
            if not isinstance(found, discord.Thread) or found.owner_id != found.guild.me.id:
                return
            if found.name == name:
                return
            try:
                async with asyncio.timeout(_RENAME_SECONDS):
                    await found.edit(name=name, archived=False)
            except TimeoutError:  # discord.py sleeps through the last half minute of a limit.
                raise RateLimitedError(30) from None

    @property
    def _client(self) -> Shards:
        if self._running is None:
            raise PlatformError("not connected to Discord")
        return self._running

    def _guild(self, space: Space) -> discord.Guild:
        if not self.serves(space):
            raise PlatformError("that Discord server is unavailable")
        if (guild := self._client.get_guild(int(space.id))) is None:
            raise GoneError("Unbraid is not in that server.")
        return guild

    def _find(self, channel: Channel) -> ReadChannel | None:
        """A channel of that very server. The id may be anything that somebody typed."""
        if not self.serves(channel.space) or not channel.id.isdecimal():
            return None
        guild = self._client.get_guild(int(channel.space.id))
        found = guild.get_channel(int(channel.id)) if guild else None
        return found if isinstance(found, ReadChannel) else None

    async def _fetch_channel(self, channel: Channel) -> ReadChannel | None:
        """A channel as it is now. The roles are the gateway's, so that must be connected."""
        if (found := self._find(channel)) is None:
            return None
        shard = self._client.get_shard(found.guild.shard_id)
        if shard is None or shard.is_closed():
            raise PlatformError("reconnecting to Discord")
        with suppress(RefusedError), translated_errors():
            fetched = await found.guild.fetch_channel(found.id)
            return fetched if isinstance(fetched, ReadChannel) else None
        return None

    def _channel(self, channel: Channel, *needed: str) -> ReadChannel:
        """A channel where the bot has these permissions. Unlike a 403, this names the missing."""
        me = self._guild(channel.space).me
        found = self._find(channel)
        if found is None or not found.permissions_for(me).view_channel:
            raise GoneError(api.NO_ACCESS)
        missing = " and ".join(application.lacking(found.permissions_for(me), needed))
        if missing:
            cure = "A moderator can grant that."
            raise RefusedError(f"Unbraid lacks {missing} in #{found.name}. {cure}")
        return found

    async def _place(self, channel: Channel, thread: str | None) -> discord.PartialMessageable:
        if channel.recipient:
            with translated_errors():  # discord.py remembers the ones that it has opened.
                inbox = await self._client.create_dm(discord.Object(int(channel.recipient)))
            return self._client.get_partial_messageable(inbox.id, type=inbox.type)
        return self._client.get_partial_messageable(
            int(thread or channel.id), guild_id=int(channel.space.id)
        )

    async def _permissions(self, channel: Channel, user: str) -> discord.Permissions:
        if found := self._find(channel):
            with suppress(RefusedError), translated_errors():
                member = await self._client.members.get(found.guild, int(user))
                return found.permissions_for(member)
        return discord.Permissions.none()


def _reads(held: discord.Permissions) -> bool:
    return held.view_channel and held.read_message_history
