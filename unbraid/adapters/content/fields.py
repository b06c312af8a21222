"""Fields of JSON that anyone may have written. One of the wrong type reads as empty."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

Record = Mapping[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")


def string(value: object) -> str:
    """The value if it is text. Half of a surrogate pair cannot be printed, so it is replaced."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def first_string(fields: Record, *keys: str) -> str:
    """The first of some fields that holds text."""
    for key in keys:
        if found := string(fields.get(key)):
            return found
    return ""


def record(value: object) -> Record:
    """The value if it is an object."""
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    """The objects in the value, if it is a list."""
    if not isinstance(value, list):
        return []
    return [each for each in value if isinstance(each, dict)]


def joined(parts: Iterable[str], separator: str = "\n") -> str:
    """The parts that are not empty, a line each."""
    return separator.join(filter(None, parts))
