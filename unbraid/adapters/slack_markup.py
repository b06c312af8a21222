"""Slack's message records as plain text. Pure and free of the SDK: the live adapter and the export reader share it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Record = Mapping[str, Any]

# The subtypes that hold somebody's words. Every other one is a notice, such as a join or a new topic.
SPOKEN_SUBTYPES = frozenset({"", "bot_message", "file_share", "me_message", "thread_broadcast"})

_TOKEN_OR_ENTITY = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>|&(?:amp|lt|gt);")
_ENTITY = re.compile(r"&(?:amp|lt|gt);")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_USER = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^<>]*)?>")
_CHANNEL = re.compile(r"<#([A-Z0-9]+)\|?>")
_SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)")


def is_spoken(record: Record) -> bool:
    """Whether a message record holds somebody's words, and is not a notice."""
    return _string(record, "subtype") in SPOKEN_SUBTYPES


def markup_of(record: Record) -> str:
    """All that a record says, still in Slack's markup: its text, what it forwards and its files' names.

    Link previews are left out, so that a preview's arrival changes nothing.
    """
    text = _string(record, "text")
    from_program = bool(record.get("bot_id")) or record.get("subtype") == "bot_message"
    said = (
        a
        for a in _records(record, "attachments")
        if a.get("is_share") or (from_program and not text)
    )
    parts = [
        text,
        *(_string(attachment, "text") or _string(attachment, "fallback") for attachment in said),
    ]
    names = (_string(file, "name") or _string(file, "title") for file in _records(record, "files"))
    parts += [f"[{escape(name)}]" for name in names if name]
    return "\n".join(part for part in parts if part)


def mentioned_users(markup: str) -> tuple[str, ...]:
    """The ids of the people whom a text mentions, each once, in order."""
    return tuple(dict.fromkeys(_USER.findall(markup)))


def unnamed_channels(markup: str) -> tuple[str, ...]:
    """The ids of the channels that a text refers to without giving their names."""
    return tuple(dict.fromkeys(_CHANNEL.findall(markup)))


def plain_text(markup: str, names: Mapping[str, str]) -> str:
    """Turn Slack's markup into what its author saw, given the names of people and channels by id.

    A masked link keeps both its label and its address. Emphasis and backticks stay as they were typed.
    """

    def replace(match: re.Match[str]) -> str:
        if match[1] is None:
            return _ENTITIES[match[0]]
        return _token_text(_unescape(match[1]), _unescape(match[2] or ""), names)

    return _TOKEN_OR_ENTITY.sub(replace, markup)


def escape(text: str) -> str:
    """Make the three characters that Slack reserves stand for themselves."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _token_text(target: str, label: str, names: Mapping[str, str]) -> str:
    sigil, rest = target[0], target[1:]
    if sigil == "@":
        return "@" + (names.get(rest) or label or rest)
    if sigil == "#":
        return "#" + (label or names.get(rest) or "channel")
    if sigil == "!":
        kind = rest.partition("^")[0]
        if kind == "date":
            return label
        return "@" + (label.removeprefix("@") or ("group" if kind == "subteam" else kind))
    if not label or label == target:
        return target
    # Slack turns a typed `example.com` into `<http://example.com|example.com>`.
    return label if _SCHEME.sub("", target) == label else f"{label} ({target})"


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text)


def _string(record: Record, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def _records(record: Record, key: str) -> Iterator[Record]:
    values = record.get(key)
    return (
        value
        for value in (values if isinstance(values, list) else [])
        if isinstance(value, Mapping)
    )
