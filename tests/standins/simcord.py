"""simcord, a Discord that other people wrote, served on loopback.

It is made to run inside a bot's process. Here only its transport is ours: every route, payload,
permission and refusal is its own.
"""

import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import discord
import simcord
from aiohttp import web
from simcord.backend import serializers
from simcord.backend.errors import BackendError
from simcord.http import router

from tests.standins.base import Outlet

_HEARTBEAT, _IDENTIFY, _REQUEST_MEMBERS, _HELLO, _HEARD = 1, 2, 8, 10, 11


class _PresentClock:
    def now(self) -> datetime:
        return datetime.now(UTC)


class Simcord(simcord.Env):
    """Its own client never connects. `refusals` has each call that simcord refused."""

    name = "discord"

    def __init__(self):
        super().__init__(discord.Client(intents=discord.Intents.default()))
        self._message_states.add(self.bot._connection)  # As starting it would.
        self.backend.clock = _PresentClock()
        self._outlet: Outlet | None = None
        self.backend.subscribers.append(self._dispatch)
        self.server = self.create_guild("Example")
        self.space = str(self.server.id)
        self.refusals: list[str] = []
        self.environment: dict[str, str] = {}

    @property
    def connected(self) -> bool:
        registered = any(call.method == "PUT" for call in self.backend.http_requests)
        return self._outlet is not None and registered

    @asynccontextmanager
    async def served(self) -> AsyncIterator["Simcord"]:
        app = web.Application()
        app.add_routes(
            [web.get("/gateway", self._gateway), web.route("*", "/api/v10/{path:.*}", self._rest)]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        address = f"127.0.0.1:{runner.addresses[0][1]}"
        self._gateway_url = f"ws://{address}/gateway"
        self.environment = {
            "DISCORD_TOKEN": "made-up.discord.token",
            "UNBRAID_DISCORD_API_URL": f"http://{address}/api/v10",
            "UNBRAID_DISCORD_GATEWAY_URL": self._gateway_url,
        }
        try:
            yield self
        finally:
            await runner.cleanup()

    async def _settle_internal(self, **_) -> None:
        """It would wait for a bot of its own to fall idle. A scenario waits for the answer."""

    async def _rest(self, request: web.Request) -> web.Response:
        path = f"/{request.match_info['path']}"
        body = await request.json() if request.body_exists else None
        try:
            answer = router.dispatch(
                self.backend, request.method, path, json=body, params=dict(request.query)
            )
            status = 200
        except BackendError as error:
            answer, status = error.to_json(), error.status
            if path != "/gateway/bot":  # simcord lacks it, and the bot does without.
                self.refusals.append(f"{request.method} {path}: {answer}")
        if answer is None:
            return web.Response(status=204)
        # discord.py reads a body as JSON only when the type has no charset.
        headers = {"Content-Type": "application/json"}
        return web.Response(body=json.dumps(answer).encode(), status=status, headers=headers)

    async def _gateway(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        outlet = Outlet(socket, request)
        outlet.send({"op": _HELLO, "d": {"heartbeat_interval": 41_250}})
        try:
            async for frame in socket:
                sent = json.loads(frame.data)
                if sent["op"] == _HEARTBEAT:
                    outlet.send({"op": _HEARD})
                elif sent["op"] == _IDENTIFY:
                    self._outlet, self._sequence = outlet, itertools.count(1)
                    self._greet()
                elif sent["op"] == _REQUEST_MEMBERS:
                    self._send_members(sent["d"])
        finally:
            self._outlet = None
            outlet.drop()
        return socket

    def _greet(self) -> None:
        backend = self.backend
        ready = {
            "user": serializers.user_payload(backend.bot_user),
            "guilds": [{"id": self.space, "unavailable": True}],
            "session_id": "session",
            "resume_gateway_url": self._gateway_url,
            "shard": [0, 1],
            "application": {"id": str(backend.application_id), "flags": 0},
        }
        self._dispatch("READY", ready)
        server = serializers.guild_create_payload(backend, backend.get_guild(self.server.id))
        self._dispatch("GUILD_CREATE", {**server, "unavailable": False})

    def _send_members(self, asked: dict) -> None:
        guild, members = self.backend.get_guild(self.server.id), []
        for user in map(int, asked["user_ids"]):
            if user in guild.members:
                members.append(serializers.member_payload(self.backend, guild, guild.members[user]))
        chunk = {"guild_id": self.space, "chunk_index": 0, "chunk_count": 1, "members": members}
        self._dispatch("GUILD_MEMBERS_CHUNK", {**chunk, "nonce": asked["nonce"]})

    def _dispatch(self, event: str, payload: dict) -> None:
        if self._outlet:
            frozen = json.loads(json.dumps(payload))
            self._outlet.send({"op": 0, "t": event, "s": next(self._sequence), "d": frozen})
