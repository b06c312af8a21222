"""Calls to Slack's Web API, with its failures in the service's terms."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, Self

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from unbraid.adapters.allowance import Allowance
from unbraid.adapters.findings import read_token
from unbraid.adapters.proxies import ProxyConnector
from unbraid.adapters.slack.settings import SlackSettings
from unbraid.adapters.slack.translate import PLATFORM, Identity
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.events import Space
from unbraid.bot.contract.platform import GoneError, PlatformError, RateLimitedError, RefusedError
from unbraid.core.errors import UnbraidError

Method = Callable[..., Awaitable[AsyncSlackResponse]]

# The SDKs log whole payloads, which hold people's words. This adapter logs each failure itself.
SILENT = logging.getLogger(f"{__name__}.sdk")
SILENT.setLevel(logging.CRITICAL + 1)
SILENT.propagate = False

# Slack's limits on the methods that commands share with background work, by the SDK's names.
_CALLS_A_MINUTE = {
    "conversations_history": 50,
    "conversations_info": 50,
    "conversations_members": 100,
    "conversations_replies": 50,
    "usergroups_list": 20,
    "users_conversations": 50,
    "users_info": 100,
    "views_publish": 100,
}
_PAUSES = (0.2, 1.0, 3.0)
_CLOCK_TOLERANCE = timedelta(seconds=2)
_INVITE = "Unbraid is not in that channel. Add it there with /invite @Unbraid."
_RESTRICTED = "That channel limits who may post. Allow Unbraid in its posting permissions."
_GONE = {
    "channel_not_found": _INVITE,
    "not_in_channel": _INVITE,
    "message_not_found": "That message no longer exists.",
    "thread_not_found": "That thread no longer exists.",
}
_REFUSED = {
    "messages_tab_disabled": "The Slack app's Messages tab is off. Its owner can turn it on.",
    "is_archived": "That channel is archived.",
    "restricted_action": _RESTRICTED,
    "restricted_action_read_only_channel": _RESTRICTED,
    "restricted_action_thread_locked": "That thread is locked.",
}
_BAD_TOKEN = {"invalid_auth", "not_authed", "token_expired", "not_allowed_token_type"}
_REVOKED = {"account_inactive", "token_revoked"}
_PASSING = {
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "fetch_members_failed",
}


class BadTokenError(PlatformError):
    """Slack does not accept the token. The text is Slack's name for the cause."""


class RevokedError(BadTokenError):
    """The token was good once, and the app has since been removed."""


