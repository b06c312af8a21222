"""Socket Mode: up to ten sockets share the envelopes, and an event comes until acknowledged."""

import asyncio
import itertools
import json
from collections.abc import Callable

from aiohttp import WSMsgType, web

from tests.standins.base import Outlet


class Sockets:
    """Attributes:
    retry_delays: Seconds from a missed acknowledgement to each retry.
    unacknowledged: The ids of the events that are still on their way.
    redelivered: How many retries were sent.
    lost: How many events Slack gave up on.
    opened: How many sockets were opened.
    closes_at_once: Whether each new socket is closed "before hello" or "after hello".
    """

    def __init__(self, acknowledge_within: Callable[[], float]):
        self.retry_delays = (0.0, 60.0, 300.0)
        self.outlets: list[Outlet] = []
        self.unacknowledged: set[str] = set()
        self.redelivered = self.lost = self.opened = 0
        self.closes_at_once: str | None = None
        self._acknowledge_within = acknowledge_within
        self._tickets: set[str] = set()
        self._waiting: dict[str, Callable[[dict], None]] = {}
        self._numbers = itertools.count()

    def ticket(self) -> str:
        self._tickets.add(ticket := f"ticket{next(self._numbers)}")
        return ticket

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.opened += 1
        if self.closes_at_once == "after hello":
            await socket.send_json({"type": "hello", "num_connections": 1})
            return socket
        if len(self.outlets) >= 10 or self.closes_at_once:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        self.outlets.append(outlet := Outlet(socket, request))
        outlet.send(
            {
                "type": "hello",
                "num_connections": len(self.outlets),
                "connection_info": {"app_id": "A1"},
            }
        )
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    body = json.loads(frame.data)
                    if acknowledged := self._waiting.pop(body.get("envelope_id"), None):
                        acknowledged(body.get("payload") or {})
        finally:
            if outlet in self.outlets:
                self.outlets.remove(outlet)
            outlet.drop()
        return socket

    def send_event(self, payload: dict, attempt: int = 0) -> None:
        def missed():
            if attempt < len(self.retry_delays):
                loop.call_later(self.retry_delays[attempt], self.send_event, payload, attempt + 1)
            else:
                self.unacknowledged.discard(payload["event_id"])
                self.lost += 1

        loop = asyncio.get_running_loop()
        self.unacknowledged.add(payload["event_id"])
        self.redelivered += attempt > 0
        retry = {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        self.send(
            "events_api",
            payload,
            lambda _: self.unacknowledged.discard(payload["event_id"]),
            missed,
            **retry,
        )

    def send(
        self,
        kind: str,
        payload: dict,
        acknowledged: Callable,
        missed: Callable = lambda: None,
        **more,
    ) -> None:
        def expire():
            if self._waiting.pop(envelope, None):
                missed()

        number = next(self._numbers)
        self._waiting[envelope := f"envelope{number}"] = acknowledged
        asyncio.get_running_loop().call_later(self._acknowledge_within(), expire)
        if self.outlets:
            frame = {
                "type": kind,
                "envelope_id": envelope,
                "accepts_response_payload": kind != "events_api",
            }
            self.outlets[number % len(self.outlets)].send({**frame, "payload": payload, **more})

    def refresh(self) -> None:
        """Ask for new connections, as Slack does every few hours, and end the old ones soon."""
        for outlet in self.outlets:
            outlet.send({"type": "disconnect", "reason": "refresh_requested"})
            asyncio.get_running_loop().call_later(10, outlet.drop)

    def drop(self) -> None:
        while self.outlets:
            self.outlets.pop().drop()
