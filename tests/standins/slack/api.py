"""The Web API methods and the response URLs."""

import json
import math
import time
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

from aiohttp import web

from tests.standins.base import until
from tests.standins.model import Answer, Channel, Person, RefusedError, Said
from tests.standins.slack import blocks

if TYPE_CHECKING:
    from tests.standins.slack.driver import SlackStandIn

CALLS_A_MINUTE = {
    "apps.connections.open": 20,  # Tier 1, which tolerates a burst.
    "auth.test": 600,
    "chat.delete": 50,
    "chat.postEphemeral": 100,
    "chat.postMessage": 300,
    "chat.update": 50,
    "conversations.history": 50,
    "conversations.info": 50,
    "conversations.members": 100,
    "conversations.open": 50,
    "conversations.replies": 50,
    "usergroups.list": 20,
    "usergroups.users.list": 20,
    "users.conversations": 50,
    "users.info": 100,
    "users.list": 20,
    "views.open": 100,
    "views.publish": 100,
}


class Api:
    def __init__(self, slack: "SlackStandIn"):
        self.slack = slack

    async def serve(self, request: web.Request) -> web.Response:
        slack, method = self.slack, request.match_info["method"]
        slack.calls[method] += 1
        arguments = await _arguments(request)
        await until(lambda: method not in slack.stalled)
        if slack.faults.strikes("server_error"):
            return web.Response(
                status=500, text="<html>Server Error</html>", content_type="text/html"
            )
        try:
            if method not in CALLS_A_MINUTE:
                raise RefusedError("unknown_method")
            self._authorise(
                method, request.headers.get("Authorization", "").removeprefix("Bearer "), arguments
            )
            if wait := self._wait(method, arguments):
                headers = {"Retry-After": str(math.ceil(wait))}
                return web.json_response(
                    {"ok": False, "error": "ratelimited"}, status=429, headers=headers
                )
            body = {"ok": True, **getattr(self, method.replace(".", "_").lower())(arguments)}
        except RefusedError as refusal:
            slack.refusals.append(f"{method}: {refusal}")
            body = {"ok": False, "error": refusal.code}
            if refusal.code == "missing_scope":
                body |= {"needed": refusal.detail, "provided": ",".join(slack.scopes)}
        if method == "chat.postMessage" and body["ok"] and slack.faults.strikes("drop_after_post"):
            request.transport.abort()
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(sorted(slack.scopes))})

    async def respond(self, request: web.Request) -> web.Response:
        """A response URL: five uses in half an hour."""
        slack, message = self.slack, await request.json()
        answer = slack.answers.get(request.match_info["key"])
        if slack.faults.strikes("server_error"):
            return web.Response(status=500, text="rollup_error")
        try:
            if answer is None or time.monotonic() - answer.asked_at > 30 * 60:
                raise RefusedError("expired_url", status=404)
            answer.uses += 1
            if answer.uses > 5:
                raise RefusedError("used_url", status=404)
            self.show_response(answer, message)
        except RefusedError as refusal:
            slack.refusals.append(f"response_url: {refusal}")
            return web.Response(status=refusal.status, text=str(refusal.code))
        return web.Response(text="ok")

    def show_response(self, answer: Answer, message: dict) -> None:
        if "thread_ts" in message and message.get("response_type") != "in_channel":
            raise RefusedError("thread_ts is only for in_channel")
        screen = self.slack.show(message)
        # Unless it says otherwise, a response replaces the post that holds the button, for all.
        if isinstance(answer.source, Said) and message.get("replace_original") is not False:
            answer.source.screen = screen
        elif message.get("response_type") == "in_channel":
            self.slack._add(answer.channel, self.slack.bot, message.get("text", ""), screen=screen)
        else:
            answer.screens.append(screen)
            # Only a private message that was clicked is replaced, and it stays where it is.
            if isinstance(answer.source, Answer) and message.get("replace_original") is not False:
                answer.standing, answer.thread = [screen], answer.source.thread
            else:
                answer.standing.append(screen)
                answer.thread = None

    def _authorise(self, method: str, token: str, arguments: dict) -> None:
        slack, token = self.slack, token or arguments.get("token")
        if not token:
            raise RefusedError("not_authed")
        if token not in (slack.bot_token, slack.app_token):
            raise RefusedError("invalid_auth")
        if not slack.installed and token == slack.bot_token:
            raise RefusedError("account_inactive")
        if (token == slack.app_token) != (method == "apps.connections.open"):
            raise RefusedError("not_allowed_token_type")

    def _wait(self, method: str, arguments: dict) -> float:
        limits = self.slack.limits
        if self.slack.faults.strikes("too_many_requests"):
            return 1.0
        in_channel = method == "chat.postMessage" and limits.wait(arguments.get("channel"), 3, 3.0)
        return in_channel or limits.wait(method, CALLS_A_MINUTE[method], 60.0)

    def _need(self, scope: str) -> None:
        if scope not in self.slack.scopes:
            raise RefusedError("missing_scope", scope)

    def _channel(self, arguments: dict, access: str) -> Channel:
        if inbox := self.slack._inbox(arguments.get("channel")):
            self._need("chat:write" if access == "write" else f"im:{access}")
            return inbox
        channel = self.slack.channels.get(arguments.get("channel"))
        inside = channel is not None and self.slack.bot.id in channel.members
        if channel is None or (channel.private and not inside):
            raise RefusedError("channel_not_found")
        self._need(
            "chat:write"
            if access == "write"
            else f"{'groups' if channel.private else 'channels'}:{access}"
        )
        if access != "read" and not inside:
            raise RefusedError("not_in_channel")
        return channel

    def _page(self, key: str, items: list, arguments: dict, identify, render) -> dict:
        """One page, often shorter than was asked for. A cursor names the first item of the next."""
        limit = int(arguments.get("limit") or 100)
        if limit > 1000 or (key == "messages" and limit > 999):
            raise RefusedError("invalid_limit")
        if cursor := arguments.get("cursor"):
            if not cursor.startswith("next:"):
                raise RefusedError("invalid_cursor")
            newest_first = len(items) > 1 and identify(items[0]) > identify(items[-1])
            items = [
                i
                for i in items
                if identify(i) == cursor[5:] or (identify(i) < cursor[5:]) == newest_first
            ]
        size = min(limit, self.slack.page_size)
        more = f"next:{identify(items[size])}" if len(items) > size else ""
        page = [render(item) for item in items[:size]]
        return {key: page, "has_more": bool(more), "response_metadata": {"next_cursor": more}}

    def _messages(self, messages: list[Said], arguments: dict) -> dict:
        def render(said: Said) -> dict:
            payload = self.slack._payload(said)
            if "metadata" in payload and not _true(arguments.get("include_all_metadata")):
                payload["metadata"] = {"event_type": payload["metadata"]["event_type"]}
            return payload

        return self._page("messages", messages, arguments, lambda said: said.id, render)

    def _own_post(self, arguments: dict, verb: str) -> Said:
        said = self._channel(arguments, "write").messages.get(arguments.get("ts"))
        if said is None or said.deleted:
            raise RefusedError("message_not_found")
        if said.author is not self.slack.bot:
            raise RefusedError(f"cant_{verb}_message")
        return said

    def apps_connections_open(self, arguments: dict) -> dict:
        return {
            "url": self.slack.url.replace("http", "ws")
            + f"/link?ticket={self.slack.sockets.ticket()}"
        }

    def auth_test(self, arguments: dict) -> dict:
        who = {"user": "unbraid", "user_id": self.slack.bot.id, "bot_id": f"B{self.slack.bot.id}"}
        return {
            "url": self.slack.WORKSPACE_URL,
            "team": "Example",
            "team_id": self.slack.space,
            **who,
        }

    def users_info(self, arguments: dict) -> dict:
        self._need("users:read")
        if (person := self.slack.people.get(arguments.get("user"))) is None:
            raise RefusedError("user_not_found")
        return {"user": self._user(person)}

    def usergroups_users_list(self, arguments: dict) -> dict:
        self._need("usergroups:read")
        if arguments.get("usergroup") not in self.slack.groups:
            raise RefusedError("no_such_subteam")
        return {"users": [person.id for person in self.slack.groups[arguments["usergroup"]]]}

    def usergroups_list(self, arguments: dict) -> dict:
        self._need("usergroups:read")
        groups = []
        for id_, people in self.slack.groups.items():
            name = self.slack.group_names.get(id_, id_)
            users = {"users": [person.id for person in people]}
            listed = users if _true(arguments.get("include_users")) else {}
            groups.append({"id": id_, "name": name, "handle": name, **listed})
        return {"usergroups": groups}

    def users_list(self, arguments: dict) -> dict:
        self._need("users:read")
        return self._page(
            "members",
            list(self.slack.people.values()),
            arguments,
            lambda person: person.id,
            self._user,
        )

    def _user(self, person: Person) -> dict:
        traits = {
            "is_admin": person.admin,
            "is_owner": False,
            "is_bot": person.bot,
            "is_restricted": person.guest,
        }
        profile = {"display_name": person.name, "real_name": f"{person.name} Example"}
        user = {
            "id": person.id,
            "team_id": self.slack.space,
            "name": person.id.lower(),
            "deleted": False,
        }
        return {**user, **traits, "is_ultra_restricted": False, "profile": profile, "tz": "Etc/UTC"}

    def users_conversations(self, arguments: dict) -> dict:
        kinds = arguments.get("types", "public_channel").split(",")
        for kind in kinds:
            self._need(
                {"public_channel": "channels:read", "private_channel": "groups:read"}.get(
                    kind, kind
                )
            )
        user, bot = arguments.get("user") or self.slack.bot.id, self.slack.bot.id
        channels = [
            channel
            for channel in self.slack.channels.values()
            if ("private_channel" if channel.private else "public_channel") in kinds
            and user in channel.members
            and (bot in channel.members or not channel.private)
        ]
        return self._page(
            "channels", channels, arguments, lambda channel: channel.id, _channel_payload
        )

    def conversations_info(self, arguments: dict) -> dict:
        channel = self._channel(arguments, "read")
        return {
            "channel": {
                **_channel_payload(channel),
                "is_member": self.slack.bot.id in channel.members,
            }
        }

    def conversations_members(self, arguments: dict) -> dict:
        return self._page(
            "members", sorted(self._channel(arguments, "read").members), arguments, str, str
        )

    def conversations_history(self, arguments: dict) -> dict:
        everything = self._channel(arguments, "history").messages.values()
        top = [
            said for said in everything if not said.thread and (said.replies or not said.deleted)
        ]
        return self._messages(_within(top, arguments)[::-1], arguments)

    def conversations_replies(self, arguments: dict) -> dict:
        parent = self._channel(arguments, "history").messages.get(arguments.get("ts"))
        if parent is None or (parent.deleted and not parent.replies):
            raise RefusedError("thread_not_found")
        return self._messages([parent, *_within(parent.replies, arguments)], arguments)

    def chat_postmessage(self, arguments: dict) -> dict:
        channel = self._channel(arguments, "write")
        has_tab = self.slack.manifest["features"].get("app_home", {}).get("messages_tab_enabled")
        if not channel.space and not has_tab:
            raise RefusedError("messages_tab_disabled")
        if not channel.space and self.slack.people[channel.creator].closed_inbox:
            raise RefusedError("user_disabled")
        screen = self.slack.show(arguments)
        # Slack posts to the channel itself when the parent is gone.
        parent = channel.messages.get(arguments.get("thread_ts"))
        thread = (
            (parent.thread or parent) if parent and (parent.replies or not parent.deleted) else None
        )
        said = self.slack._add(
            channel, self.slack.bot, arguments.get("text", ""), screen=screen, thread=thread
        )
        return {"channel": channel.id, "ts": said.id, "message": self.slack._payload(said)}

    def conversations_open(self, arguments: dict) -> dict:
        self._need("im:write")
        return {"channel": {"id": self.slack._open_inbox(self.slack.people[arguments["users"]]).id}}

    def chat_postephemeral(self, arguments: dict) -> dict:
        channel, person = self._channel(arguments, "write"), self.slack.people[arguments["user"]]
        if person.id not in channel.members:
            raise RefusedError("user_not_in_channel")
        thread = arguments.get("thread_ts")
        if thread and not (thread in channel.messages and channel.messages[thread].replies):
            raise RefusedError("shown_to_nobody", "as the thread does not exist")
        screen = self.slack.show(arguments)
        if answer := thread and self._awaited_in(thread, person):
            answer.screens.append(screen)
            answer.standing.append(screen)
        else:
            self.slack._show_aside(channel, person, screen, thread)
        return {"message_ts": "1.000000"}

    def _awaited_in(self, thread: str, person: Person) -> Answer | None:
        """What a person asked in a thread, and has not been answered."""
        for answer in reversed(self.slack.answers.values()):
            is_open = not answer.screens or self.slack.is_progress(answer.screen)
            if is_open and answer.person is person and answer.thread == thread:
                return answer
        return None

    def chat_update(self, arguments: dict) -> dict:
        said = self._own_post(arguments, "update")
        if len(arguments.get("text", "")) > 4000:
            raise RefusedError("msg_too_long")
        before = self.slack._payload(said)
        kept = {
            key: value
            for key, value in said.screen.payload.items()
            if key not in ("parse", "link_names")
        }
        said.screen, said.text = self.slack.show(kept | arguments), arguments.get("text", "")
        said.edited = datetime.now(UTC)
        self.slack._changed(said, before)
        return {"channel": said.channel.id, "ts": said.id, "text": said.text}

    def chat_delete(self, arguments: dict) -> dict:
        self.slack.delete(said := self._own_post(arguments, "delete"))
        return {"channel": said.channel.id, "ts": said.id}

    def views_publish(self, arguments: dict) -> dict:
        if not self.slack.manifest["features"].get("app_home", {}).get("home_tab_enabled"):
            raise RefusedError("not_enabled")
        person = self.slack.people[arguments["user_id"]]
        answer = self.slack.homes.setdefault(person, Answer(None, person))
        answer.screens.append(self.slack.show(arguments["view"]))
        return {"view": {"id": "V0", **arguments["view"]}}

    def views_open(self, arguments: dict) -> dict:
        answer = self.slack.answers.get(arguments.get("trigger_id"))
        if answer is None or time.monotonic() - answer.asked_at > self.slack.acknowledge_within:
            raise RefusedError("expired_trigger_id")
        if answer.form:
            raise RefusedError("exchanged_trigger_id")
        blocks.check_form(arguments["view"])
        answer.form = {"id": "V1", **arguments["view"]}
        return {"view": answer.form}


