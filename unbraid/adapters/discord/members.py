"""People's roles and nicknames, which Discord lists only with a privileged intent."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord
from async_lru import alru_cache
from cachetools import TTLCache

_AT_ONCE = 100
_ANSWER_SECONDS = 3
_SEEN_SECONDS = 600


class Members:
    """Each request brings its asker's roles afresh, and most events bring their sender's."""

    def __init__(self) -> None:
        self._asking: list[discord.Member] = []
        self._fetch = alru_cache(1000, ttl=30)(discord.Guild.fetch_member)
        # By server and user. None is one who is no member.
        self._seen: TTLCache[tuple[int, int], discord.Member | None] = TTLCache(
            20_000, _SEEN_SECONDS
        )

    @contextmanager
    def asking(self, asker: discord.Member | discord.User) -> Iterator[None]:
        """Know a request's asker while it is being answered."""
        self.note(asker)
        if isinstance(asker, discord.Member):
            self._asking.append(asker)
        try:
            yield
        finally:
            self._asking = [member for member in self._asking if member is not asker]

    def note(self, sender: discord.Member | discord.User | None) -> None:
        """Remember what an event told of a member."""
        if isinstance(sender, discord.Member):
            self._seen[sender.guild.id, sender.id] = sender

    def forget(self) -> None:
        """Have the next look-ups by `get` ask Discord."""
        self._fetch.cache_clear()

    async def get(self, guild: discord.Guild, user_id: int) -> discord.Member:
        """The latest that is known of a member, at most half a minute old."""
        for member in reversed(self._asking):
            if member.id == user_id and member.guild.id == guild.id:
                return member
        return await self._fetch(guild, user_id)

    async def learn(self, guild: discord.Guild, user_ids: Collection[int]) -> bool:
        """Ask the gateway for those not lately seen, which needs no intent. Whether it answered."""
        unseen = [user_id for user_id in user_ids if (guild.id, user_id) not in self._seen]
        with suppress(OSError, aiohttp.ClientError, discord.ConnectionClosed):
            for ids in discord.utils.as_chunks(iter(unseen), _AT_ONCE):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    members = await guild.query_members(user_ids=ids, limit=_AT_ONCE, cache=False)
                found = {member.id: member for member in members}
                for user_id in ids:
                    self._seen[guild.id, user_id] = found.get(user_id)
            return True
        return False

    def seen(self, guild: discord.Guild, user_ids: Collection[int]) -> list[discord.Member]:
        """Those of them who were lately seen or learned of."""
        return [member for user_id in user_ids if (member := self._seen.get((guild.id, user_id)))]
