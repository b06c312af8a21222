"""What the Discord application asks for and registers. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

import discord

from unbraid.bot.commands.catalogue import CATALOGUE
from unbraid.bot.commands.declarations import Argument, Command

Json = dict[str, Any]

PLATFORM = "discord"
INTENTS = discord.Intents(
    guilds=True, guild_messages=True, guild_reactions=True, message_content=True
)
# The kinds of channel that Unbraid reads.
ReadChannel = discord.TextChannel | discord.ForumChannel

# By discord.py's name, with the name that Discord's settings show.
PERMISSION_NAMES = {
    "view_channel": "View Channel",
    "read_message_history": "Read Message History",
    "send_messages": "Send Messages",
    "embed_links": "Embed Links",
    "create_public_threads": "Create Public Threads",
    "send_messages_in_threads": "Send Messages in Threads",
}
PERMISSIONS = discord.Permissions(**dict.fromkeys(PERMISSION_NAMES, True))

INTENT_ADVICE = (
    "the Message Content intent is off: turn it on at https://discord.com/developers/applications, "
    "under Bot, Privileged Gateway Intents"
)

_SLASH, _MESSAGE_MENU = 1, 3
_SUBCOMMAND, _GROUP, _STRING, _CHANNEL = 1, 2, 3, 7
_CHANNEL_TYPES = [discord.ChannelType[name].value for name in ("text", "news", "forum", "media")]
_SERVERS_ONLY = {"contexts": [0], "integration_types": [0]}


def invite_url(application_id: int | str) -> str:
    """The page that adds the bot to a server, with the least permissions."""
    return discord.utils.oauth_url(application_id, permissions=PERMISSIONS)


def lacking(
    held: discord.Permissions, needed: Sequence[str] = tuple(PERMISSION_NAMES)
) -> list[str]:
    """The names of the needed permissions that are not held."""
    return [PERMISSION_NAMES[name] for name in needed if not getattr(held, name)]


def commands() -> list[Json]:
    """`/untangle` with every declared subcommand, and the entries of a message's menu."""
    options: dict[str, Json] = {}
    for command in CATALOGUE.commands.values():
        first_word, _, second_word = command.name.partition(" ")
        if second_word:
            group = options.setdefault(first_word, _group(first_word))
            group["options"].append(_subcommand(second_word, command))
        else:
            options[first_word] = _subcommand(first_word, command)
    untangle = {
        "type": _SLASH,
        "name": "untangle",
        "description": "See this channel's conversations",
        "options": list(options.values()),
    }
    menus = [
        {"type": _MESSAGE_MENU, "name": menu.label} for menu in CATALOGUE.message_menus.values()
    ]
    return [{**registered, **_SERVERS_ONLY} for registered in (untangle, *menus)]


def chosen_command(data: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """The name of the subcommand that an interaction holds, and its options by name."""
    words = []
    options = data.get("options") or []
    while options and options[0]["type"] in (_SUBCOMMAND, _GROUP):
        words.append(options[0]["name"])
        options = options[0].get("options") or []
    return " ".join(words), {option["name"]: str(option["value"]) for option in options}


def chosen_menu(data: Mapping[str, Any]) -> str:
    """The declared name of the menu's entry, which Discord knows by its label."""
    names = {menu.label: name for name, menu in CATALOGUE.message_menus.items()}
    return names.get(data["name"], "")


def _group(name: str) -> Json:
    return {"type": _GROUP, "name": name, "description": f"The {name} commands", "options": []}


def _subcommand(name: str, command: Command) -> Json:
    return {
        "type": _SUBCOMMAND,
        "name": name,
        "description": command.description,
        "options": [_option(argument) for argument in command.arguments],
    }


def _option(argument: Argument) -> Json:
    option = {
        "name": argument.name,
        "description": argument.description,
        "required": argument.required,
    }
    if argument.is_channel:
        return {**option, "type": _CHANNEL, "channel_types": _CHANNEL_TYPES}
    if argument.choices:
        choices = [{"name": choice, "value": choice} for choice in argument.choices]
        return {**option, "type": _STRING, "choices": choices}
    return {**option, "type": _STRING, "max_length": argument.max_length}
