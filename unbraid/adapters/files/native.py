"""Unbraid's own chat format: one JSON object for each message. Tables are read through it too."""

from collections.abc import Sequence
from typing import Any

from unbraid.adapters.content.fields import Record, record, string
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.times import read_times
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_REQUIRED = ("id", "time", "author", "text")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def is_record(value: object) -> bool:
    """Whether a JSON value has most of the chat format's fields, and so was meant to be in it."""
    keys = {key.strip().lower() for key in record(value)}
    return len(keys.intersection(_REQUIRED)) >= len(_REQUIRED) - 1


def read_records(found: Sequence[tuple[str, Any]], context: ReadContext) -> list[Message]:
    """Read each (place, value). The format is ours, so what breaks it is refused, not skipped."""
    rows = [(place, _checked(place, value)) for place, value in found]
    times = read_times([(place, _text(place, row, "time")) for place, row in rows], context)
    messages: dict[str, Message] = {}
    for (place, row), time in zip(rows, times, strict=True):
        message = Message(
            id=_text(place, row, "id"),
            time=time,
            author=_text(place, row, "author"),
            text=_text(place, row, "text"),
            mentions=_mentions(place, row.get("mentions")),
            reply_to=_text(place, row, "reply_to") or None,
            thread=_text(place, row, "thread") or None,
            bot=_flag(place, "bot", row.get("bot")),
            system=_flag(place, "system", row.get("system")),
            author_name=string(row.get("author_name")) or None,
        )
        if not message.id:
            raise UnbraidError(f"{place}: 'id' is empty; give each message its own")
        earlier = messages.setdefault(message.id, message)
        if earlier != message:
            raise UnbraidError(
                f"{place}: an earlier message has the id {quoted(message.id)}; give each its own"
            )
        if earlier is not message:
            context.skipped.add("repeated", place)
    return list(messages.values())


def _flag(place: str, key: str, value: object) -> bool:
    """True or false, as JSON or a spreadsheet writes it."""
    found = None if isinstance(value, list | dict) else _FLAGS.get(str(value or "").strip().lower())
    if found is None:
        raise UnbraidError(f"{place}: {key!r} is {quoted(value)}; write true or false")
    return found


def _checked(place: str, value: object) -> Record:
    if not isinstance(value, dict):
        raise UnbraidError(
            f"{place}: expected an object with id, time, author and text, not {quoted(value)}"
        )
    row = {key.strip().lower(): each for key, each in value.items()} | value
    for key in _REQUIRED:
        if key not in row:
            raise UnbraidError(
                f"{place}: the message has no {key!r}; each needs id, time, author and text"
            )
    return row


def _text(place: str, row: Record, key: str) -> str:
    value = row.get(key)
    if value is not None and not isinstance(value, str):
        raise UnbraidError(f"{place}: {key!r} is {quoted(value)}; write it as a string")
    return string(value)


def _mentions(place: str, value: object) -> tuple[str, ...]:
    authors = [value] if isinstance(value, str) else value or []
    if not isinstance(authors, list) or not all(isinstance(author, str) for author in authors):
        raise UnbraidError(f"{place}: 'mentions' is {quoted(value)}; write it as a list of authors")
    return tuple(string(author) for author in authors if author)
