"""Discord's messages as the service's. Pure."""

import re
from collections.abc import Mapping
from functools import partial

import discord

from unbraid.adapters.content import discord as content
from unbraid.adapters.content.fields import Record
from unbraid.adapters.content.threads import thread_marks, with_marks
from unbraid.adapters.discord.application import PLATFORM, ReadChannel
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import ThreadOutline
from unbraid.core.message import Message, Reaction

_MENTION = re.compile(r"<@[!&]?(\d{1,20})>[\s,:]*")
_LINK = re.compile(
    r"https://(?:\w+\.)?discord(?:app)?\.com/channels/"
    r"(?P<server>\d+)/(?P<place>\d+)(?:/(?P<message>\d+))?/?(?:\?\S*)?"
)
_SPOKEN = {
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
}


def space_of(guild_id: int) -> Space:
    """A server."""
    return Space(PLATFORM, str(guild_id))


def channel_of(place: object) -> Channel | None:
    """The channel under which a place's messages are filed, or None if Unbraid does not read it.

    A private thread has fewer readers than its channel.
    """
    if isinstance(place, discord.Thread):
        place = None if place.is_private() else place.parent
    return (
        Channel(space_of(place.guild.id), str(place.id)) if isinstance(place, ReadChannel) else None
    )


def permalink(channel: Channel, message: Message) -> str:
    """A message's jump URL. A thread is a channel of its own there."""
    place = thread_holding(message) or channel.id
    return f"https://discord.com/channels/{channel.space.id}/{place}/{message.id}"


def linked_message(channel: Channel, url: str) -> str | None:
    """The id in a link to a message or a forum post of the channel's server."""
    link = _LINK.fullmatch(url.strip().strip("<>"))
    return (
        (link["message"] or link["place"]) if link and link["server"] == channel.space.id else None
    )


def thread_holding(message: Message) -> str | None:
    """A thread's first message lies outside it, except in a forum."""
    return message.thread if message.title or message.thread != message.id else None


def forum_post_of(place: object) -> discord.Thread | None:
    """The place, if it is a post of a forum."""
    if isinstance(place, discord.Thread) and isinstance(place.parent, discord.ForumChannel):
        return place
    return None


def mark(channel: Channel, key: str) -> str:
    """The address that marks a post. Unlike a nonce, it comes back with the channel's history."""
    place = "@me" if channel.recipient else f"{channel.space.id}/{channel.id}"
    return f"https://discord.com/channels/{place}?unbraid={key}"


def is_chat(message: discord.Message, me: discord.Member) -> bool:
    """Whether a message holds somebody's words to other people, and not the bot's or to the bot."""
    named = _naming(message.content, me)
    is_to_the_bot = named and not named.start() and not message.author.bot
    return message.type in _SPOKEN and message.author.id != me.id and not is_to_the_bot


def command_in(message: discord.Message, me: discord.Member) -> str | None:
    """None unless a person names the bot. Then what follows, if the name comes first."""
    named = _naming(message.content, me)
    if named is None or message.author.bot or message.type not in _SPOKEN:
        return None
    return "" if named.start() else message.content[named.end() :]


def _naming(text: str, me: discord.Member) -> re.Match[str] | None:
    """Discord offers the bot's own role under the same name, and people pick either."""
    role = me.guild.self_role
    own_ids = {str(me.id), str(role.id if role else me.id)}
    return next((found for found in _MENTION.finditer(text) if found[1] in own_ids), None)


