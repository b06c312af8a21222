"""Reading a channel's past, threads included."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from datetime import datetime

import aiohttp
import discord

from unbraid.adapters.discord import translate
from unbraid.bot.contract.events import Revision

_PAGE = 100


async def revisions_after(
    channel: discord.TextChannel, after: datetime
) -> AsyncGenerator[Sequence[Revision], None]:
    """Pages of what was posted in a channel and its public threads after a time."""
    nicknames = _Nicknames(channel.guild)
    # The active ones are listed first, so that a thread archived meanwhile is in one list or the other.
    threads = {thread.id: thread for thread in channel.threads}
    async for page in pages_after(channel, after):
        threads |= {message.id: message.thread for message in page if message.thread}
        yield await nicknames.translate(page, channel)
    # A channel or thread that is deleted meanwhile has an event of its own.
    with suppress(discord.NotFound):
        async for thread in channel.archived_threads(limit=None):
            if thread.archive_timestamp <= after:
                break
            threads[thread.id] = thread
    for thread in (threads | {thread.id: thread for thread in channel.threads}).values():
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


class _Nicknames:
    """What a server calls its members, which history leaves out. Asking by id needs no privileged intent."""

    def __init__(self, guild: discord.Guild) -> None:
        self._guild = guild
        self._names: dict[int, str] = {}
        self._answering = True

    async def translate(self, page: list[discord.Message], place: object) -> list[Revision]:
        page = [message for message in page if translate.is_chat(message, self._guild.me.id)]
        users = {
            user.id
            for message in page
            if not message.webhook_id
            for user in (message.author, *message.mentions)
        }
        for ids in discord.utils.as_chunks(iter(users - self._names.keys()), _PAGE):
            self._names |= dict.fromkeys(ids, "") | await self._ask(ids)
        return [translate.revision(message, place, self._names) for message in page]

    async def _ask(self, ids: list[int]) -> dict[int, str]:
        """While the gateway does not answer, people go by the names that they have everywhere."""
        if self._answering:
            with suppress(OSError, aiohttp.ClientError, discord.ConnectionClosed):
                async with asyncio.timeout(3):
                    members = await self._guild.query_members(
                        user_ids=ids, limit=_PAGE, cache=False
                    )
                return {member.id: member.display_name for member in members}
        self._answering = False
        return {}
