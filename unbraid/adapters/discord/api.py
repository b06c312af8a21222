"""Logging in to Discord, and its failures in the service's terms."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from unbraid.adapters.allowance import Allowance
from unbraid.adapters.discord.application import INTENTS, PLATFORM
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.findings import read_token
from unbraid.adapters.proxies import ProxyConnector
from unbraid.bot.contract.platform import GoneError, PlatformError, RateLimitedError, RefusedError
from unbraid.core.errors import UnbraidError

BAD_TOKEN = (
    "Discord refused DISCORD_TOKEN: reset it under Bot in the developer portal, "
    "and run `unbraid setup discord`"
)
NO_ACCESS = "Unbraid cannot see that channel. Grant it View Channel there."

_GONE = {
    10003: "That channel no longer exists.",
    10004: NO_ACCESS,
    10008: "That message no longer exists.",
}
_MISSING_ACCESS = 50001
_THREAD_ARCHIVED = 50083
_THREAD_LOCKED = 160005
_OPENING_TOO_FAST = 40003
_REFUSED = {
    50007: "Your direct messages from this server are closed. Open them, then start it again.",
    50278: "Unbraid shares no server with you.",
    _MISSING_ACCESS: NO_ACCESS,
    _THREAD_LOCKED: "That thread is locked. A moderator can unlock it.",
}
_LACKS_PERMISSION = "Unbraid lacks a permission in that channel. `unbraid doctor` names it."
# Kept back for the gateways that are running, which need a new session whenever they cannot resume.
_SPARE_SESSIONS = 100
_CALLS_A_SECOND = 50

log = logging.getLogger(__name__)


class UnreachableError(UnbraidError):
    """Logging in failed for a cause that may pass."""


def prepare(settings: DiscordSettings) -> str:
    """Set discord.py's addresses and logging, which are global to it, and return the token."""
    Route.BASE = settings.discord_api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    # Below this level, discord.py logs whole payloads, with people's words and interaction tokens.
    logging.getLogger("discord").setLevel(logging.WARNING)
    logging.getLogger("discord.shard").addFilter(_without_traceback)
    return read_token(settings.discord_token, "DISCORD_TOKEN", PLATFORM)


def pacing(settings: DiscordSettings) -> aiohttp.TraceConfig:
    """A hook on every request, which keeps background work below the bot's global limit."""
    allowance = Allowance(_CALLS_A_SECOND * settings.discord_rate_scale, 1)

    async def take(*_: object) -> None:
        await allowance.take()

    trace = aiohttp.TraceConfig()
    trace.on_request_start.append(take)
    return trace


async def log_in(client: discord.Client, token: str) -> None:
    """Check the token."""
    try:
        with translated_errors():
            await client.login(token)
    except discord.LoginFailure:
        raise UnbraidError(BAD_TOKEN) from None
    except PlatformError as error:
        raise UnreachableError(
            f"cannot reach Discord at {Route.BASE} ({error}): check the network"
        ) from None


@asynccontextmanager
async def rest_client(settings: DiscordSettings) -> AsyncIterator[discord.Client]:
    """A client that is logged in, and opens no gateway session."""
    token = prepare(settings)
    async with discord.Client(intents=INTENTS, connector=ProxyConnector()) as client:
        await log_in(client, token)
        yield client


async def wait_for_sessions(client: discord.AutoShardedClient) -> None:
    """Discord resets the token of a bot that uses up its day's sessions, as by endless restarts."""
    while True:
        try:
            async with asyncio.timeout(10):
                limits = await client.fetch_session_start_limits()
        except (discord.GatewayNotFound, aiohttp.ClientError, OSError, LookupError, TypeError):
            return  # A proxy may not serve this route, and the bot is of more use connected.
        needed = len(client.shard_ids or ()) + _SPARE_SESSIONS
        if limits.remaining >= min(limits.total, needed):
            return
        seconds = max(1, limits.reset_after / 1000)
        log.error(
            "Discord allows only %d more sessions today, and resets the token after that. "
            "Connecting in %.0f minutes; look in the log for what keeps restarting Unbraid",
            limits.remaining,
            seconds / 60,
        )
        await asyncio.sleep(min(seconds, 600))


async def change_message(
    client: discord.Client, place_id: int, change: Callable[[], Awaitable[object]]
) -> None:
    """Edit or delete a message, reopening its thread if Discord refuses because it is archived."""
    with translated_errors():
        try:
            await change()
        except discord.HTTPException as error:
            if error.code != _THREAD_ARCHIVED:
                raise
            await client.http.edit_channel(place_id, archived=False)
            await change()


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn discord.py's errors into the service's. It has waited out short limits and 500s."""
    try:
        yield
    except discord.RateLimited as error:
        raise RateLimitedError(error.retry_after) from None
    except discord.HTTPException as error:
        raise _failure(error) from None
    except (aiohttp.ClientError, OSError) as error:
        raise PlatformError(f"no answer from Discord: {type(error).__name__}") from None


def _failure(error: discord.HTTPException) -> PlatformError:
    if error.status == 429:
        return RateLimitedError(float(error.response.headers.get("Retry-After", 5)))
    if error.code == _OPENING_TOO_FAST:
        return RateLimitedError(30)
    if error.status >= 500 or error.status == 401:
        return PlatformError(f"Discord failed with {error.status}")
    if error.code in _GONE:
        return GoneError(_GONE[error.code])
    if error.code in _REFUSED:
        return RefusedError(_REFUSED[error.code])
    if error.status == 403:
        return RefusedError(_LACKS_PERMISSION)
    return RefusedError(f"Discord refused with error {error.code or error.status}.")


def _without_traceback(record: logging.LogRecord) -> bool:
    """A failed reconnection is routine: one line that names the cause is enough."""
    if record.exc_info and record.exc_info[0]:
        record.msg = f"{record.msg} ({record.exc_info[0].__name__})"
        record.exc_info = None
    return True