def revision(message: discord.Message, place: object, nicknames: Mapping[int, str]) -> Revision:
    """A message, live or from history. History lacks nicknames, so they are passed in."""
    names = {
        str(user.id): nicknames.get(user.id) or user.display_name
        for user in (message.author, *message.mentions)
    }
    fields = _fields(message)
    markup = content.markup_of(fields, from_program=message.author.bot)
    author = str(message.author.id)
    name = names[author]
    reference = message.reference if message.type is discord.MessageType.reply else None
    reply_to = str(reference.message_id) if reference and reference.message_id else None
    # A command's answer comes through a webhook too, but under its bot's own account.
    if message.webhook_id and message.interaction_metadata is None:
        author = content.webhook_author(fields, author, name)
        reply_to = reply_to or content.quoted_parent(fields)
    translated = Message(
        id=str(message.id),
        time=message.created_at,
        author=author,
        text=content.plain_text(markup, partial(_name_of, names, message.guild)),
        # `message.mentions` also holds whoever was pinged by a reply.
        mentions=content.mentioned_users(markup),
        reply_to=reply_to,
        thread=str(place.id) if isinstance(place, discord.Thread) else None,
        bot=message.author.bot,
        author_name=name,
    )
    if (post := forum_post_of(place)) and post.id == message.id:
        translated = with_marks(content.as_forum_post(translated, post.name), _marks(post))
    elif message.thread:
        translated = with_marks(translated, _marks(message.thread))
    return Revision(translated, message.edited_at)


def outline(thread: discord.Thread) -> ThreadOutline:
    """Nothing in an archived thread can be edited."""
    return ThreadOutline(
        id=str(thread.id),
        started=discord.utils.snowflake_time(thread.id),
        last=str(thread.last_message_id or thread.id),
        latest=discord.utils.snowflake_time(thread.last_message_id or thread.id),
        replies=thread.message_count,
        title=thread.name if forum_post_of(thread) else None,
        marks=_marks(thread),
        frozen_since=thread.archive_timestamp if thread.archived else None,
    )


def _marks(thread: discord.Thread) -> tuple[Reaction, ...]:
    tags = []
    for tag in thread.applied_tags:
        is_character = tag.emoji is not None and tag.emoji.is_unicode_emoji()
        tags.append(f"{tag.emoji} {tag.name}" if is_character else tag.name)
    return thread_marks(thread.name, tags, locked=thread.locked, pinned=thread.flags.pinned)


def _fields(message: discord.Message | discord.MessageSnapshot) -> Record:
    """What a message says, in the API's own fields, which discord.py does not keep."""
    fields: dict[str, object] = {
        "content": message.content,
        "embeds": [embed.to_dict() for embed in message.embeds],
        "components": [_component_fields(component) for component in message.components],
        "attachments": [{"filename": file.filename} for file in message.attachments],
        "sticker_items": [{"name": sticker.name} for sticker in message.stickers],
    }
    if isinstance(message, discord.Message):
        forwards = message.message_snapshots
        fields["message_snapshots"] = [{"message": _fields(forward)} for forward in forwards]
        if poll := message.poll:
            answers = [{"poll_media": {"text": answer.text}} for answer in poll.answers]
            fields["poll"] = {"question": {"text": poll.question}, "answers": answers}
    return fields


def _component_fields(component: discord.Component) -> Record:
    """`to_dict` leaves out a file's name, and fails on a part that discord.py does not know."""
    fields: dict[str, object] = {"type": component.type.value}
    if isinstance(component, discord.TextDisplay):
        fields["content"] = component.content
    elif isinstance(component, discord.FileComponent):
        fields["name"] = component.name
    elif isinstance(component, discord.MediaGalleryComponent):
        fields["items"] = [{"description": picture.description} for picture in component.items]
    elif isinstance(component, discord.Container | discord.SectionComponent):
        fields["components"] = [_component_fields(child) for child in component.children]
    return fields


def _name_of(names: Mapping[str, str], guild: discord.Guild | None, kind: str, id_: str) -> str:
    if kind == "@":
        return names.get(id_, "someone")
    if kind == "@&":
        role = guild.get_role(int(id_)) if guild else None
        return role.name.removeprefix("@") if role else "role"
    # Discord hides a channel's name from those who cannot view it, and so must a summary.
    channel = guild.get_channel(int(id_)) if guild else None
    if guild and channel and channel.permissions_for(guild.default_role).view_channel:
        return channel.name
    return "channel"
