"""Reading a channel's past, threads included."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import aiohttp
import discord

from unbraid.adapters.discord import translate
from unbraid.adapters.discord.application import ReadChannel
from unbraid.adapters.discord.reactions import reactions_on
from unbraid.bot.contract.events import Revision
from unbraid.core.message import Message

_PAGE = 100


async def revisions_after(
    channel: ReadChannel, after: datetime
) -> AsyncGenerator[Sequence[Revision], None]:
    """Pages of what was posted in a channel and its public threads after a time."""
    nicknames = _Nicknames(channel.guild)
    # The active ones are listed first, so that one archived meanwhile is in either list.
    threads = {thread.id: thread for thread in channel.threads}
    if isinstance(channel, discord.TextChannel):
        async for page in pages_after(channel, after):
            threads |= {message.id: message.thread for message in page if message.thread}
            yield await nicknames.translate(page, channel)
    # A channel or thread that is deleted meanwhile has an event of its own.
    with suppress(discord.NotFound):
        async for thread in channel.archived_threads(limit=None):
            if thread.archive_timestamp <= after:
                break
            threads[thread.id] = thread
    threads |= {thread.id: thread for thread in channel.threads}
    # The newest first, as a forum's posts stand for the messages outside threads.
    for _, thread in sorted(threads.items(), reverse=True):
        if not thread.is_private():
            with suppress(discord.NotFound):
                async for page in pages_after(thread, after):
                    yield await nicknames.translate(page, thread)


async def pages_after(
    place: discord.abc.Messageable, after: datetime
) -> AsyncGenerator[list[discord.Message], None]:
    """Pages of the messages posted in one place after a time, newest first."""
    page: list[discord.Message] = []
    async for message in place.history(limit=None):
        if message.created_at <= after:
            break
        page.append(message)
        if len(page) == _PAGE:
            yield page
            page = []
    if page:
        yield page


async def current_revisions(channel: ReadChannel, messages: Sequence[Message]) -> list[Revision]:
    """Those of a channel's messages that still exist, as they are now."""
    ids_by_place: dict[int, set[int]] = defaultdict(set)
    for message in messages:
        place_id = int(translate.thread_holding(message) or channel.id)
        ids_by_place[place_id].add(int(message.id))
    guild, nicknames = channel.guild, _Nicknames(channel.guild)
    revisions = []
    for place_id, ids in ids_by_place.items():
        try:
            place = guild.get_channel_or_thread(place_id) or await guild.fetch_channel(place_id)
            found = await _messages_with_ids(place, ids)
        except discord.NotFound:
            if place_id == channel.id:
                raise
            continue
        revisions += await nicknames.translate(found, place)
    return revisions


async def current_revision(place: discord.TextChannel | discord.Thread, id_: int) -> list[Revision]:
    """One message as it is now, or nothing if it is not a person's."""
    return await _Nicknames(place.guild).translate([await place.fetch_message(id_)], place)


async def _messages_with_ids(place: object, ids: set[int]) -> list[discord.Message]:
    """Each call starts at the newest message not yet looked for, and settles a page of them."""
    found: list[discord.Message] = []
    while ids and isinstance(place, discord.abc.Messageable):
        before = discord.Object(max(ids) + 1)
        page = [message async for message in place.history(limit=_PAGE, before=before)]
        found += [message for message in page if message.id in ids]
        if len(page) < _PAGE:
            break
        ids = {id_ for id_ in ids if id_ < page[-1].id}
    return found


class _Nicknames:
    """What a server calls its members, which history omits. Asking by id needs no intent."""

    def __init__(self, guild: discord.Guild) -> None:
        self._guild = guild
        self._names: dict[int, str] = {}
        self._answering = True

    async def translate(self, page: list[discord.Message], place: object) -> list[Revision]:
        page = [message for message in page if translate.is_chat(message, self._guild.me)]
        users: set[int] = set()
        for message in page:
            if not message.webhook_id:
                users.update(user.id for user in (message.author, *message.mentions))
        for ids in discord.utils.as_chunks(iter(users - self._names.keys()), _PAGE):
            answered = await self._ask(ids)
            self._names |= {id_: answered.get(id_, "") for id_ in ids}
        revisions = []
        for message in page:
            revision = translate.revision(message, place, self._names)
            with suppress(discord.NotFound):
                reactions = (*revision.message.reactions, *await reactions_on(message))
                revision = replace(revision, message=replace(revision.message, reactions=reactions))
            revisions.append(revision)
        return revisions

    async def _ask(self, ids: list[int]) -> dict[int, str]:
        """While the gateway does not answer, people go by their global names."""
        if self._answering:
            with suppress(OSError, aiohttp.ClientError, discord.ConnectionClosed):
                async with asyncio.timeout(3):
                    members = await self._guild.query_members(
                        user_ids=ids, limit=_PAGE, cache=False
                    )
                return {member.id: member.display_name for member in members}
        self._answering = False
        return {}
