"""The gateway: sessions with intents, shards, sequence numbers and resuming."""

import itertools
import json
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aiohttp import WSMsgType, web

from tests.standins.base import Outlet
from tests.standins.discord import payloads

if TYPE_CHECKING:
    from tests.standins.discord.driver import DiscordStandIn

GUILDS, MEMBERS, PRESENCES, MESSAGES, CONTENT = 1 << 0, 1 << 1, 1 << 8, 1 << 9, 1 << 15
REACTIONS = 1 << 10


@dataclass(eq=False)
class Session:
    id: str
    shard: tuple[int, int]
    intents: int
    outlet: Outlet | None
    sequence: int = 0
    recent: deque = field(default_factory=lambda: deque(maxlen=2000))

    def holds(self, guild: str) -> bool:
        return (int(guild) >> 22) % self.shard[1] == self.shard[0]

    def dispatch(self, kind: str, data: dict) -> None:
        self.sequence += 1
        self.recent.append(frame := {"op": 0, "t": kind, "s": self.sequence, "d": data})
        if self.outlet:
            self.outlet.send(frame)


class Gateway:
    """A session outlives its connection and keeps its latest events, until `expire` is called.

    Attributes:
        mishaps: What befalls the next connections, one each: "503" or "closed before hello".
    """

    def __init__(self, discord: "DiscordStandIn"):
        self.discord = discord
        self.sessions: dict[str, Session] = {}
        self.identified = self.resumed = self.turned_away = 0
        self.sessions_left = 1000
        self.mishaps: list[str] = []
        self._numbers = itertools.count()

    def describe(self) -> dict:
        limit = {
            "total": 1000,
            "remaining": self.sessions_left,
            "reset_after": 500,
            "max_concurrency": 1,
        }
        return {"url": self.discord.gateway_url, "shards": 1, "session_start_limit": limit}

    async def serve(self, request: web.Request) -> web.StreamResponse:
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap == "503":
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if mishap:
            await socket.close(code=1011)
            return socket
        outlet, session = Outlet(socket, request), None
        outlet.send({"op": 10, "d": {"heartbeat_interval": 41_250}})
        try:
            async for frame in socket:
                if frame.type is not WSMsgType.TEXT:
                    break
                body = json.loads(frame.data)
                if body["op"] in (2, 6) and (code := self._objection(body["d"])):
                    self.discord.refusals.append(f"gateway: {code}")
                    await socket.close(code=code)
                else:
                    session = self._handle(body["op"], body["d"], outlet, session)
        finally:
            if session and session.outlet is outlet:
                session.outlet = None
                if socket.close_code in (1000, 1001):
                    self.sessions.pop(session.id, None)
            outlet.drop()
        return socket

    def dispatch(self, guild: str, kind: str, data: dict, intent: int = 0) -> None:
        for session in self.sessions.values():
            if session.holds(guild) and session.intents & intent == intent:
                hidden = "content" in data and not session.intents & CONTENT
                session.dispatch(kind, payloads.without_content(data) if hidden else data)

    def drop(self) -> None:
        for session in self.sessions.values():
            if session.outlet:
                session.outlet.drop()
                session.outlet = None

    def expire(self) -> None:
        """Drop every connection and forget every session, so that the bot must identify again."""
        self.drop()
        self.sessions.clear()

    def _objection(self, data: dict) -> int | None:
        if data.get("token", "").removeprefix("Bot ") != self.discord.token:
            return 4004
        shard, count = data.get("shard", (0, 1))
        if not 0 <= shard < count:
            return 4010
        forbidden = MEMBERS | PRESENCES | (0 if self.discord.content_intent else CONTENT)
        return 4014 if data.get("intents", 0) & forbidden else None

    def _handle(
        self, op: int, data: dict, outlet: Outlet, session: Session | None
    ) -> Session | None:
        if op == 1:
            outlet.send({"op": 11})
        elif op == 2:
            return self._identify(data, outlet)
        elif op == 6:
            return self._resume(data, outlet)
        elif op == 8 and session:
            self._send_members(data, session)
        return session

    def _identify(self, data: dict, outlet: Outlet) -> Session:
        self.identified += 1
        self.sessions_left -= 1
        session = Session(
            f"session{next(self._numbers)}",
            tuple(data.get("shard", (0, 1))),
            data["intents"],
            outlet,
        )
        self.sessions[session.id] = session
        guilds = [
            guild
            for guild in self.discord.guilds.values()
            if guild.installed and session.holds(guild.id)
        ]
        ready = {
            "v": 10,
            "user": payloads.user(self.discord.bot),
            "guilds": [{"id": guild.id, "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": self.discord.gateway_url,
            "application": {"id": self.discord.bot.id, "flags": 0},
        }
        session.dispatch("READY", ready | ({"shard": data["shard"]} if "shard" in data else {}))
        for guild in guilds if session.intents & GUILDS else ():
            session.dispatch(
                "GUILD_CREATE", {**self.discord.guild_payload(guild), "unavailable": False}
            )
        return session

    def _resume(self, data: dict, outlet: Outlet) -> Session | None:
        session, seen = self.sessions.get(data["session_id"]), data["seq"] or 0
        if session is None or session.recent[0]["s"] > seen + 1:
            self.sessions.pop(data["session_id"], None)
            self.turned_away += 1
            outlet.send({"op": 9, "d": False})
            return None
        self.resumed += 1
        session.outlet = outlet
        for frame in session.recent:
            if frame["s"] > seen:
                outlet.send(frame)
        session.dispatch("RESUMED", {})
        return session

    def _send_members(self, data: dict, session: Session) -> None:
        """Without the members intent, only up to 100 members named by id can be asked for."""
        guild, ids = (
            self.discord.guilds[str(data["guild_id"])],
            [str(id_) for id_ in data.get("user_ids", [])],
        )
        if not 1 <= len(ids) <= 100:
            self.discord.refusals.append("gateway: members were requested without 1 to 100 ids")
            return
        people = [
            self.discord.people[id_]
            for id_ in ids
            if id_ in self.discord.people and id_ not in guild.absent
        ]
        chunk = {
            "guild_id": guild.id,
            "chunk_index": 0,
            "chunk_count": 1,
            "nonce": data.get("nonce"),
        }
        session.dispatch(
            "GUILD_MEMBERS_CHUNK", {**chunk, "members": [payloads.member(guild, p) for p in people]}
        )
