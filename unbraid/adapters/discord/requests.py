"""Commands, clicks and dialogs: registering them, and handing each to the service."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any, cast

import discord

from unbraid.adapters.discord import application, render
from unbraid.adapters.discord.api import translated_errors
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import PlatformError, RefusedError, Request, Service
from unbraid.bot.contract.view import View, notice

log = logging.getLogger(__name__)

_ALREADY_ACKNOWLEDGED = 40060


class DiscordResponder:
    """The `Responder` of one interaction."""

    def __init__(self, interaction: discord.Interaction) -> None:
        self._interaction = interaction

    async def show(self, view: View) -> None:
        embeds, components = render.message(view)
        with translated_errors():
            await self._interaction.edit_original_response(embeds=embeds, view=components)

    show_progress = show


async def register_commands(client: discord.Client) -> None:
    """Replace the application's commands, trying until Discord takes or refuses them."""
    commands = cast("Any", application.commands())
    while True:
        try:
            with translated_errors():
                await client.http.bulk_upsert_global_commands(client.application_id or 0, commands)
            return
        except RefusedError as error:
            log.error("Discord did not register /untangle: %s", error)
            return
        except PlatformError as error:
            log.warning("Discord did not register /untangle (%s); trying again in 10 s", error)
            await asyncio.sleep(10)


async def acknowledge(interaction: discord.Interaction, service: Service) -> bool:
    """Open a dialog or promise a private answer. Returns whether an answer is now owed."""
    action = _action(interaction)
    is_click = interaction.type is discord.InteractionType.component
    prompt = service.prompt_for(action) if is_click else None
    # Only a click in a private answer may replace its message.
    in_private = interaction.message is not None and interaction.message.flags.ephemeral
    with translated_errors():
        try:
            if prompt:
                await interaction.response.send_modal(render.form(prompt, action))
            else:
                await interaction.response.defer(ephemeral=True, thinking=not in_private)
        except discord.HTTPException as error:
            if error.code != _ALREADY_ACKNOWLEDGED:
                raise
            log.error(
                "Another copy of Unbraid runs with this DISCORD_TOKEN, and took a request first. "
                "Unless it uses the same REDIS_URL, each copy knows only some people's choices: "
                "stop all but the one whose data you want to keep"
            )
            return False
    return prompt is None


async def answer(
    interaction: discord.Interaction, channel: Channel | None, service: Service
) -> None:
    """Have the service answer. `channel` is None in a place that Unbraid does not read."""
    responder, asker = DiscordResponder(interaction), interaction.user
    if channel is None or not isinstance(asker, discord.Member):
        where = "Unbraid works in a server's text channels and their public threads."
        await responder.show(notice(where))
        return
    request = Request(
        channel, str(asker.id), responder, time=interaction.created_at, name=asker.display_name
    )
    data: Mapping[str, Any] = interaction.data or {}
    if interaction.type is not discord.InteractionType.application_command:
        await service.act(request, _action(interaction), _typed_text(data))
    elif "target_id" in data:
        await service.message_menu(request, application.chosen_menu(data), str(data["target_id"]))
    else:
        name, options = application.chosen_command(data)
        await service.command_with_options(request, name, options)


def _action(interaction: discord.Interaction) -> str:
    """The chosen option of a menu, or else the id of the button or dialog."""
    data: Mapping[str, Any] = interaction.data or {}
    chosen = data.get("values")
    return str(chosen[0] if chosen else data.get("custom_id", ""))


def _typed_text(data: Mapping[str, Any]) -> str:
    """The text of a submitted dialog, whose one field comes in a row or in a label."""
    for holder in data.get("components", ()):
        fields = holder.get("components") or [holder["component"]]
        return str(fields[0].get("value", ""))
    return ""