async def _arguments(request: web.Request) -> dict:
    body = (
        await request.json()
        if request.content_type == "application/json" and request.body_exists
        else None
    )
    arguments = {**request.query, **(body if body is not None else await request.post())}
    for key in ("blocks", "metadata", "view"):
        if isinstance(arguments.get(key), str):
            arguments[key] = json.loads(arguments[key])
    return arguments


def _true(value) -> bool:
    return value in (True, "1", "true")


def _within(messages: list[Said], arguments: dict) -> list[Said]:
    """The messages between `oldest` and `latest`, oldest first."""
    try:
        oldest, latest = (
            Decimal(arguments.get("oldest") or 0),
            Decimal(arguments.get("latest") or "Infinity"),
        )
    except InvalidOperation:
        raise RefusedError("invalid_ts_oldest") from None
    ends = (oldest, latest) if _true(arguments.get("inclusive")) else ()
    found = [said for said in messages if oldest < (ts := Decimal(said.id)) < latest or ts in ends]
    return sorted(found, key=lambda said: said.id)


def _channel_payload(channel: Channel) -> dict:
    kind = {
        "is_channel": True,
        "is_im": False,
        "is_mpim": False,
        "is_private": channel.private,
        "is_archived": False,
    }
    sharing = {"is_shared": channel.shared, "is_ext_shared": channel.shared, "is_org_shared": False}
    about = {"id": channel.id, "name": channel.name, "creator": channel.creator}
    return {**about, **kind, **sharing, **channel.extra}
