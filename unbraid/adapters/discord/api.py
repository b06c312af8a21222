"""Logging in to Discord, and its failures in the service's terms."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from unbraid.adapters.discord.application import PLATFORM
from unbraid.adapters.findings import read_token
from unbraid.bot.contract.platform import GoneError, PlatformError, RateLimitedError, RefusedError
from unbraid.bot.runtime.settings import Settings
from unbraid.core.errors import UnbraidError

BAD_TOKEN = "Discord refused DISCORD_TOKEN: reset it under Bot in the developer portal, and run `unbraid setup discord`"
NO_ACCESS = "Unbraid cannot see that channel. Grant it View Channel there."

_GONE = {
    10003: "That channel no longer exists.",
    10004: NO_ACCESS,
    10008: "That message no longer exists.",
}
# Kept back for the gateways that are running, which need a new session whenever they cannot resume.
_SPARE_SESSIONS = 100

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> str:
    """Set discord.py's addresses and logging, which are global to it, and return the token."""
    Route.BASE = settings.discord_api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    # Below this level, discord.py logs whole payloads, which hold people's words and interaction tokens.
    logging.getLogger("discord").setLevel(logging.WARNING)
    logging.getLogger("discord.shard").addFilter(_without_traceback)
    return read_token(settings.discord_token, "DISCORD_TOKEN", PLATFORM)


async def log_in(client: discord.Client, token: str) -> None:
    """Check the token."""
    try:
        with translated_errors():
            await client.login(token)
    except discord.LoginFailure:
        raise UnbraidError(BAD_TOKEN) from None
    except PlatformError as error:
        raise UnbraidError(
            f"cannot reach Discord at {Route.BASE} ({error}): check the network"
        ) from None


async def wait_for_sessions(client: discord.AutoShardedClient) -> None:
    """Discord resets the token of a bot that uses up its day's sessions, as one in a loop of restarts would."""
    while True:
        try:
            async with asyncio.timeout(10):
                limits = await client.fetch_session_start_limits()
        except (discord.GatewayNotFound, aiohttp.ClientError, OSError, LookupError, TypeError):
            return  # A proxy may not serve this route, and the bot is of more use connected.
        if limits.remaining >= min(limits.total, len(client.shard_ids or ()) + _SPARE_SESSIONS):
            return
        seconds = max(1, limits.reset_after / 1000)
        log.error(
            "Discord allows only %d more sessions today, and resets the token after that. Connecting in %.0f minutes; "
            "look in the log for what keeps restarting Unbraid",
            limits.remaining,
            seconds / 60,
        )
        await asyncio.sleep(min(seconds, 600))


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn discord.py's errors into the service's. It has already waited out rate limits and retried a 500."""
    try:
        yield
    except discord.HTTPException as error:
        if error.status == 429:
            raise RateLimitedError(float(error.response.headers.get("Retry-After", 5))) from None
        if error.status >= 500 or error.status == 401:
            raise PlatformError(f"Discord failed with {error.status}") from None
        if error.code in _GONE:
            raise GoneError(_GONE[error.code]) from None
        if error.status == 403:
            raise RefusedError(
                "Unbraid lacks a permission in that channel. `unbraid doctor` names it."
            ) from None
        raise RefusedError(f"Discord refused with error {error.code or error.status}.") from None
    except (aiohttp.ClientError, OSError) as error:
        raise PlatformError(f"no answer from Discord: {type(error).__name__}") from None


def _without_traceback(record: logging.LogRecord) -> bool:
    """A failed reconnection is routine: one line that names the cause is enough."""
    if record.exc_info and record.exc_info[0]:
        record.msg, record.exc_info = f"{record.msg} ({record.exc_info[0].__name__})", None
    return True