class Api:
    """The Web API under both tokens. Use it as an async context manager."""

    def __init__(self, settings: SlackSettings) -> None:
        token = read_token(settings.slack_bot_token, "SLACK_BOT_TOKEN", PLATFORM)
        self.app_token = read_token(settings.slack_app_token, "SLACK_APP_TOKEN", PLATFORM)
        self._clock_error = timedelta()
        self._allowances = {
            name: Allowance(calls * settings.slack_rate_scale, 60)
            for name, calls in _CALLS_A_MINUTE.items()
        }
        # Stands for the token in Redis.
        self.credential = hashlib.sha256(token.encode()).hexdigest()
        # The SDK's default handler resends after a dropped connection, which would double a post.
        self.web = AsyncWebClient(
            token, base_url=settings.slack_api_url, retry_handlers=[], logger=SILENT
        )

    async def __aenter__(self) -> Self:
        timeout = aiohttp.ClientTimeout(total=30)
        self._session = aiohttp.ClientSession(connector=ProxyConnector(), timeout=timeout)
        self.web.session = self._session
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def identify(self) -> Identity:
        """Check the bot token."""
        try:
            found = await self.read(self.web.auth_test)
        except (BadTokenError, RefusedError) as error:
            raise _refused_token(
                "SLACK_BOT_TOKEN", "the Bot User OAuth Token (xoxb-…)", error
            ) from None
        except PlatformError as error:
            raise UnbraidError(
                f"cannot reach Slack at {self.web.base_url} ({error}): check the network"
            ) from None
        if not found.get("bot_id"):
            raise UnbraidError(
                "SLACK_BOT_TOKEN is a person's token: use the Bot User OAuth Token (xoxb-…)"
            )
        header = found.headers.get("x-oauth-scopes")
        scopes = None if header is None else frozenset(scope.strip() for scope in header.split(","))
        space = Space(PLATFORM, found["team_id"])
        url = found.get("url") or "https://slack.com/"
        return Identity(
            space, found.get("team") or space.id, url, found["user_id"], found["bot_id"], scopes
        )

    async def is_revoked(self) -> bool:
        """Whether Slack says that the app was removed."""
        try:
            await self.call(self.web.auth_test)
        except PlatformError as error:
            return isinstance(error, RevokedError)
        return False

    async def socket_url(self) -> str:
        """Check the app token, and get an address that is good for one connection."""
        try:
            opened = await self.read(self.web.apps_connections_open, app_token=self.app_token)
        except (BadTokenError, RefusedError) as error:
            wanted = "an app-level token (xapp-…) with the connections:write scope"
            raise _refused_token("SLACK_APP_TOKEN", wanted, error) from None
        return str(opened["url"])

    async def call(self, method: Method, **arguments: Any) -> AsyncSlackResponse:
        """Make a call exactly once."""
        if allowance := self._allowances.get(method.__name__):
            await allowance.take()
        try:
            response = await method(**arguments)
        except SlackApiError as error:
            raise _failure(error.response) from None
        except (aiohttp.ClientError, OSError) as error:
            raise PlatformError(f"no answer from Slack: {type(error).__name__}") from None
        with suppress(ValueError, TypeError):
            slacks_time = parsedate_to_datetime(response.headers.get("Date", ""))
            self._clock_error = slacks_time - datetime.now(UTC)
        return response

    def now(self) -> datetime:
        """The time by Slack's clock. Its answers are dated in whole seconds, and take a moment."""
        if abs(self._clock_error) < _CLOCK_TOLERANCE:
            return datetime.now(UTC)
        return datetime.now(UTC) + self._clock_error + timedelta(seconds=1)

    async def read(self, method: Method, **arguments: Any) -> AsyncSlackResponse:
        """Make a call that is safe to repeat, waiting out rate limits and passing failures."""
        pauses = iter(_PAUSES)
        while True:
            try:
                return await self.call(method, **arguments)
            except RateLimitedError as error:
                await asyncio.sleep(error.retry_after)
            except (RefusedError, BadTokenError):
                raise
            except PlatformError:
                if (pause := next(pauses, None)) is None:
                    raise
                await asyncio.sleep(pause)

    async def pages(
        self, method: Method, key: str, **arguments: Any
    ) -> AsyncGenerator[list[Any], None]:
        """Each page of a listing. Only an empty cursor ends it: a page may be short or empty."""
        cursor = None
        while True:
            page = await self.read(method, limit=999, cursor=cursor, **arguments)
            yield page[key]
            cursor = (page.get("response_metadata") or {}).get("next_cursor")
            if not cursor:
                return

    async def respond(self, url: str, body: Record) -> None:
        """Send a private answer to a response URL."""
        client = AsyncWebhookClient(url, session=self._session, retry_handlers=[], logger=SILENT)
        for pause in (0.0, *_PAUSES):
            await asyncio.sleep(pause)
            try:
                status = (await client.send_dict(dict(body))).status_code
            except (aiohttp.ClientError, OSError) as error:
                cause = type(error).__name__
                continue
            if status == 200:
                return
            if status < 500 and status != 429:
                raise RefusedError(f"Slack refused the answer with status {status}.")
            cause = f"status {status}"
        raise PlatformError(f"no answer from Slack: {cause}")


def _failure(response: object) -> PlatformError:
    if not isinstance(response, AsyncSlackResponse):
        return PlatformError("Slack's answer was not JSON")
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error")
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        return RateLimitedError(float(response.headers.get("Retry-After", 1)))
    if response.status_code >= 500 or code is None or code in _PASSING:
        return PlatformError(f"Slack failed with {code or response.status_code}")
    if code in _REVOKED:
        return RevokedError(code)
    if code in _BAD_TOKEN:
        return BadTokenError(code)
    if code in _GONE:
        return GoneError(_GONE[code])
    if code == "missing_scope":
        cure = "Add it to the Slack app and reinstall it."
        return RefusedError(f"Unbraid lacks the {body.get('needed')} scope. {cure}")
    return RefusedError(_REFUSED.get(code, f"Slack refused with {code}."))


def _refused_token(name: str, wanted: str, error: PlatformError) -> UnbraidError:
    cause = str(error) if isinstance(error, BadTokenError) else "it lacks a right"
    return UnbraidError(
        f"Slack refused {name} ({cause}): it must be {wanted}; run `unbraid setup slack`"
    )
