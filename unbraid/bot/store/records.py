"""How messages, placements and times are written in Redis."""

import json
from typing import Any

from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import moment, stamp
from unbraid.core.message import Message, Placement


def pack(value: object) -> bytes:
    """Compact JSON. Half a surrogate pair, which UTF-8 cannot hold, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def pack_revision(revision: Revision) -> bytes:
    """A message's record. `decode` in `lua/common.lua` reads it too."""
    each = revision.message
    edited = stamp(revision.edited) if revision.edited else 0
    fields = (each.mentions, each.reply_to, each.thread, each.bot, each.author_name)
    return pack((each.id, stamp(each.time), edited, each.author, each.text, *fields))


def unpack_message(record: list[Any]) -> Message:
    """The message in a parsed record."""
    message_id, time, _, author, text, mentions, reply_to, thread, bot, name = record
    posted = moment(time)
    return Message(
        message_id, posted, author, text, tuple(mentions), reply_to, thread, bot, False, name
    )


def pack_placement(placement: Placement) -> str:
    """A placement without its candidates."""
    return f"{placement.conversation} {placement.parent or ''} {placement.confidence:g}"


def unpack_placement(message_id: str, record: str) -> Placement:
    """The inverse of `pack_placement`."""
    conversation, parent, confidence = record.split(" ")
    return Placement(message_id, conversation, parent or None, float(confidence))
