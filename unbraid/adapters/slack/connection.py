"""The Socket Mode connection, kept open."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from yarl import URL

from unbraid.adapters.proxies import proxy_for
from unbraid.adapters.slack.api import SILENT, Api
from unbraid.bot.contract.platform import PlatformError

log = logging.getLogger(__name__)

Handler = Callable[[Any, SocketModeRequest], Awaitable[None]]

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.25
# A new socket must last this long to count, and the old one may finish its requests meanwhile.
_SETTLE_SECONDS = 1.0
_STEADY_SECONDS = 30
_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 60.0
_REFRESH_REASONS = ("refresh_requested", "warning")
_CAUSES = {
    "too_many_websockets": "the app already has its 10 sockets: stop the other copies of Unbraid",
    "link_disabled": "Socket Mode is off: turn it on in the app's settings",
}


class Socket(SocketModeClient):
    """One socket, never reopened: the SDK's own loop retries a refused token for ever.

    Attributes:
        app_sockets: How many sockets the app had open when this one was greeted, with this one.
        farewell: Slack's reason for ending it, once one was given.
        was_used: Whether it has carried an event or a request.
    """

    def __init__(self, api: Api, handle: Handler) -> None:
        super().__init__(api.app_token, logger=SILENT, web_client=api.web, ping_interval=10)
        self.socket_mode_request_listeners.append(handle)
        self.app_sockets = 0
        self.farewell = ""
        self.was_used = False
        self._api = api
        self._told_of_itself = asyncio.Event()

    async def open(self) -> None:
        """Return once Slack says hello. Raises `UnbraidError` if it refuses the app token."""
        self.wss_uri = await self._api.socket_url()
        proxy = proxy_for(URL(self.wss_uri))
        self.proxy = str(proxy) if proxy else None
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self.connect()  # type: ignore[no-untyped-call]
                while not self.app_sockets and await self.is_live():
                    await self._wait_for_news()
        except TimeoutError:
            raise PlatformError("the socket did not open in time") from None
        if not self.app_sockets:
            raise PlatformError(self.cause_of_end())

    async def is_live(self) -> bool:
        """Whether it is open, and Slack has not asked for another."""
        return not self.farewell and await self.is_connected()

    async def wait_until_ended(self) -> None:
        """The SDK has no callback for a connection that was cut without a goodbye."""
        while await self.is_live():
            await self._wait_for_news()

    def cause_of_end(self) -> str:
        """Why it ended, with the cure if there is one."""
        return _CAUSES.get(self.farewell, self.farewell or "the socket closed")

    async def shut(self) -> None:
        """Close it, and free all that the SDK holds for it."""
        await self.close()  # type: ignore[no-untyped-call]

    async def _wait_for_news(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._told_of_itself.wait()
        self._told_of_itself.clear()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        """Leave reconnecting to `Connection`."""

    async def run_message_listeners(self, message: dict[str, Any], raw_message: str) -> None:
        if message.get("type") == "hello":
            self.app_sockets = message.get("num_connections") or 1
            self._told_of_itself.set()
        elif message.get("type") == "disconnect":
            self.farewell = message.get("reason") or "unknown"
            self._told_of_itself.set()
        else:
            self.was_used = True
            await super().run_message_listeners(message, raw_message)


class Connection:
    """One socket after another.

    Every few hours Slack asks for a new socket. It is opened before the old one is closed, so no
    event is missed. After any other end, `on_gap` is called once a new socket has settled.
    `on_rivals` is told how many other sockets the app has, whenever that number changes.
    """

    def __init__(
        self,
        api: Api,
        handle: Handler,
        on_gap: Callable[[], None],
        on_rivals: Callable[[int], None],
    ) -> None:
        self._api = api
        self._handle = handle
        self._on_gap = on_gap
        self._on_rivals = on_rivals
        self._sockets: list[Socket] = []
        self._has_connected = False
        self._has_gap = True
        self._rivals = 0
        self._pause = 0.0

    async def run(self) -> None:
        """Stay connected until cancelled. Raises `UnbraidError` if Slack refuses the app token."""
        try:
            while True:
                await self._use_one_socket()
                await asyncio.sleep(self._pause)
        finally:
            await self._close_all_but(None)

    async def _use_one_socket(self) -> None:
        socket = Socket(self._api, self._handle)
        self._sockets.append(socket)
        try:
            await socket.open()
        except PlatformError as error:
            await self._close_all_but(None)
            self._has_gap = True
            self._lengthen_pause()
            log.warning("Cannot connect to Slack (%s); trying again in %d s", error, self._pause)
            return
        opened_at = time.monotonic()
        self._count_rivals(socket)
        if self._has_connected:
            await asyncio.sleep(_SETTLE_SECONDS)
        await self._close_all_but(socket)
        if self._has_gap and (not self._has_connected or await socket.is_connected()):
            self._has_gap = False
            self._on_gap()
        self._has_connected = True
        await socket.wait_until_ended()
        self._note_end(socket, time.monotonic() - opened_at)

    def _count_rivals(self, socket: Socket) -> None:
        # Slack may still count the socket that this one replaces.
        own = 2 if self._has_connected else 1
        rivals = max(0, socket.app_sockets - own)
        if rivals != self._rivals:
            self._rivals = rivals
            self._on_rivals(rivals)

    def _note_end(self, socket: Socket, seconds_open: float) -> None:
        if seconds_open >= _STEADY_SECONDS:
            self._pause = 0.0
        elif socket.was_used:
            self._pause = _FIRST_PAUSE / 2
        else:
            self._lengthen_pause()
        if socket.farewell not in _REFRESH_REASONS or self._pause > _CONNECT_SECONDS:
            self._has_gap = True
            log.info("The connection to Slack ended (%s); opening another", socket.cause_of_end())

    def _lengthen_pause(self) -> None:
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)

    async def _close_all_but(self, kept: Socket | None) -> None:
        for socket in list(self._sockets):
            if socket is not kept:
                await socket.shut()
                self._sockets.remove(socket)
