"""The gateway connections of this process, and what discord.py gets wrong about them.

No other module touches discord.py's private parts. They are why pyproject.toml allows only the
minor release that is tested.
"""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import discord
from discord.gateway import KeepAliveHandler

from unbraid.adapters.discord import api, application
from unbraid.adapters.discord.members import Members
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.proxies import ProxyConnector
from unbraid.adapters.tasks import report
from unbraid.bot.contract.platform import PlatformError
from unbraid.core.errors import UnbraidError

log = logging.getLogger(__name__)

# The close codes after which connecting again would not help.
_FINAL = {
    4004: api.BAD_TOKEN,
    4010: "Discord refused the shard: check UNBRAID_DISCORD_SHARD_ID and _SHARD_COUNT",
    4011: "Discord needs a shard for each 2,500 servers: raise UNBRAID_DISCORD_SHARD_COUNT",
    4012: "Discord no longer speaks this version of its API: upgrade Unbraid",
    4013: "Discord no longer knows the intents that were asked for: upgrade Unbraid",
}
_WHOLE_MESSAGE = frozenset({"type", "author", "content", "mentions"})


class Shards(discord.AutoShardedClient):
    """A client that is used for one `listen`.

    It adds two events: `on_servers_listed(shard_id, guild_ids)` at each new session, and
    `on_partial_edit(channel_id, message_id)` for an edit that comes without its whole message.

    Attributes:
        ready_shards: The shards that know which servers they hold.
        members: The roles of those who ask.
    """

    def __init__(self, settings: DiscordSettings) -> None:
        count, only = settings.discord_shard_count, settings.discord_shard_id
        super().__init__(
            intents=application.INTENTS,
            shard_count=count,
            shard_ids=list(range(count)) if only is None else [only],
            connector=ProxyConnector(limit=0),
            http_trace=api.pacing(settings),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            # A longer wait raises, and so holds up no other post. discord.py allows no less.
            max_ratelimit_timeout=30,
            # Each server is taken up as it arrives, so this wait delays only the first ones.
            guild_ready_timeout=0.5,
        )
        self.ready_shards: set[int] = set()
        self.members = Members()
        parsers = self._connection.parsers
        parsers["READY"] = partial(self._parse_ready, parsers["READY"])
        parsers["MESSAGE_UPDATE"] = partial(self._parse_update, parsers["MESSAGE_UPDATE"])

    async def listen(self) -> None:
        """Take events until cancelled.

        Raises:
            UnbraidError: Discord refuses the set-up.
            PlatformError: discord.py gave up for another cause, and a new client may do better.
        """
        # discord.py swallows a cancellation that comes while it reconnects, so it gets none.
        connection = asyncio.create_task(self.connect())
        try:
            await asyncio.shield(connection)
        except discord.PrivilegedIntentsRequired:
            cause = application.INTENT_ADVICE
            raise UnbraidError(f"Discord refused the connection, because {cause}") from None
        except discord.ConnectionClosed as error:
            if error.code in _FINAL:
                raise UnbraidError(_FINAL[error.code]) from None
            raise PlatformError(f"closed with code {error.code}") from None
        except Exception as error:
            raise PlatformError(type(error).__name__) from None
        finally:
            await self.close()
            connection.cancel()
            await asyncio.gather(connection, return_exceptions=True)
            self._stop_heartbeats()
        raise PlatformError("closed")

    async def on_shard_connect(self, shard_id: int) -> None:
        self.ready_shards.discard(shard_id)

    async def on_shard_ready(self, shard_id: int) -> None:
        log.info("Connected to Discord as %s (shard %d)", self.user, shard_id)
        self.ready_shards.add(shard_id)

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            report(application.PLATFORM, error, f"{event_method} was not handled")

    def _parse_ready(self, parse: Callable[[Any], None], ready: Any) -> None:
        """discord.py keeps a server that a new session no longer lists."""
        shard_id = ready["shard"][0]
        listed = {int(guild["id"]) for guild in ready["guilds"]}
        for guild in list(self.guilds):
            if guild.shard_id == shard_id and guild.id not in listed:
                self._connection._remove_guild(guild)
        parse(ready)
        self.dispatch("servers_listed", shard_id, listed)

    def _parse_update(self, parse: Callable[[Any], None], update: Any) -> None:
        """An update may hold only what changed, which would end discord.py's connection."""
        if update.keys() >= _WHOLE_MESSAGE:
            parse(update)
        elif "content" in update:
            self.dispatch("partial_edit", int(update["channel_id"]), int(update["id"]))

    def _stop_heartbeats(self) -> None:
        """`close` misses the thread of a shard that is in the middle of connecting."""
        for thread in threading.enumerate():
            if isinstance(thread, KeepAliveHandler) and thread.ws._connection is self._connection:
                thread.stop()
