"""How messages, placements and other records are written in Redis."""

import json
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import moment, stamp
from unbraid.core.message import Message, Placement

_Value = TypeVar("_Value")


def pack(value: object) -> bytes:
    """Compact JSON. Half a surrogate pair, which UTF-8 cannot hold, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def pack_fields(value: object, *, over: bytes = b"") -> bytes:
    """A dataclass as JSON. Fields of the record that it replaces, if it lacks them, are kept."""
    kind: type = type(value)
    fields = _adapter(kind).dump_python(value, mode="json")
    return pack(_merged(json.loads(over or b"{}"), fields))


def _merged(old: object, new: object) -> object:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


def unpack_fields(kind: type[_Value], record: bytes) -> _Value:
    """The inverse of `pack_fields`. Missing fields get their defaults; unknown ones are ignored."""
    any_kind: type = kind
    value: _Value = _adapter(any_kind).validate_json(record)
    return value


def pack_revision(revision: Revision) -> bytes:
    """A message's record. `decode` in `lua/prelude/messages.lua` reads it too."""
    message = revision.message
    edited = stamp(revision.edited) if revision.edited else 0
    head = (message.id, stamp(message.time), edited, message.author, message.text)
    links = (message.mentions, message.reply_to, message.thread)
    title = (message.title,) if message.title else ()
    return pack((*head, *links, message.bot, message.author_name, *title))


def unpack_message(record: list[Any]) -> Message:
    """The message in a parsed record."""
    message_id, time, _, author, text, mentions, reply_to, thread, bot, name, *rest = record
    links = (tuple(mentions), reply_to, thread)
    title = rest[0] if rest else None
    return Message(message_id, moment(time), author, text, *links, bot, False, name, title)


def unpack_revision(record: list[Any]) -> Revision:
    """The inverse of `pack_revision`, on a parsed record."""
    edited = record[2]
    return Revision(unpack_message(record), moment(edited) if edited else None)


def pack_placement(placement: Placement) -> str:
    """A placement without its candidates."""
    return f"{placement.conversation} {placement.parent or ''} {placement.confidence:g}"


def conversation_in(record: str) -> str:
    """The conversation of a packed placement."""
    return record.partition(" ")[0]


def unpack_placement(message_id: str, record: str) -> Placement:
    """The inverse of `pack_placement`."""
    conversation, parent, confidence = record.split(" ")
    return Placement(message_id, conversation, parent or None, float(confidence))
