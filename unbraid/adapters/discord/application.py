"""What the Discord application asks for and registers. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

import discord

from unbraid.bot.contract.catalogue import SUBCOMMANDS, Parameter, Subcommand

Json = dict[str, Any]

PLATFORM = "discord"
INTENTS = discord.Intents(guilds=True, guild_messages=True, message_content=True)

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
_TEXT_CHANNELS = [discord.ChannelType.text.value, discord.ChannelType.news.value]
_SERVERS_ONLY = {"contexts": [0], "integration_types": [0]}


def invite_url(application_id: int | str) -> str:
    """The page that adds the bot to a server, with the least permissions."""
    query = f"client_id={application_id}&scope=bot+applications.commands&permissions={PERMISSIONS.value}"
    return f"https://discord.com/oauth2/authorize?{query}"


def lacking(
    held: discord.Permissions, needed: Sequence[str] = tuple(PERMISSION_NAMES)
) -> list[str]:
    """The names of the needed permissions that are not held."""
    return [PERMISSION_NAMES[name] for name in needed if not getattr(held, name)]


def commands() -> list[Json]:
    """`/untangle` with every subcommand of the catalogue, and the message menu's entry."""
    options: dict[str, Json] = {}
    for subcommand in SUBCOMMANDS:
        first, _, second = subcommand.name.partition(" ")
        if second:
            group = {
                "type": _GROUP,
                "name": first,
                "description": f"The {first} commands",
                "options": [],
            }
            options.setdefault(first, group)["options"].append(_subcommand(second, subcommand))
        else:
            options[first] = _subcommand(first, subcommand)
    untangle = {
        "name": "untangle",
        "description": "See this channel's conversations",
        "options": [*options.values()],
    }
    menu = {"name": "Show conversation"}
    return [
        {"type": _SLASH, **untangle, **_SERVERS_ONLY},
        {"type": _MESSAGE_MENU, **menu, **_SERVERS_ONLY},
    ]


def command_text(data: Mapping[str, Any]) -> str:
    """A slash command's options as the text that would follow `/untangle`."""
    words, options = [], data.get("options") or []
    while options and options[0]["type"] in (_SUBCOMMAND, _GROUP):
        words.append(options[0]["name"])
        options = options[0].get("options") or []
    # Options arrive in the order in which they were filled in.
    given = {
        o["name"]: f"<#{o['value']}>" if o["type"] == _CHANNEL else str(o["value"]) for o in options
    }
    known = [
        p.name
        for subcommand in SUBCOMMANDS
        if subcommand.name == " ".join(words)
        for p in subcommand.parameters
    ]
    return " ".join([*words, *(given[name] for name in known if name in given)])


def _subcommand(name: str, subcommand: Subcommand) -> Json:
    options = [_option(parameter) for parameter in subcommand.parameters]
    return {
        "type": _SUBCOMMAND,
        "name": name,
        "description": subcommand.description,
        "options": options,
    }


def _option(parameter: Parameter) -> Json:
    option = {
        "name": parameter.name,
        "description": parameter.description,
        "required": parameter.required,
    }
    if parameter.channel:
        return {**option, "type": _CHANNEL, "channel_types": _TEXT_CHANNELS}
    if parameter.choices:
        return {
            **option,
            "type": _STRING,
            "choices": [{"name": c, "value": c} for c in parameter.choices],
        }
    return {**option, "type": _STRING, "max_length": 100}
