"""A Slack workspace with one app installed from a manifest."""

import itertools
import re
import time
from datetime import UTC, datetime, timedelta
from functools import partial

from aiohttp import web

from tests.standins.base import StandIn
from tests.standins.model import Answer, Channel, Control, Person, RefusedError, Said, Screen
from tests.standins.slack import blocks
from tests.standins.slack.api import Api
from tests.standins.slack.sockets import Sockets

_EPOCH = datetime.fromtimestamp(0, UTC)
_EMOJI_NAMES = {"✅": "white_check_mark", "👀": "eyes", "👍": "+1::skin-tone-3"}
_FILLED = {
    "users_select": "selected_user",
    "conversations_select": "selected_conversation",
    "plain_text_input": "value",
}


class SlackStandIn(StandIn):
    """Grants only the scopes, events, commands and shortcuts that the manifest asks for."""

    name = "slack"
    history_call = "conversations.history"
    WORKSPACE_URL = "https://example.slack.com/"

    def __init__(self, manifest: dict, space: str = "T0001", **options):
        super().__init__(**options)
        self.space = space
        self.bot_token, self.app_token = f"xoxb-stand-in-{space}", f"xapp-stand-in-{space}"
        self.manifest = manifest
        self.scopes = set(manifest["oauth_config"]["scopes"]["bot"])
        self.subscriptions = set(manifest["settings"]["event_subscriptions"]["bot_events"])
        self.installed = True
        # Slack turns events off when over 95% of an hour's deliveries fail. Commands still come.
        self.events_are_on = True
        self.groups: dict[str, list[Person]] = {}
        self.page_size = 200
        self.answers: dict[str, Answer] = {}
        # Each person's last use of their Home tab. Its last screen is what the tab shows.
        self.homes: dict[Person, Answer] = {}
        self.sockets = Sockets(lambda: self.acknowledge_within)
        self._api = Api(self)
        self._numbers = itertools.count(1)
        self.bot = self.person("Unbraid", bot=True)

    @property
    def environment(self) -> dict[str, str]:
        tokens = {"SLACK_BOT_TOKEN": self.bot_token, "SLACK_APP_TOKEN": self.app_token}
        return {**tokens, "UNBRAID_SLACK_API_URL": f"{self.url}/api/", **self._rate_scale()}

    @property
    def connected(self) -> bool:
        return bool(self.sockets.outlets)

    def link(self, said: Said) -> str:
        query = f"?thread_ts={said.thread.id}&cid={said.channel.id}" if said.thread else ""
        return f"{self.WORKSPACE_URL}archives/{said.channel.id}/p{said.id.replace('.', '')}{query}"

    def show(self, message: dict) -> Screen:
        screen = (
            blocks.show_home(message) if message.get("type") == "home" else blocks.show(message)
        )
        self.shown.append(screen)
        screen.text = re.sub(
            r"#(C\d+)",
            lambda m: f"#{self.channels[m[1]].name}" if m[1] in self.channels else m[0],
            screen.text,
        )
        return screen

    def drop_sockets(self) -> None:
        self.sockets.drop()

    def uninstall(self) -> None:
        self.installed = False
        self.event("tokens_revoked", tokens={"bot": [self.bot.id]})
        self.event("app_uninstalled")

    def group(self, name: str, *people: Person) -> str:
        self.groups[id_ := self._new_id("S")] = list(people)
        self.group_names[id_] = name
        return id_

    def invite(self, channel: Channel, inviter: Person) -> None:
        """Type /invite @Unbraid."""
        channel.members.add(self.bot.id)
        who = {"user": self.bot.id, "inviter": inviter.id, "team": self.space}
        self.event("member_joined_channel", channel=channel.id, channel_type="C", **who)

    def change_id(self, channel: Channel) -> None:
        """Give a channel a new id, as when a private one is shared. Its messages stay."""
        old_id, channel.id = channel.id, self._new_id("C")
        self.channels[channel.id] = self.channels.pop(old_id)
        self.event("channel_id_changed", old_channel_id=old_id, new_channel_id=channel.id)

    def event(self, kind: str, subscription: str | None = None, **fields) -> None:
        if not self.events_are_on or (subscription or kind) not in self.subscriptions:
            return
        if self.limits.wait("events", 30_000, 3600.0):
            return
        authorization = {
            "enterprise_id": None,
            "team_id": self.space,
            "user_id": self.bot.id,
            "is_bot": True,
        }
        payload = {
            "type": "event_callback",
            "team_id": self.space,
            "api_app_id": "A1",
            "event_id": self._new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [authorization],
            "event": {"type": kind, "event_ts": _ts(datetime.now(UTC)), **fields},
        }
        self._emit(partial(self.sockets.send_event, payload))

    def send_command(self, channel: Channel, person: Person, text: str) -> Answer:
        [command] = [
            c for c in self.manifest["features"]["slash_commands"] if c["command"] == "/untangle"
        ]
        if not (channel.private or person.guest):  # Nobody types in a channel without joining it.
            channel.members.add(person.id)
        text = self._with_mentions(_escape(text))
        for id_, name in self.group_names.items():
            text = text.replace(f"@{name}", f"<!subteam^{id_}|@{name}>")
        if command.get("should_escape"):
            ids = {channel.name: channel.id for channel in self.channels.values()}
            text = re.sub(
                r"#([\w-]+)", lambda m: f"<#{ids[m[1]]}|{m[1]}>" if m[1] in ids else m[0], text
            )
        where = {"team_id": self.space, "team_domain": "example", "channel_id": channel.id}
        payload = {
            **where,
            "channel_name": channel.name,
            "user_id": person.id,
            "command": "/untangle",
            "text": text,
        }
        return self._interact("slash_commands", Answer(channel, person), payload)

    def send_click(self, on: Answer | Said, control: Control, person: Person) -> Answer:
        action = {"action_id": control.action, "block_id": "b", "action_ts": _ts(datetime.now(UTC))}
        if control.takes:
            action |= {"type": control.takes, _FILLED[control.takes]: control.value}
        elif control.menu is None:
            action |= {
                "type": "button",
                "value": control.value,
                "text": {"type": "plain_text", "text": control.label},
            }
        else:
            option = {"text": {"type": "plain_text", "text": control.label}, "value": control.value}
            action |= {"type": "static_select", "selected_option": option}
        if on.channel is None:
            return self._click_at_home(action, person)
        public = isinstance(on, Said)
        container = {"type": "message", "channel_id": on.channel.id, "is_ephemeral": not public}
        container["message_ts"] = on.id if public else _ts(datetime.now(UTC))
        thread = (on.thread and on.thread.id) if public else on.thread
        if thread:
            container["thread_ts"] = thread
        payload = {"type": "block_actions", "container": container, "actions": [action]}
        if public:
            payload["message"] = self._payload(on)
        answer = Answer(on.channel, person, on, thread=thread)
        return self._interact("interactive", answer, payload | self._who(person, on.channel))

    async def open_home(self, person: Person) -> Answer:
        """Open the app's Home tab, and wait for what is published."""
        self.homes[person] = answer = Answer(None, person)
        self.event("app_home_opened", user=person.id, channel="D1", tab="home")
        return await self.answered(answer)

    def _click_at_home(self, action: dict, person: Person) -> Answer:
        """It has no channel and no response URL."""
        view = {"id": "V0", **self.homes[person].screen.payload}
        container = {"type": "view", "view_id": view["id"]}
        payload = {
            "type": "block_actions",
            "container": container,
            "view": view,
            "actions": [action],
        }
        self.homes[person] = answer = Answer(None, person)
        return self._interact("interactive", answer, payload | self._who(person))

    def _send_shortcut(self, said: Said, person: Person, name: str) -> Answer:
        [shortcut] = [
            s
            for s in self.manifest["features"]["shortcuts"]
            if (s["name"], s["type"]) == (name, "message")
        ]
        payload = {
            "type": "message_action",
            "callback_id": shortcut["callback_id"],
            "message_ts": said.id,
        }
        payload |= {"message": self._payload(said), **self._who(person, said.channel)}
        answer = Answer(said.channel, person, thread=said.thread and said.thread.id)
        return self._interact("interactive", answer, payload)

    def _send_form(self, opened: Answer, typed: str) -> Answer:
        """A submitted form has no channel or response URL: it is answered through the button's."""
        values = {
            block["block_id"]: {
                block["element"]["action_id"]: {"type": "plain_text_input", "value": typed}
            }
            for block in opened.form["blocks"]
        }
        payload = {"type": "view_submission", "view": {**opened.form, "state": {"values": values}}}
        opened.acknowledged = False
        self._expect_acknowledgement(opened)
        self.sockets.send(
            "interactive", payload | self._who(opened.person), partial(self._acknowledged, opened)
        )
        return opened

    def _who(self, person: Person, channel: Channel | None = None) -> dict:
        who = {
            "team": {"id": self.space, "domain": "example"},
            "user": {"id": person.id, "team_id": self.space},
        }
        return who | ({"channel": {"id": channel.id, "name": channel.name}} if channel else {})

    def _interact(self, kind: str, answer: Answer, payload: dict) -> Answer:
        self.answers[key := self._new_id("R")] = answer
        payload |= {"api_app_id": "A1", "trigger_id": key}
        if answer.channel:
            payload["response_url"] = f"{self.url}/respond/{key}"
        self._expect_acknowledgement(answer)
        self.sockets.send(kind, payload, partial(self._acknowledged, answer))
        return answer

    def _acknowledged(self, answer: Answer, payload: dict) -> None:
        answer.acknowledged = True
        if payload.get("text") or payload.get("blocks"):
            try:
                self._api.show_response(answer, payload)
            except RefusedError as refusal:
                self.refusals.append(f"acknowledgement: {refusal}")

    def _routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api.serve),
            web.post("/respond/{key}", self._api.respond),
            web.get("/link", self.sockets.serve),
        ]

    def _new_id(self, kind: str) -> str:
        return f"{kind}{next(self._numbers):08d}"

    def _message_id(self, channel: Channel, at: datetime) -> tuple[str, datetime]:
        while _ts(at) in channel.messages:
            at += timedelta(microseconds=1)
        return _ts(at), at

    def _markup(self, typed: str) -> str:
        text = re.sub(r"https?://[^\s|<>`]+", r"<\g<0>>", _escape(typed))
        return self._with_mentions(re.sub(r"(?<![\w/])@(here|channel|everyone)\b", r"<!\1>", text))

    def _payload(self, said: Said) -> dict:
        payload = {"type": "message", "ts": said.id, **_thread_fields(said)}
        if said.deleted:
            tombstone = {
                "subtype": "tombstone",
                "user": "USLACKBOT",
                "text": "This message was deleted.",
            }
            return {**payload, **tombstone, "hidden": True}
        payload |= {"user": said.author.id, "text": said.text, "team": self.space}
        if said.author.bot:
            payload |= {"bot_id": f"B{said.author.id}", "bot_profile": {"name": said.author.name}}
        if said.notice:
            payload["subtype"] = "channel_join"
        if said.file:
            payload |= {"subtype": "file_share", "files": [{"id": "F1", "name": said.file}]}
        if said.edited:
            payload["edited"] = {
                "user": said.author.id,
                "ts": f"{int(said.edited.timestamp())}.000000",
            }
        if said.forward:
            payload["attachments"] = [
                {"is_share": True, "is_msg_unfurl": True, "text": _escape(said.forward)}
            ]
        if said.previewed:
            payload.setdefault("attachments", []).append(
                {"from_url": "https://a.example", "text": "A preview"}
            )
        if reactions := {emoji: people for emoji, people in said.reactions.items() if people}:
            payload["reactions"] = [
                {"name": _EMOJI_NAMES[emoji], "count": len(people), "users": [p.id for p in people]}
                for emoji, people in reactions.items()
            ]
        if said.screen:
            payload |= {
                key: said.screen.payload[key]
                for key in ("blocks", "metadata")
                if key in said.screen.payload
            }
        return said.with_extra(payload)

    def _message_event(self, channel: Channel, **fields) -> None:
        kind = "groups" if channel.private else "channels"
        is_heard = self.installed and channel.space and self.bot.id in channel.members
        if is_heard and f"{kind}:history" in self.scopes:
            fields.pop("type", None)
            self.event(
                "message", f"message.{kind}", channel=channel.id, channel_type=kind[:-1], **fields
            )

    def _posted(self, said: Said) -> None:
        self._message_event(said.channel, **self._payload(said), event_ts=said.id)
        if said.thread:
            self._changed(said.thread, self._payload(said.thread))

    def _changed(self, said: Said, before: dict) -> None:
        now = _ts(datetime.now(UTC))
        change = {
            "message": self._payload(said),
            "previous_message": before,
            "ts": now,
            "event_ts": now,
        }
        self._message_event(said.channel, subtype="message_changed", hidden=True, **change)

    def _deleted(self, said: Said, before: dict) -> None:
        if said.replies:
            self._changed(said, before)
            return
        gone = {"deleted_ts": said.id, "previous_message": before, "ts": _ts(datetime.now(UTC))}
        self._message_event(said.channel, subtype="message_deleted", hidden=True, **gone)

    def _reacted(self, said: Said, person: Person, emoji: str, *, is_added: bool) -> None:
        if "reactions:read" in self.scopes and self.bot.id in said.channel.members:
            item = {"type": "message", "channel": said.channel.id, "ts": said.id}
            kind = "reaction_added" if is_added else "reaction_removed"
            self.event(kind, user=person.id, reaction=_EMOJI_NAMES[emoji], item=item)

    def _channel_created(self, channel: Channel) -> None:
        if self.bot.id in channel.members and self.connected:
            self._membership_changed(channel, self.bot)

    def _membership_changed(self, channel: Channel, person: Person) -> None:
        joined = person.id in channel.members
        if person is self.bot and not joined:
            self.event(
                "group_left" if channel.private else "channel_left",
                channel=channel.id,
                actor_id="U0",
            )
        elif self.bot.id in channel.members:
            kind = "member_joined_channel" if joined else "member_left_channel"
            self.event(kind, user=person.id, channel=channel.id, channel_type="C", team=self.space)

    def _channel_deleted(self, channel: Channel) -> None:
        self.event("group_deleted" if channel.private else "channel_deleted", channel=channel.id)


def _thread_fields(said: Said) -> dict:
    if said.thread:
        return {"thread_ts": said.thread.id, "parent_user_id": said.thread.author.id}
    if said.replies:
        return {
            "thread_ts": said.id,
            "reply_count": len(said.replies),
            "latest_reply": said.replies[-1].id,
        }
    return {}


def _ts(at: datetime) -> str:
    seconds, microseconds = divmod((at - _EPOCH) // timedelta(microseconds=1), 1_000_000)
    return f"{seconds}.{microseconds:06d}"


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
