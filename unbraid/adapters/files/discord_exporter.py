"""DiscordChatExporter's JSON: a file for each channel, thread, forum post or part of one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from unbraid.adapters.content.discord import as_forum_post
from unbraid.adapters.content.fields import Record, record, records, string
from unbraid.adapters.content.threads import thread_marks, with_marks
from unbraid.adapters.files import discord, jsontext, limits
from unbraid.adapters.files.archive import InputFile, checked_size
from unbraid.adapters.files.chat import ReadContext
from unbraid.adapters.files.jsontext import JsonRecord
from unbraid.adapters.files.origin import Origin
from unbraid.core.message import Message

# The exporter writes a type that it has no name for as its number.
_NOTICE_TYPE = re.compile(r"call|(?:recipient|channel|guild|thread|poll)\w+", re.IGNORECASE)
_PRIVATE_THREAD = "GuildPrivateThread"
# The files of a folder, each with the `channel` object at its start.
Heads = Sequence[tuple[InputFile, Record]]


def is_record(value: object) -> bool:
    """Whether a JSON value is a message of the exporter's, and not one of the chat format."""
    fields = record(value)
    return "timestamp" in fields and "time" not in fields and isinstance(fields.get("author"), dict)


def find_heads(files: Sequence[InputFile]) -> Heads:
    """The exporter's files among some. Only their first lines are read."""
    heads = []
    for file in files:
        envelope = jsontext.envelope_of(file) if file.path.suffix.lower() == ".json" else {}
        if channel := record(envelope.get("channel")):
            heads.append((file, channel))
    return heads


def read_folder(heads: Heads, context: ReadContext) -> list[Message]:
    """Read a channel with its parts and threads, or a forum with its posts."""
    public = [(file, head) for file, head in heads if head.get("type") != _PRIVATE_THREAD]
    if context.public_only and 0 < len(public) < len(heads):
        heads = public
        context.note("Private threads are left out, unless their channel is named.")
    channels = _by_channel(heads, join_threads=True)
    if context.channel and not context.matching(channels):
        threads = _by_channel(heads, join_threads=False)
        channels = threads if context.matching(threads) else channels
    direct = {file.path for file, head in heads if _is_direct(head)}
    for name, files in channels.items():
        if files[0].path in direct:
            context.audiences[name] = "direct"
    files = channels[context.choose(channels)]
    found = limits.counted(lambda: jsontext.read_files(files, context), checked_size(files))
    return read_records(list(found), context)


def read_records(found: Sequence[JsonRecord], context: ReadContext) -> list[Message]:
    """Read one channel's records. A thread that was exported alone is read as a channel."""
    places: dict[str, Record] = {}
    translated = []
    for place, value, envelope in found:
        channel = record(envelope.get("channel"))
        places[string(channel.get("id"))] = channel
        translated.append(JsonRecord(place, _as_api(record(value), channel), envelope))
    threads = {key for key, channel in places.items() if _is_thread(channel) and len(places) > 1}
    if found:
        context.origin = _origin(found[0].envelope, is_joined=bool(threads))
    messages = discord.read_records(translated, context)
    outside_threads = {message.id for message, row in messages if row["channel_id"] not in threads}

    kept = []
    for message, row in messages:
        place = row["channel_id"]
        if thread := places.get(message.id):  # It starts that thread, whose name may say "solved".
            message = with_marks(message, thread_marks(string(thread.get("name"))))
        if place not in threads:
            kept.append(message)
        elif message.id != place:
            kept.append(replace(message, thread=place))
        elif message.id not in outside_threads:  # A thread's file repeats its first message.
            is_forum = len(threads) == len(places)
            title = string(places[place].get("name"))
            kept.append(as_forum_post(message, title) if is_forum else message)
    return kept


def _origin(envelope: Record, *, is_joined: bool) -> Origin:
    channel = record(envelope.get("channel"))
    server = "@me" if _is_direct(channel) else string(record(envelope.get("guild")).get("id"))
    field = "categoryId" if is_joined and _is_thread(channel) else "id"
    return Origin("discord", string(channel.get(field)), server)


def _by_channel(heads: Heads, *, join_threads: bool) -> dict[str, list[InputFile]]:
    """The files by name. A forum has no file of its own, but its posts name it as `category`."""
    names = {string(head.get("id")): string(head.get("name")) for _, head in heads}
    files: defaultdict[str, list[InputFile]] = defaultdict(list)
    for file, head in heads:
        key, parent = string(head.get("id")), string(head.get("categoryId"))
        if join_threads and parent and _is_thread(head):
            key = parent
            names.setdefault(parent, string(head.get("category")) or parent)
        files[key].append(file)
    uses = Counter(names[key] for key in files)
    return {
        names[key] if uses[names[key]] == 1 else f"{names[key]}-{key}": files[key] for key in files
    }


def _as_api(row: Record, channel: Record) -> Record:
    """A message in the fields of Discord's API. `rendered` says that mentions are names by now."""
    author, reference = record(row.get("author")), record(row.get("reference"))
    kind = string(row.get("type")).strip()
    if not kind.isdigit():
        kind = "notice" if _NOTICE_TYPE.fullmatch(kind) else "0"
    # Every bot account has a discriminator. A webhook's `nickname` may be an earlier speaker's.
    is_webhook = author.get("isBot") is True and author.get("discriminator") == "0000"
    forward = record(row.get("forwardedMessage"))
    is_forward = reference.get("type") == "Forward"
    return {
        **_words(row),
        "id": row.get("id"),
        "type": kind,
        "timestamp": row.get("timestamp"),
        "channel_id": string(channel.get("id")),
        "author": _user({**author, "nickname": None} if is_webhook else author),
        "webhook_id": author.get("id") if is_webhook else None,
        "interaction_metadata": row.get("interaction"),
        "mentions": [_user(user) for user in records(row.get("mentions"))],
        "reactions": row.get("reactions"),
        "rendered": True,
        "message_snapshots": [{"message": _words(forward)}] if forward else [],
        "message_reference": {
            "message_id": None if is_forward else reference.get("messageId"),
            "channel_id": reference.get("channelId"),
        },
    }


def _words(row: Record) -> Record:
    return {
        "content": row.get("content"),
        "embeds": row.get("embeds"),
        "components": row.get("components"),
        "attachments": [{"filename": f.get("fileName")} for f in records(row.get("attachments"))],
        "sticker_items": row.get("stickers"),
    }


def _user(user: Record) -> Record:
    return {
        "id": user.get("id"),
        "username": user.get("name"),
        "global_name": user.get("nickname"),
        "bot": user.get("isBot"),
    }


def _is_direct(channel: Record) -> bool:
    return string(channel.get("type")).startswith("Direct")


def _is_thread(channel: Record) -> bool:
    return string(channel.get("type")).endswith("Thread")
