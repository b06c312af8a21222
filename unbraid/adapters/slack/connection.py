"""The Socket Mode connection, kept open."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from unbraid.adapters.slack.api import SILENT, Api
from unbraid.adapters.slack.listeners import Listeners
from unbraid.bot.contract.platform import PlatformError

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_LONGEST_PAUSE = 60


class _Socket(SocketModeClient):
    """Leaves reconnecting to `stay_connected`: the SDK's own loop retries a refused token or a used address forever."""

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.stale = self.stale or force


async def stay_connected(api: Api, listeners: Listeners, on_connect: Callable[[], None]) -> None:
    """Feed the listeners until cancelled. Raises `UnbraidError` once Slack refuses the app token."""

    async def dispatch(client: Any, request: SocketModeRequest) -> None:
        if request.type != "events_api":
            await send_async_response(
                client, request, await run_async_bolt_app(listeners.app, request), 0.0
            )
        elif await listeners.take_event(request.payload):
            await client.send_socket_mode_response({"envelope_id": request.envelope_id})

    socket = _Socket(api.app_token, logger=SILENT, web_client=api.web, ping_interval=10)
    socket.socket_mode_request_listeners.append(dispatch)
    pause = 1
    try:
        while True:
            try:
                socket.wss_uri, socket.last_ping_pong_time = await api.socket_url(), None
                async with asyncio.timeout(_CONNECT_SECONDS):
                    await socket.connect()  # type: ignore[no-untyped-call]
            except (PlatformError, TimeoutError) as error:
                log.warning(
                    "Cannot connect to Slack (%s); trying again in %d s",
                    str(error) or "timed out",
                    pause,
                )
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                continue
            pause = 1
            on_connect()
            await _wait_until_lost(socket)
            log.info("The connection to Slack ended; opening another")
    finally:
        await socket.close()  # type: ignore[no-untyped-call]


async def _wait_until_lost(socket: _Socket) -> None:
    # The SDK has no callback for a connection that was cut without a goodbye.
    while True:
        await asyncio.sleep(0.5)
        if not await socket.is_connected():
            return
