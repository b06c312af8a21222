"""Reading a channel's past, threads included."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import discord

from unbraid.adapters.discord import translate
from unbraid.adapters.discord.application import ReadChannel
from unbraid.adapters.discord.members import Members
from unbraid.adapters.discord.reactions import reactions_on
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.platform import ThreadFilter
from unbraid.core.message import Message

_PAGE = 100


class History:
    """One reading of a channel. A thread that is deleted meanwhile has an event of its own."""

    def __init__(self, channel: ReadChannel, members: Members) -> None:
        self._channel = channel
        self._members = members
        self._gateway_answers = True

    async def after(
        self, after: datetime, choose: ThreadFilter | None
    ) -> AsyncGenerator[Sequence[Revision], None]:
        """Pages of what was posted in the channel and its public threads after a time."""
        channel = self._channel
        # The active ones are listed first, so that one archived meanwhile is in either list.
        threads = {thread.id: thread for thread in channel.threads}
        if isinstance(channel, discord.TextChannel):
            async for page in pages_after(channel, after):
                threads |= {message.id: message.thread for message in page if message.thread}
                yield await self._translate(page, channel)
        threads |= await self._threads_active_after(after)
        # The newest first, as a forum's posts stand for the messages outside threads.
        public = [
            each for _, each in sorted(threads.items(), reverse=True) if not each.is_private()
        ]
        if choose:
            chosen = set(await choose([translate.outline(thread) for thread in public]))
            public = [thread for thread in public if str(thread.id) in chosen]
        for thread in public:
            with suppress(discord.NotFound):
                async for page in pages_after(thread, after):
                    yield await self._translate(page, thread)

    async def between(
        self, after: datetime, before: datetime
    ) -> AsyncGenerator[Sequence[Revision], None]:
        """Pages of what began between two times, each with its threads whole."""
        channel = self._channel
        if isinstance(channel, discord.TextChannel):
            async for page in pages_after(channel, after, before):
                revisions = await self._translate(page, channel)
                for message in page:
                    if message.thread:
                        revisions += await self._thread_after(message.thread, after)
                yield revisions
            return
        posts = {post.id: post for post in channel.threads}
        posts |= await self._threads_active_after(after)
        for id_, post in sorted(posts.items(), reverse=True):
            if after < discord.utils.snowflake_time(id_) < before:
                yield await self._thread_after(post, after)

    async def post(self, post_id: int, after: datetime) -> list[Revision]:
        """A forum post's first message, and its replies after a time."""
        post = await self._place(post_id)
        if not isinstance(post, discord.Thread):
            return []
        revisions = await self._thread_after(post, after)
        if discord.utils.snowflake_time(post_id) <= after:
            revisions += await self.with_ids(post_id, {post_id})
        return revisions

    async def current(self, messages: Sequence[Message]) -> list[Revision]:
        """Those of the channel's messages that still exist, as they are now."""
        ids_by_place: dict[int, set[int]] = defaultdict(set)
        for message in messages:
            if isinstance(self._channel, discord.ForumChannel):
                place_id = int(message.thread or message.id)
            else:
                place_id = int(translate.thread_holding(message) or self._channel.id)
            ids_by_place[place_id].add(int(message.id))
        revisions = []
        for place_id, ids in ids_by_place.items():
            revisions += await self.with_ids(place_id, ids)
        return revisions

    async def with_ids(self, place_id: int, ids: set[int]) -> list[Revision]:
        """Likewise, of messages in the channel itself or in one of its threads."""
        try:
            place = await self._place(place_id)
            return await self._translate(await _messages_with_ids(place, ids), place)
        except discord.NotFound:
            if place_id == self._channel.id:
                raise
            return []

    async def _place(self, place_id: int) -> object:
        guild = self._channel.guild
        with suppress(discord.NotFound):
            return guild.get_channel_or_thread(place_id) or await guild.fetch_channel(place_id)
        return None

    async def _threads_active_after(self, after: datetime) -> dict[int, discord.Thread]:
        threads = {}
        with suppress(discord.NotFound):
            async for thread in self._channel.archived_threads(limit=None):
                if thread.archive_timestamp <= after:
                    break
                threads[thread.id] = thread
        return threads | {thread.id: thread for thread in self._channel.threads}

    async def _thread_after(self, thread: discord.Thread, after: datetime) -> list[Revision]:
        revisions = []
        with suppress(discord.NotFound):
            async for page in pages_after(thread, after):
                revisions += await self._translate(page, thread)
        return revisions

    async def _translate(self, page: list[discord.Message], place: object) -> list[Revision]:
        page = [message for message in page if translate.is_chat(message, self._channel.guild.me)]
        nicknames = await self._nicknames(page)
        revisions = []
        for message in page:
            revision = translate.revision(message, place, nicknames)
            with suppress(discord.NotFound):
                reactions = (*revision.message.reactions, *await reactions_on(message))
                revision = replace(revision, message=replace(revision.message, reactions=reactions))
            revisions.append(revision)
        return revisions

    async def _nicknames(self, page: list[discord.Message]) -> dict[int, str]:
        """History omits them. While the gateway does not answer, global names are used."""
        guild, users = self._channel.guild, set[int]()
        for message in page:
            if not message.webhook_id:
                users.update(user.id for user in (message.author, *message.mentions))
        if self._gateway_answers:
            self._gateway_answers = await self._members.learn(guild, users)
        return {member.id: member.display_name for member in self._members.seen(guild, users)}


async def pages_after(
    place: discord.abc.Messageable, after: datetime, before: datetime | None = None
) -> AsyncGenerator[list[discord.Message], None]:
    """Pages of the messages posted in one place after a time, newest first."""
    page: list[discord.Message] = []
    async for message in place.history(limit=None, before=before):
        if message.created_at <= after:
            break
        page.append(message)
        if len(page) == _PAGE:
            yield page
            page = []
    if page:
        yield page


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
