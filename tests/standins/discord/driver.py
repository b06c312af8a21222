"""Discord servers with one bot, invited with a set of permissions."""

import itertools
from datetime import UTC, datetime, timedelta
from functools import partial

from aiohttp import web

from tests.standins.base import StandIn
from tests.standins.discord import gateway, guilds, messages, payloads
from tests.standins.discord.api import Api
from tests.standins.discord.guilds import Guild, Thread
from tests.standins.discord.interactions import COMMAND, COMPONENT, FORM, Interactions
from tests.standins.model import Answer, Channel, Control, Person, Said, Screen

_EPOCH = datetime(2015, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class DiscordStandIn(StandIn):
    """The bot holds the invite's permissions; @everyone may only view, read history and send.

    A private channel is one that @everyone may not view, with an overwrite for each member.
    """

    name = "discord"
    history_call = "GET /channels/{channel}/messages"
    token = "stand-in.discord.token"

    def __init__(self, permissions: int, **options):
        super().__init__(**options)
        self.content_intent = True
        self.is_public = False
        self.nonce_seconds = 120
        self.rename_seconds = 600.0  # A thread can be renamed twice in this time.
        self.guilds: dict[str, Guild] = {}
        self.threads: dict[str, Thread] = {}
        self.gateway = gateway.Gateway(self)
        self.interactions = Interactions(self)
        self.api = Api(self)
        self._invited_with = permissions
        self._numbers = itertools.count(1)
        self.bot = self.person("Unbraid", bot=True)
        self.space = self.server("Example").id

    @property
    def gateway_url(self) -> str:
        return f"{self.url.replace('http', 'ws')}/gateway"

    @property
    def environment(self) -> dict[str, str]:
        urls = {
            "UNBRAID_DISCORD_API_URL": f"{self.url}/api/v10",
            "UNBRAID_DISCORD_GATEWAY_URL": self.gateway_url,
        }
        return {"DISCORD_TOKEN": self.token, **urls, **self._rate_scale()}

    @property
    def connected(self) -> bool:
        live = [session for session in self.gateway.sessions.values() if session.outlet]
        held = all(any(session.holds(guild) for session in live) for guild in self.guilds)
        return held and bool(self.interactions.commands)

    def link(self, said: Said) -> str:
        return (
            f"https://discord.com/channels/{said.channel.space}/{payloads.place_of(said)}/{said.id}"
        )

    def drop_sockets(self) -> None:
        self.gateway.drop()

    def uninstall(self) -> None:
        self._event(self.space, "GUILD_DELETE", {"id": self.space})
        self.guilds[self.space].installed = False

    # Discord's own

    def server(self, name: str) -> Guild:
        """Add the bot to another server. One after another, they fall to the shards in turn."""
        id_, managers, bot_role = (
            str((10**11 + len(self.guilds)) << 22),
            self._new_id(""),
            self._new_id(""),
        )
        everyone = guilds.VIEW | guilds.SEND | guilds.HISTORY | guilds.SEND_IN_THREADS
        roles = {id_: everyone, managers: guilds.MANAGE_CHANNELS, bot_role: self._invited_with}
        guild = self.guilds[id_] = Guild(id_, name, roles, managers, bot_role)
        guild.granted[self.bot.id].add(bot_role)
        self.gateway.dispatch(id_, "GUILD_CREATE", self.guild_payload(guild), gateway.GUILDS)
        return guild

    def group(self, name: str, *people: Person) -> str:
        id_ = self.role(*people, name=name)
        self.group_names[id_] = name
        return id_

    def role(self, *people: Person, permissions: int = 0, name: str = "role") -> str:
        """Make a role in the first server and give it to some people."""
        guild, id_ = self.guilds[self.space], self._new_id("")
        guild.roles[id_], guild.role_names[id_] = permissions, name
        for person in people:
            guild.granted[person.id].add(id_)
        self._event(
            guild.id,
            "GUILD_ROLE_CREATE",
            {"guild_id": guild.id, "role": payloads.role(guild, id_, self.bot)},
        )
        if self.bot in people:
            self._event(
                guild.id,
                "GUILD_MEMBER_UPDATE",
                {"guild_id": guild.id, **payloads.member(guild, self.bot)},
            )
        return id_

    def overwrite(
        self, channel: Channel, role_or_person: str, *, allow: int = 0, deny: int = 0
    ) -> None:
        guild = self.guilds[channel.space]
        guild.overwrites[channel.id][role_or_person] = (allow, deny)
        self._event(guild.id, "CHANNEL_UPDATE", payloads.channel(guild, channel))

    def permissions(self, channel: Channel, person: Person) -> int:
        guild = self.guilds[channel.space]
        return (
            guild.permissions(channel, person) if guild.installed or person is not self.bot else 0
        )

    def start_thread(
        self,
        starter: Said,
        name: str = "a thread",
        *,
        by: Person | None = None,
        private: bool = False,
    ) -> Thread:
        thread = self.threads[starter.id] = Thread(starter, name, by or starter.author, private)
        self._channel_event(
            starter.channel, "THREAD_CREATE", payloads.thread(thread) | {"newly_created": True}
        )
        self._changed(starter, {})
        return thread

    def open_post(self, forum: Channel, person: Person, title: str, text: str, **details) -> Said:
        """Start a forum's post. Discord announces the thread, and then its first message."""
        with self.held():
            first = self.say(forum, person, text, **details)
        thread = self.threads[first.id] = Thread(first, title, person)
        self._channel_event(
            forum, "THREAD_CREATE", payloads.thread(thread) | {"newly_created": True}
        )
        self._message_event("MESSAGE_CREATE", first)
        return first

    def change_post(self, first: Said, **fields) -> None:
        """Set the fields of a post's or another thread's `Thread`, such as `name` or `tags`."""
        thread = self.threads[first.id]
        vars(thread).update(fields)
        self._channel_event(first.channel, "THREAD_UPDATE", payloads.thread(thread))

    def clear_reactions(self, said: Said) -> None:
        said.reactions.clear()
        self._channel_event(said.channel, "MESSAGE_REACTION_REMOVE_ALL", _address_of(said))

    def archive(self, thread: Thread, at: datetime | None) -> None:
        thread.archived_at = at
        self._channel_event(thread.starter.channel, "THREAD_UPDATE", payloads.thread(thread))

    def lock(self, thread: Thread) -> None:
        """Without Manage Threads, nothing in it can be posted or edited, nor can it be reopened."""
        thread.locked = True
        self._channel_event(thread.starter.channel, "THREAD_UPDATE", payloads.thread(thread))

    def delete_thread(self, starter: Said) -> None:
        payload = payloads.thread(self.threads.pop(starter.id))
        starter.deleted |= starter.channel.forum
        while starter.replies:
            starter.replies.pop().deleted = True
        gone = {key: payload[key] for key in ("id", "guild_id", "parent_id", "type")}
        self._channel_event(starter.channel, "THREAD_DELETE", gone)

    def bulk_delete(self, *several: Said) -> None:
        channel = several[0].channel
        for said in several:
            said.deleted = True
        gone = {
            "ids": [said.id for said in several],
            "channel_id": channel.id,
            "guild_id": channel.space,
        }
        self._channel_event(channel, "MESSAGE_DELETE_BULK", gone)

    # Interactions

    def send_command(
        self, channel: Channel, person: Person, text: str, thread: Said | None = None
    ) -> Answer:
        command = self.interactions.command_data("untangle", 1)
        for id_, name in self.group_names.items():
            text = text.replace(f"@{name}", f"<@&{id_}>")
        text = self._with_mentions(text)
        options = self.interactions.options(command, text.split() or ["list"])
        data = {"id": command["id"], "name": "untangle", "type": 1, "options": options}
        return self.interactions.send(COMMAND, Answer(channel, person), data, thread)

    def send_click(self, on: Answer | Said, control: Control, person: Person) -> Answer:
        kind = (
            {"component_type": 2}
            if control.menu is None
            else {"component_type": 3, "values": [control.value]}
        )
        if control.takes:
            kind = {"component_type": 5, "values": [control.value]}
        thread = _thread_around(on) if isinstance(on, Said) else on.thread
        data = {"custom_id": control.action, **kind}
        return self.interactions.send(COMPONENT, Answer(on.channel, person, on), data, thread)

    def _send_shortcut(self, said: Said, person: Person, name: str) -> Answer:
        data = {
            "id": self.interactions.command_data(name, 3)["id"],
            "name": name,
            "type": 3,
            "target_id": said.id,
        }
        data["resolved"] = {"messages": {said.id: self._payload(said)}}
        return self.interactions.send(
            COMMAND, Answer(said.channel, person), data, _thread_around(said)
        )

    def _send_form(self, opened: Answer, typed: str) -> Answer:
        rows = []
        for holder, field in zip(
            opened.form["components"], messages.form_inputs(opened.form), strict=True
        ):
            filled = {"type": 4, "custom_id": field["custom_id"], "value": typed}
            rows.append(
                {"type": 1, "components": [filled]}
                if holder["type"] == 1
                else {"type": 18, "component": filled}
            )
        data = {"custom_id": opened.form["custom_id"], "components": rows}
        return self.interactions.send(
            FORM, Answer(opened.channel, opened.person, opened.source), data, opened.thread
        )

    # For the REST routes and the gateway

    def show(self, message: dict) -> Screen:
        self.shown.append(
            screen := messages.show(message, {c.id: c.name for c in self.channels.values()})
        )
        return screen

    def guild_payload(self, guild: Guild, *, live: bool = True) -> dict:
        roles = [payloads.role(guild, id_, self.bot) for id_ in guild.roles]
        payload = {
            "id": guild.id,
            "name": guild.name,
            "owner_id": "1",
            "roles": roles,
            "emojis": [],
            "features": [],
        }
        if not live:
            return payload
        active = [
            t
            for t in self.threads.values()
            if t.starter.channel.space == guild.id and not t.archived_at
        ]
        return payload | {
            "channels": [
                payloads.channel(guild, c) for c in self.channels.values() if c.space == guild.id
            ],
            "threads": [
                payloads.thread(t) for t in active if self.permissions(t.starter.channel, self.bot)
            ],
            "members": [payloads.member(guild, self.bot)],
            "member_count": len(self.people),
        }

    def _routes(self) -> list[web.RouteDef]:
        return [web.get("/gateway", self.gateway.serve), *self.api.routes()]

    def _new_id(self, kind: str) -> str:
        return str((2 * 10**11 << 22) + next(self._numbers))

    def _message_id(self, channel: Channel, at: datetime) -> tuple[str, datetime]:
        milliseconds = (at - _EPOCH) // _MILLISECOND
        return str(
            milliseconds << 22 | next(self._numbers) % (1 << 22)
        ), _EPOCH + milliseconds * _MILLISECOND

    def _markup(self, typed: str) -> str:
        return self._with_mentions(typed)

    def _payload(self, said: Said) -> dict:
        thread = (
            {"thread": payloads.thread(self.threads[said.id]), "flags": 32}
            if said.id in self.threads and not said.channel.forum
            else {}
        )
        return said.with_extra(payloads.message(said, self.people) | thread)

    def _event(self, guild: str, kind: str, data: dict) -> None:
        """Events about a server are spared the faults: discord.py assumes that they keep order."""
        if self.guilds[guild].installed:
            self.gateway.dispatch(guild, kind, data, gateway.GUILDS)

    def _channel_event(self, channel: Channel, kind: str, data: dict) -> None:
        if channel.space and self.permissions(channel, self.bot):
            intent = gateway.MESSAGES if kind.startswith("MESSAGE") else gateway.GUILDS
            intent = gateway.REACTIONS if "REACTION" in kind else intent
            self._emit(partial(self.gateway.dispatch, channel.space, kind, data, intent))

    def _message_event(self, kind: str, said: Said) -> None:
        if not said.channel.space:  # The bot has no intent for direct messages.
            return
        payload = payloads.live_message(
            self._payload(said), self.guilds[said.channel.space], self.people
        )
        self._channel_event(said.channel, kind, payload)

    def _posted(self, said: Said) -> None:
        if said.thread:
            thread = self.threads.get(said.thread.id) or self.start_thread(said.thread)
            if thread.archived_at:
                self.archive(thread, None)
        self._message_event("MESSAGE_CREATE", said)

    def _changed(self, said: Said, before: dict) -> None:
        if not said.deleted:
            self._message_event("MESSAGE_UPDATE", said)

    def _deleted(self, said: Said, before: dict) -> None:
        gone = {
            "id": said.id,
            "channel_id": payloads.place_of(said),
            "guild_id": said.channel.space,
        }
        self._channel_event(said.channel, "MESSAGE_DELETE", gone)

    def _reacted(self, said: Said, person: Person, emoji: str, *, is_added: bool) -> None:
        reaction = {"user_id": person.id, "emoji": {"id": None, "name": emoji}, "burst": False}
        event = {**_address_of(said), **reaction, "type": 0}
        if is_added:
            event["member"] = payloads.member(self.guilds[said.channel.space], person)
        kind = "MESSAGE_REACTION_ADD" if is_added else "MESSAGE_REACTION_REMOVE"
        self._channel_event(said.channel, kind, event)

    def _channel_created(self, channel: Channel) -> None:
        guild = self.guilds[channel.space]
        if channel.private:
            allowed = dict.fromkeys(channel.members, (guilds.VIEW, 0))
            guild.overwrites[channel.id] = {**allowed, guild.id: (0, guilds.VIEW)}
        elif self.bot.id not in channel.members:
            guild.overwrites[channel.id] = {self.bot.id: (0, guilds.VIEW)}
        self._event(guild.id, "CHANNEL_CREATE", payloads.channel(guild, channel))

    def _membership_changed(self, channel: Channel, person: Person) -> None:
        inside = person.id in channel.members
        self.overwrite(
            channel, person.id, allow=guilds.VIEW * inside, deny=guilds.VIEW * (not inside)
        )
        if person is self.bot and inside:
            active = [
                t
                for t in self.threads.values()
                if t.starter.channel is channel and not t.archived_at
            ]
            threads = {"threads": [payloads.thread(thread) for thread in active], "members": []}
            sync = {"guild_id": channel.space, "channel_ids": [channel.id], **threads}
            self._event(channel.space, "THREAD_LIST_SYNC", sync)

    def _channel_deleted(self, channel: Channel) -> None:
        self._event(
            channel.space, "CHANNEL_DELETE", payloads.channel(self.guilds[channel.space], channel)
        )


def _address_of(said: Said) -> dict:
    place = {"guild_id": said.channel.space, "channel_id": payloads.place_of(said)}
    return {"message_id": said.id, **place}


def _thread_around(said: Said) -> Said | None:
    return said.thread or (said if said.channel.forum else None)
