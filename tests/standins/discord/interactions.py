"""Registered commands, and interactions with their three seconds and fifteen minutes."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from tests.standins.discord import messages, payloads
from tests.standins.model import Answer, RefusedError, Said

if TYPE_CHECKING:
    from tests.standins.discord.driver import DiscordStandIn

COMMAND, COMPONENT, FORM = 2, 3, 5
REPLY, DEFERRED_REPLY, DEFERRED_UPDATE, UPDATE, MODAL = 4, 5, 6, 7, 9


@dataclass
class Pending:
    kind: int
    answer: Answer
    private: bool = True
    public_post: Said | None = None


class Interactions:
    def __init__(self, discord: "DiscordStandIn"):
        self.discord = discord
        self.commands: list[dict] = []
        self._pending: dict[str, Pending] = {}

    def register(self, commands: list[dict], application: str) -> list[dict]:
        messages.need(
            sum(command.get("type") == 3 for command in commands) <= 15,
            "more than 15 message commands",
        )
        for command in commands:
            messages.check_command(command)
        defaults = {"application_id": application, "type": 1, "description": "", "version": "1"}
        self.commands = [
            {**defaults, **command, "id": self.discord._new_id("")} for command in commands
        ]
        return self.commands

    def command_data(self, name: str, kind: int) -> dict:
        [command] = [
            command
            for command in self.commands
            if (command["name"], command["type"]) == (name, kind)
        ]
        return command

    def options(self, command: dict, words: list[str]) -> list[dict]:
        """Fill in a command as the app would, which sends nothing that was not registered."""
        offered = command.get("options") or []
        if offered and offered[0]["type"] in (1, 2):
            chosen = next((option for option in offered if words[:1] == [option["name"]]), None)
            if chosen is None:
                raise LookupError(f"Discord offers no {words[:1]} under {command['name']}")
            return [
                {
                    "name": chosen["name"],
                    "type": chosen["type"],
                    "options": self.options(chosen, words[1:]),
                }
            ]
        ids = {f"#{channel.name}": channel.id for channel in self.discord.channels.values()}
        texts, channels = (
            [word for word in words if word not in ids],
            [ids[word] for word in words if word in ids],
        )
        filled, last_text = (
            [],
            next((option for option in offered[::-1] if option["type"] != 7), None),
        )
        for option in offered:
            pool = channels if option["type"] == 7 else texts
            choices = [choice["value"] for choice in option.get("choices") or []]
            if choices and not option.get("required") and pool[:1] not in [[c] for c in choices]:
                continue
            value = " ".join(pool) if option is last_text else pool.pop(0) if pool else ""
            if len(value) > option.get("max_length", 6000):
                raise LookupError(f"Discord takes less for {option['name']}")
            if (not value and option.get("required")) or (
                value and choices and value not in choices
            ):
                raise LookupError(f"Discord would not send {value!r} for {option['name']}")
            if value:
                filled.append({"name": option["name"], "type": option["type"], "value": value})
        return filled

    def send(self, kind: int, answer: Answer, data: dict, thread: Said | None = None) -> Answer:
        discord, channel, person = self.discord, answer.channel, answer.person
        guild, answer.thread = discord.guilds[channel.space], thread
        id_, _ = discord._message_id(channel, datetime.now(UTC))
        self._pending[token := f"token{id_}"] = Pending(kind, answer)
        place = (
            payloads.thread(discord.threads[thread.id])
            if thread
            else payloads.channel(guild, channel)
        )
        payload = {
            "id": id_,
            "application_id": discord.bot.id,
            "type": kind,
            "data": data,
            "guild_id": guild.id,
            "channel_id": place["id"],
            "channel": place,
            "member": payloads.member(guild, person)
            | {"permissions": str(discord.permissions(channel, person))},
            "token": token,
            "version": 1,
            "app_permissions": str(discord.permissions(channel, discord.bot)),
            "locale": "en-US",
            "entitlements": [],
            "authorizing_integration_owners": {"0": guild.id},
            "context": 0,
            "attachment_size_limit": 10_485_760,
        }
        if isinstance(answer.source, Said):
            payload["message"] = discord._payload(answer.source)
        elif answer.source:
            payload["message"] = self._private_message(answer.source)
        discord._expect_acknowledgement(answer)
        discord.gateway.dispatch(guild.id, "INTERACTION_CREATE", payload)
        return answer

    def callback(self, body: dict, interaction: str, token: str) -> dict:
        pending = self._pending.get(token)
        if (
            pending is None
            or time.monotonic() - pending.answer.asked_at > self.discord.acknowledge_within
        ):
            raise RefusedError(10062, "Unknown interaction", status=404)
        answer, kind, data = pending.answer, body["type"], body.get("data") or {}
        if answer.acknowledged:
            raise RefusedError(40060, "Interaction has already been acknowledged")
        if kind == MODAL:
            messages.need(pending.kind != FORM, "a modal cannot answer a modal")
            messages.form_inputs(data)
            answer.form = data
        elif kind in (DEFERRED_UPDATE, UPDATE):
            messages.need(answer.source is not None, "there is no message to update")
            pending.public_post = answer.source if isinstance(answer.source, Said) else None
        else:
            messages.need(kind in (REPLY, DEFERRED_REPLY), "type")
            pending.private = bool(data.get("flags", 0) & messages.EPHEMERAL)
        if kind in (REPLY, UPDATE):
            self._show(pending, data)
        answer.acknowledged = True
        return {"interaction": {"id": interaction, "type": pending.kind}}

    def edit_original(self, body: dict, application: str, token: str) -> dict:
        pending = self._pending.get(token)
        if pending is None or not pending.answer.acknowledged or pending.answer.form:
            raise RefusedError(10015, "Unknown Webhook", status=404)
        if time.monotonic() - pending.answer.asked_at > 15 * 60:
            raise RefusedError(50027, "Invalid Webhook Token", status=401)
        return self._show(pending, body)

    def follow_up(self, body: dict, application: str, token: str) -> dict:
        """Before the first answer, a follow-up would take that answer's place."""
        pending = self._pending.get(token)
        if pending is None or not pending.answer.screens:
            raise RefusedError(10015, "Unknown Webhook", status=404)
        messages.need(bool(body.get("flags", 0) & messages.EPHEMERAL), "a public follow-up")
        answer = pending.answer
        self.discord._show_aside(
            answer.channel, answer.person, self.discord.show(body), answer.thread
        )
        return self._private_message(answer)

    def _show(self, pending: Pending, body: dict) -> dict:
        discord, answer = self.discord, pending.answer
        screen = discord.show(body)
        if pending.public_post:
            pending.public_post.screen = screen
        elif pending.private:
            answer.screens.append(screen)
            answer.standing = [screen]
            return self._private_message(answer)
        else:
            pending.public_post = discord._add(
                answer.channel, discord.bot, body.get("content") or "", screen=screen
            )
        return discord._payload(pending.public_post)

    def _private_message(self, answer: Answer) -> dict:
        shown = {key: answer.screen.payload.get(key) or [] for key in ("embeds", "components")}
        blank = payloads.blank_message(
            self.discord._new_id(""), answer.channel.id, self.discord.bot
        )
        return {**blank, **shown, "type": 20, "flags": messages.EPHEMERAL}
