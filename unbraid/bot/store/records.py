"""How messages, placements and times are written in Redis."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from unbraid.bot.events import Revision
from unbraid.core.message import Message, Placement

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NEVER = datetime(2200, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> datetime:
    """The present."""
    return datetime.now(UTC)


def stamp(time: datetime) -> int:
    """Microseconds since 1970, which a sorted set's score holds exactly."""
    return (time - EPOCH) // _MICROSECOND


def moment(value: bytes | float) -> datetime:
    """The inverse of `stamp`."""
    return EPOCH + _MICROSECOND * int(float(value))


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
    posted = EPOCH + _MICROSECOND * time
    return Message(message_id, posted, author, text, tuple(mentions), reply_to, thread, bot, False, name)


def pack_placement(placement: Placement) -> str:
    """A placement without its candidates."""
    return f"{placement.conversation} {placement.parent or ''} {placement.confidence:g}"


def unpack_placement(message_id: str, record: str) -> Placement:
    """The inverse of `pack_placement`."""
    conversation, parent, confidence = record.split(" ")
    return Placement(message_id, conversation, parent or None, float(confidence))
