"""People's roles, which Discord lists only with a privileged intent."""

from collections.abc import Iterator
from contextlib import contextmanager

import discord
from async_lru import alru_cache


class Members:
    """Each request brings its asker's roles afresh. Others are fetched, and kept half a minute."""

    def __init__(self) -> None:
        self._asking: list[discord.Member] = []
        self._fetch = alru_cache(1000, ttl=30)(discord.Guild.fetch_member)

    @contextmanager
    def asking(self, asker: discord.Member | discord.User) -> Iterator[None]:
        """Know a request's asker while it is being answered."""
        if isinstance(asker, discord.Member):
            self._asking.append(asker)
        try:
            yield
        finally:
            self._asking = [member for member in self._asking if member is not asker]

    def forget(self) -> None:
        """Have the next look-ups ask Discord."""
        self._fetch.cache_clear()

    async def get(self, guild: discord.Guild, user_id: int) -> discord.Member:
        """The latest that is known of a member."""
        for member in reversed(self._asking):
            if member.id == user_id and member.guild.id == guild.id:
                return member
        return await self._fetch(guild, user_id)
