"""Discord's messages as the service's. Pure."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

import discord

from unbraid.adapters.discord.application import PLATFORM
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.core.message import Message

_SPOKEN = {
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
}
_TOKEN = re.compile(r"<(@!?|@&|#|t:|a?:\w+:|/[^:<>]+:)(\d{1,20})(?::\w)?>")


def space_of(guild_id: int) -> Space:
    """A server."""
    return Space(PLATFORM, str(guild_id))


def channel_of(place: object) -> Channel | None:
    """The channel under which a place's messages are filed, or None for a place that Unbraid does not read.

    A private thread has fewer readers than its channel, and a forum's posts are conversations already.
    """
    if isinstance(place, discord.Thread):
        place = None if place.is_private() else place.parent
    return (
        Channel(space_of(place.guild.id), str(place.id))
        if isinstance(place, discord.TextChannel)
        else None
    )


def permalink(channel: Channel, message: Message) -> str:
    """A message's jump URL. A thread is a channel of its own there."""
    place = message.thread if message.thread not in (None, message.id) else channel.id
    return f"https://discord.com/channels/{channel.space.id}/{place}/{message.id}"


def mark(channel: Channel, key: str) -> str:
    """The address that marks a post. Unlike a nonce, it comes back with the channel's history."""
    return f"https://discord.com/channels/{channel.space.id}/{channel.id}?unbraid={key}"


def is_chat(message: discord.Message, bot_id: int) -> bool:
    """Whether a message holds the words of somebody other than the bot."""
    return message.type in _SPOKEN and message.author.id != bot_id


def revision(message: discord.Message, place: object, nicknames: Mapping[int, str]) -> Revision:
    """A message, live or from history. History lacks the server's nicknames, so they are passed in."""
    names = {
        user.id: nicknames.get(user.id) or user.display_name
        for user in (message.author, *message.mentions)
    }
    markup = _markup(message)
    # `message.mentions` also holds whoever was pinged by a reply.
    typed = [int(id_) for kind, id_ in _TOKEN.findall(markup) if kind in ("@", "@!")]
    reference = message.reference if message.type is discord.MessageType.reply else None
    translated = Message(
        id=str(message.id),
        time=message.created_at,
        author=str(message.author.id),
        text=_TOKEN.sub(
            lambda match: _token_text(match[1], int(match[2]), names, message.guild), markup
        ),
        mentions=tuple(map(str, dict.fromkeys(typed))),
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
        thread=str(place.id) if isinstance(place, discord.Thread) else None,
        bot=message.author.bot,
        author_name=names[message.author.id],
    )
    return Revision(translated, message.edited_at)


def _markup(message: discord.Message) -> str:
    """All that a message says. Link previews are left out, so that a preview's arrival changes nothing."""
    parts = [message.content, *(snapshot.content for snapshot in message.message_snapshots)]
    if message.author.bot and not message.content:
        parts += [
            text for embed in message.embeds for text in (embed.title, embed.description) if text
        ]
    if message.poll:
        parts.append(message.poll.question)
    parts += [f"[{attachment.filename}]" for attachment in message.attachments]
    parts += [f"[{sticker.name}]" for sticker in message.stickers]
    return "\n".join(filter(None, parts))


def _token_text(kind: str, id_: int, names: Mapping[int, str], guild: discord.Guild | None) -> str:
    if kind in ("@", "@!"):
        return f"@{names.get(id_, 'someone')}"
    if kind == "@&":
        role = guild.get_role(id_) if guild else None
        return f"@{role.name.removeprefix('@') if role else 'role'}"
    if kind == "#":
        # Discord hides a channel's name from those who cannot view it, and so must a summary.
        channel = guild.get_channel(id_) if guild else None
        everyone = guild.default_role if guild else None
        return f"#{channel.name if channel and everyone and channel.permissions_for(everyone).view_channel else 'channel'}"
    if kind == "t:":
        return f"{datetime.fromtimestamp(min(id_, 2**33), UTC):%Y-%m-%d %H:%M} UTC"
    return kind.removesuffix(":") if kind.startswith("/") else kind.removeprefix("a")
