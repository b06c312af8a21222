"""Discord's messages, saved as its API returns them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from unbraid.adapters.content import discord as content
from unbraid.adapters.content.fields import Record, first_string, record, records, string
from unbraid.adapters.content.reactions import discord_reactions
from unbraid.adapters.files.chat import ReadContext
from unbraid.adapters.files.jsontext import JsonRecord
from unbraid.adapters.files.times import read_times
from unbraid.core.message import Message

# A plain message, a reply, and the answers to the two kinds of command.
SPOKEN_TYPES = ("0", "19", "20", "23")
_FORWARD = "1"


def is_record(value: object) -> bool:
    """Whether a JSON value is a message of Discord's API."""
    return "username" in record(record(value).get("author")) and "time" not in record(value)


def read_saved(found: Sequence[JsonRecord], context: ReadContext) -> list[Message]:
    """Read one channel with its threads. A thread has the id of the message that it hangs from."""
    rows = [record(each.value) for each in found]
    parents = {string(row.get("id")): string(row.get("channel_id")) for row in rows}
    places = [string(row.get("channel_id")) for row in rows]
    channels = [parents.get(place) or place for place in places]
    if len(set(channels) - {""}) > 1:
        chosen = context.choose(set(channels) - {""})
        found = [each for each, at in zip(found, channels, strict=True) if at in (chosen, "")]
    messages = []
    for message, row in read_records(found, context):
        place = string(row.get("channel_id"))
        in_thread = parents.get(place, place) != place
        messages.append(replace(message, thread=place) if in_thread else message)
    return messages


def read_records(found: Sequence[JsonRecord], context: ReadContext) -> list[tuple[Message, Record]]:
    """Each message that has an id and a time, with its record."""
    context.suspects = "bots"
    rows = []
    for place, value, _ in found:
        row = record(value)
        if not string(row.get("timestamp")):
            context.skipped.add("with no time", place)
        elif not string(row.get("id")):
            context.skipped.add("with no id", place)
        else:
            rows.append((place, row))
    times = read_times([(place, row["timestamp"]) for place, row in rows], context)
    return [(_message(row, time), row) for (_, row), time in zip(rows, times, strict=True)]


def _message(row: Record, time: datetime) -> Message:
    poster = {"member": row.get("member"), **record(row.get("author"))}
    name = _name(poster)
    author = string(poster.get("id")) or name or "unknown"
    bot = poster.get("bot") is True or bool(row.get("webhook_id"))
    spoken = (string(row.get("type")).strip() or "0") in SPOKEN_TYPES
    markup = content.markup_of(row, from_program=bot)
    names = {string(user.get("id")): _name(user) for user in records(row.get("mentions"))}
    # The list also holds whoever a reply pinged. An export has names in place of the tokens.
    mentions = (
        tuple(filter(None, names)) if row.get("rendered") else content.mentioned_users(markup)
    )
    reply_to = _replied_to(row)
    if row.get("webhook_id") and not row.get("interaction_metadata"):
        author = content.webhook_author(row, author, name)
        reply_to = reply_to or content.quoted_parent(row)
    return Message(
        id=string(row["id"]),
        time=time,
        author=author,
        text=content.plain_text(markup, partial(_name_of, names)),
        mentions=mentions,
        reply_to=reply_to if spoken else None,
        bot=bot,
        system=not spoken,
        author_name=name or None,
        reactions=discord_reactions(row),
    )


def _replied_to(row: Record) -> str | None:
    """Forwards and posts from a followed channel carry a reference too, and answer nothing."""
    reference = record(row.get("message_reference"))
    channel = string(row.get("channel_id"))
    elsewhere = channel and string(reference.get("channel_id")) not in ("", channel)
    if elsewhere or reference.get("type") == _FORWARD or row.get("message_snapshots"):
        return None
    parent = string(record(row.get("referenced_message")).get("id"))
    return string(reference.get("message_id")) or parent or None


def _name(user: Record) -> str:
    nickname = string(record(user.get("member")).get("nick"))
    return nickname or first_string(user, "global_name", "username")


def _name_of(users: Record, kind: str, id_: str) -> str | None:
    """A saved message does not name roles and channels."""
    return (users.get(id_) or id_) if kind == "@" else None
