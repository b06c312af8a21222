"""The REST routes."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from aiohttp import web

from tests.standins.base import until
from tests.standins.discord import guilds, messages, payloads
from tests.standins.discord.guilds import Thread
from tests.standins.model import Channel, RefusedError, Said

if TYPE_CHECKING:
    from tests.standins.discord.driver import DiscordStandIn


class _TooSoonError(Exception):
    def __init__(self, seconds: float):
        self.seconds = seconds


class Api:
    def __init__(self, discord: "DiscordStandIn"):
        self.discord = discord
        self.nonces: dict[str, tuple[float, Said]] = {}

    def routes(self) -> list[web.RouteDef]:
        interactions = self.discord.interactions
        table = {
            "GET /users/@me": lambda _: payloads.user(self.discord.bot),
            "GET /users/@me/guilds": self.list_guilds,
            "POST /users/@me/channels": self.open_inbox,
            "GET /gateway/bot": lambda _: self.discord.gateway.describe(),
            "GET /oauth2/applications/@me": self.application,
            "PUT /applications/{application}/commands": interactions.register,
            "GET /guilds/{guild}": lambda _, guild: self.discord.guild_payload(
                self._guild(guild), live=False
            ),
            "GET /guilds/{guild}/channels": self.list_channels,
            "GET /guilds/{guild}/members/{user}": self.get_member,
            "GET /channels/{channel}": self.get_channel,
            "GET /channels/{channel}/messages": self.list_messages,
            "POST /channels/{channel}/messages": self.post,
            "GET /channels/{channel}/messages/{message}": self.get_message,
            "PATCH /channels/{channel}/messages/{message}": self.edit,
            "DELETE /channels/{channel}/messages/{message}": self.delete,
            "POST /channels/{channel}/messages/{message}/threads": self.start_thread,
            "GET /channels/{channel}/messages/{message}/reactions/{emoji}": self.list_reactors,
            "PATCH /channels/{channel}": self.edit_thread,
            "GET /channels/{channel}/threads/archived/public": self.list_archived,
            "POST /interactions/{interaction}/{token}/callback": interactions.callback,
            "PATCH /webhooks/{application}/{token}/messages/@original": interactions.edit_original,
            "POST /webhooks/{application}/{token}": interactions.follow_up,
            "* /{rest:.*}": _unknown_route,
        }
        return [
            web.route(route.split()[0], f"/api/v10{route.split()[1]}", self._serve(route, handler))
            for route, handler in table.items()
        ]

    def _serve(self, route: str, handler: Callable) -> Callable:
        async def serve(request: web.Request) -> web.Response:
            discord = self.discord
            discord.calls[route] += 1
            body = await request.json() if request.body_exists else dict(request.query)
            await until(lambda: route not in discord.stalled)
            # The first response to an interaction cannot be retried in time, so it is spared.
            if not route.endswith("callback") and (fault := self._fault(route, request)):
                return fault
            try:
                authorised = request.headers.get("Authorization") == f"Bot {discord.token}"
                if not authorised and "token" not in request.match_info:
                    raise RefusedError(0, "401: Unauthorized", status=401)
                result = handler(body, **request.match_info)
            except _TooSoonError as limit:
                return _rate_limited(limit.seconds)
            except RefusedError as refusal:
                discord.refusals.append(f"{route}: {refusal}")
                return _json({"code": refusal.code, "message": refusal.detail}, refusal.status)
            if handler == self.post and discord.faults.strikes("drop_after_post"):
                request.transport.abort()
            return web.Response(status=204) if result is None else _json(result)

        return serve

    def _fault(self, route: str, request: web.Request) -> web.Response | None:
        faults, limits = self.discord.faults, self.discord.limits
        if faults.strikes("server_error"):
            return _json({"code": 0, "message": "500: Internal Server Error"}, 500)
        wait = 0.2 if faults.strikes("too_many_requests") else 0.0
        if "token" not in request.match_info:
            wait = wait or limits.wait("global", 50, 1.0)
        if channel := request.match_info.get("channel"):
            wait = wait or limits.wait((route, channel), 5, 1.0 if request.method == "GET" else 5.0)
        return _rate_limited(wait) if wait else None

    def _guild(self, id_: str) -> guilds.Guild:
        guild = self.discord.guilds.get(id_)
        if guild is None or not guild.installed:
            raise RefusedError(10004, "Unknown Guild", status=404)
        return guild

    def _place(self, id_: str, needs: int = 0) -> tuple[Channel, Thread | None]:
        if inbox := self.discord._inbox(id_):
            return inbox, None
        thread = self.discord.threads.get(id_)
        channel = self.discord.channels.get(thread.starter.channel.id if thread else id_)
        if channel is None:
            raise RefusedError(10003, "Unknown Channel", status=404)
        held = self.discord.permissions(channel, self.discord.bot)
        if not held:
            raise RefusedError(50001, "Missing Access", status=403)
        if held & needs != needs:
            raise RefusedError(50013, "Missing Permissions", status=403)
        return channel, thread

    def _message(self, place: str, id_: str) -> Said:
        said = self._place(place)[0].messages.get(id_)
        if said is None or said.deleted or payloads.place_of(said) != place:
            raise RefusedError(10008, "Unknown Message", status=404)
        return said

    def application(self, _) -> dict:
        about = {
            "id": self.discord.bot.id,
            "name": "Unbraid",
            "description": "",
            "icon": None,
            "verify_key": "0",
        }
        bot = {
            "bot_public": self.discord.is_public,
            "bot_require_code_grant": False,
            "owner": payloads.user(self.discord.bot),
        }
        return {**about, **bot, "flags": (1 << 19) * self.discord.content_intent}

    def list_guilds(self, query: dict) -> list[dict]:
        later = [
            g
            for g in self.discord.guilds.values()
            if g.installed and int(g.id) > int(query.get("after", 0))
        ]
        return [
            {"id": guild.id, "name": guild.name, "features": []}
            for guild in later[: int(query.get("limit", 200))]
        ]

    def list_channels(self, _, guild: str) -> list[dict]:
        return self.discord.guild_payload(self._guild(guild))["channels"]

    def get_member(self, _, guild: str, user: str) -> dict:
        if user not in self.discord.people or user in self._guild(guild).absent:
            raise RefusedError(10007, "Unknown Member", status=404)
        return payloads.member(self._guild(guild), self.discord.people[user])

    def get_channel(self, _, channel: str) -> dict:
        found, thread = self._place(channel)
        return (
            payloads.thread(thread) if thread else payloads.channel(self._guild(found.space), found)
        )

    def list_messages(self, query: dict, channel: str) -> list[dict]:
        found, thread = self._place(channel)
        limit = int(query.get("limit", 50))
        messages.need(1 <= limit <= 100, "limit")
        messages.need(
            len(query.keys() & {"before", "after", "around"}) <= 1,
            "more than one of before and after",
        )
        if found.forum and not thread:
            raise RefusedError(50024, "Cannot execute action on this channel type")
        if found.space and not self.discord.permissions(found, self.discord.bot) & guilds.HISTORY:
            return []
        here = (
            [thread.starter] * found.forum + thread.starter.replies
            if thread
            else [s for s in found.messages.values() if not s.thread]
        )
        after, before = int(query.get("after", 0)), int(query.get("before", 1 << 64))
        within = sorted(
            (s for s in here if not s.deleted and after < int(s.id) < before),
            key=lambda s: int(s.id),
        )
        page = [
            self.discord._payload(said)
            for said in (within[:limit] if "after" in query else within[-limit:])
        ]
        return [
            payload if self.discord.content_intent else payloads.without_content(payload)
            for payload in page[::-1]
        ]

    def open_inbox(self, body: dict) -> dict:
        person = self.discord.people[str(body["recipient_id"])]
        inbox = self.discord._open_inbox(person)
        return {"id": inbox.id, "type": 1, "flags": 0, "recipients": [payloads.user(person)]}

    def list_reactors(self, query: dict, channel: str, message: str, emoji: str) -> list[dict]:
        self._place(channel, guilds.HISTORY)
        messages.need(1 <= int(query.get("limit", 25)) <= 100, "limit")
        people = self._message(channel, message).reactions.get(emoji, [])
        later = [person for person in people if int(person.id) > int(query.get("after", 0))]
        page = sorted(later, key=lambda person: int(person.id))[: int(query.get("limit", 25))]
        return [payloads.user(person) for person in page if query.get("type", "0") == "0"]

    def get_message(self, _, channel: str, message: str) -> dict:
        self._place(channel, guilds.HISTORY)
        return self.discord._payload(self._message(channel, message))

    def post(self, body: dict, channel: str) -> dict:
        discord, reference = self.discord, body.get("message_reference")
        needs = guilds.SEND_IN_THREADS if channel in discord.threads else guilds.SEND
        needs |= (guilds.EMBED if body.get("embeds") else 0) | (guilds.HISTORY if reference else 0)
        found, thread = self._place(channel, needs)
        _require_unlocked(thread)
        if found.forum and not thread:
            raise RefusedError(40058, "Cannot send messages in a forum channel")
        if not found.space and discord.people[found.creator].closed_inbox:
            raise RefusedError(50007, "Cannot send messages to this user", status=403)
        posted_at, said = self.nonces.get(body.get("nonce"), (0.0, None))
        if not (
            said
            and body.get("enforce_nonce")
            and time.monotonic() - posted_at < discord.nonce_seconds
        ):
            parent = found.messages.get(str(reference["message_id"])) if reference else None
            if reference and (
                parent is None or parent.deleted or payloads.place_of(parent) != channel
            ):
                messages.need(
                    reference.get("fail_if_not_exists") is False,
                    "message_reference: Unknown message",
                )
                parent = None
            screen = discord.show(body)
            if parent and (body.get("allowed_mentions") or {"replied_user": True}).get(
                "replied_user"
            ):
                screen.pings.append(parent.author.id)
            details = {
                "screen": screen,
                "thread": thread.starter if thread else None,
                "reply_to": parent,
            }
            said = discord._add(found, discord.bot, body.get("content") or "", **details)
            self.nonces[body.get("nonce")] = (time.monotonic(), said)
        return discord._payload(said) | {"nonce": body.get("nonce")}

    def edit(self, body: dict, channel: str, message: str) -> dict:
        said = self._changeable(channel, message)
        kept = {
            key: value for key, value in said.screen.payload.items() if key != "allowed_mentions"
        }
        said.screen, said.edited = self.discord.show(kept | body), datetime.now(UTC)
        said.text = said.screen.payload.get("content") or ""
        self.discord._changed(said, {})
        return self.discord._payload(said)

    def delete(self, _, channel: str, message: str) -> None:
        said = self._message(channel, message)
        if said.author is not self.discord.bot:
            raise RefusedError(50013, "Missing Permissions", status=403)
        # The documentation allows this, but users report the refusal.
        thread = self.discord.threads.get(channel)
        if thread and thread.archived_at:
            raise RefusedError(50083, "Thread is archived")
        self.discord.delete(said)

    def _changeable(self, channel: str, message: str) -> Said:
        said, thread = self._message(channel, message), self.discord.threads.get(channel)
        if said.author is not self.discord.bot:
            raise RefusedError(50005, "Cannot edit a message authored by another user", status=403)
        if thread and thread.archived_at:
            raise RefusedError(50083, "Thread is archived")
        _require_unlocked(thread)
        return said

    def start_thread(self, body: dict, channel: str, message: str) -> dict:
        messages.need(1 <= len(body.get("name", "").strip()) <= 100, "name")
        if self._place(channel, guilds.CREATE_THREADS)[1]:
            raise RefusedError(50024, "Cannot execute action on this channel type")
        if message in self.discord.threads:
            raise RefusedError(160004, "A thread has already been created for this message")
        return payloads.thread(
            self.discord.start_thread(
                self._message(channel, message), body["name"], by=self.discord.bot
            )
        )

    def edit_thread(self, body: dict, channel: str) -> dict:
        thread = self._place(channel, guilds.SEND_IN_THREADS)[1]
        if thread is None or (body != {"archived": False} and thread.owner is not self.discord.bot):
            raise RefusedError(50013, "Missing Permissions", status=403)
        if thread.archived_at and body.get("archived") is not False:
            raise RefusedError(50083, "Thread is archived")
        messages.need(1 <= len(body.get("name", thread.name)) <= 100, "name")
        _require_unlocked(thread)
        if body.get("name", thread.name) != thread.name:
            self._count_rename(thread)
            thread.name = body["name"]
        self.discord.archive(thread, None)
        return payloads.thread(thread)

    def _count_rename(self, thread: Thread) -> None:
        now = time.monotonic()
        if len(thread.renamed_at) >= 2:
            wait = thread.renamed_at[-2] + self.discord.rename_seconds - now
            if wait > 0:
                raise _TooSoonError(wait)
        thread.renamed_at.append(now)

    def list_archived(self, query: dict, channel: str) -> dict:
        found, limit = self._place(channel, guilds.HISTORY)[0], int(query.get("limit", 50))
        messages.need(2 <= limit <= 100, "limit")
        before = datetime.fromisoformat(query.get("before", "9999-01-01T00:00:00+00:00"))
        public = [
            t for t in self.discord.threads.values() if t.starter.channel is found and not t.private
        ]
        archived = [t for t in public if t.archived_at and t.archived_at < before]
        archived.sort(key=lambda thread: thread.archived_at, reverse=True)
        page = [payloads.thread(thread) for thread in archived[:limit]]
        return {"threads": page, "members": [], "has_more": len(archived) > limit}


def _require_unlocked(thread: Thread | None) -> None:
    if thread and thread.locked:
        raise RefusedError(160005, "Thread is locked", status=403)


def _rate_limited(wait: float) -> web.Response:
    body = {"message": "You are being rate limited.", "retry_after": wait, "global": False}
    return _json(body, 429, {"Via": "1.1 google", "Retry-After": str(int(wait) + 1)})


def _unknown_route(_, rest: str) -> None:
    raise RefusedError(0, f"404: Not Found: {rest}", status=404)


def _json(body: dict | list, status: int = 200, headers: dict | None = None) -> web.Response:
    # discord.py reads a body as JSON only when the type has no charset.
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)
