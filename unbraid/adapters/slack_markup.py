"""Slack's markup as plain text. The live adapter and the export reader share it."""

import re
from collections.abc import Mapping
from typing import Any

Record = Mapping[str, Any]

# The subtypes that hold somebody's words. Every other one is a notice, such as a join.
SPOKEN_SUBTYPES = frozenset({"", "bot_message", "file_share", "me_message", "thread_broadcast"})

_TOKEN_OR_ENTITY = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>|&(?:amp|lt|gt);")
_ENTITY = re.compile(r"&(?:amp|lt|gt);")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_USER = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^<>]*)?>")
_CHANNEL = re.compile(r"<#([A-Z0-9]+)\|?>")
_SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)")


def is_spoken(record: Record) -> bool:
    """Whether a message record holds somebody's words, and is not a notice."""
    subtype = record.get("subtype")
    return not isinstance(subtype, str) or subtype in SPOKEN_SUBTYPES


def mentioned_users(markup: str) -> tuple[str, ...]:
    """The ids of the people whom a text mentions, each once, in order."""
    return tuple(dict.fromkeys(_USER.findall(markup)))


def unnamed_channels(markup: str) -> tuple[str, ...]:
    """The ids of the channels that a text refers to without giving their names."""
    return tuple(dict.fromkeys(_CHANNEL.findall(markup)))


def plain_text(markup: str, names: Mapping[str, str]) -> str:
    """Turn Slack's markup into what its author saw, given the names of people and channels by id.

    A masked link keeps both its label and its address. Emphasis and backticks stay as typed.
    """

    def replace(match: re.Match[str]) -> str:
        if match[1] is None:
            return _ENTITIES[match[0]]
        return _token_text(_unescape(match[1]), _unescape(match[2] or ""), names)

    return _TOKEN_OR_ENTITY.sub(replace, markup)


def typed_text(markup: str) -> str:
    """A command as it was typed, but with people, groups and channels still as Slack's tokens."""

    def replace(match: re.Match[str]) -> str:
        is_named = match[0].startswith(("<@", "<#", "<!subteam^"))
        return match[0] if is_named else plain_text(match[0], {})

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
