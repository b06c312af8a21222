"""Commands, clicks and dialogs: registering them, and handing each to the service."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import discord

from unbraid.adapters.discord import application, render, translate
from unbraid.adapters.discord.api import translated_errors
from unbraid.bot.contract.platform import PlatformError, RefusedError, Request, Service
from unbraid.bot.contract.view import RUN_MENTION, View, notice

log = logging.getLogger(__name__)

_ALREADY_ACKNOWLEDGED = 40060
_PICKERS = (discord.ComponentType.user_select.value, discord.ComponentType.channel_select.value)


class DiscordResponder:
    """The `Responder` of one interaction."""

    def __init__(self, interaction: discord.Interaction) -> None:
        self._interaction = interaction

    async def show(self, view: View) -> None:
        embeds, components = render.message(view)
        with translated_errors():
            await self._interaction.edit_original_response(embeds=embeds, view=components)

    show_progress = show

    async def show_aside(self, view: View) -> None:
        embeds, components = render.message(view)
        with translated_errors():
            await self._interaction.followup.send(embeds=embeds, view=components, ephemeral=True)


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


async def answer(interaction: discord.Interaction, place: object, service: Service) -> None:
    """Have the service answer a request that was made in a channel or a thread."""
    responder, asker = DiscordResponder(interaction), interaction.user
    channel = translate.channel_of(place)
    if channel is None or not isinstance(asker, discord.Member):
        where = "Unbraid works in a server's text channels, their public threads, and forums."
        await responder.show(notice(where))
        return
    post = translate.forum_post_of(place)
    request = Request(
        channel,
        str(asker.id),
        responder,
        time=interaction.created_at,
        name=asker.display_name,
        forum_post=str(post.id) if post else None,
    )
    data: Mapping[str, Any] = interaction.data or {}
    if _action(interaction) == RUN_MENTION:
        if command := await _mentioned_command(interaction, asker):
            await service.command(request, command)
        else:
            await responder.show(notice("That button is for whoever wrote the message above."))
    elif interaction.type is not discord.InteractionType.application_command:
        await service.act(request, _action(interaction), _typed_text(data))
    elif "target_id" in data:
        await service.message_menu(request, application.chosen_menu(data), str(data["target_id"]))
    else:
        name, options = application.chosen_command(data)
        await service.command_with_options(request, name, options)


async def _mentioned_command(interaction: discord.Interaction, asker: discord.Member) -> str | None:
    """The command in the asker's own message, to which the clicked post replies."""
    reference = interaction.message.reference if interaction.message else None
    if reference is None or reference.message_id is None:
        return None
    place = interaction.client.get_partial_messageable(reference.channel_id)
    with suppress(PlatformError), translated_errors():
        message = await place.fetch_message(reference.message_id)
        if message.author.id == asker.id:
            return translate.command_in(message, asker.guild.me)
    return None


def _action(interaction: discord.Interaction) -> str:
    """The chosen option of a menu, or else the id of the button, picker or dialog."""
    data: Mapping[str, Any] = interaction.data or {}
    chosen = data.get("values")
    return str(chosen[0] if chosen and not _is_picker(data) else data.get("custom_id", ""))


def _is_picker(data: Mapping[str, Any]) -> bool:
    return data.get("component_type") in _PICKERS


def _typed_text(data: Mapping[str, Any]) -> str:
    """The id of what was picked, or a dialog's text, whose one field is in a row or a label."""
    if _is_picker(data):
        return "".join(data["values"])
    for holder in data.get("components", ()):
        fields = holder.get("components") or [holder["component"]]
        return str(fields[0].get("value", ""))
    return ""
