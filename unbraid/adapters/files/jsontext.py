"""JSON from a file that anyone may have written: parsed with a place for each fault, and read without trust."""

import json
import re
from collections.abc import Iterator
from typing import Any

from unbraid.core.errors import UnbraidError

Record = dict[str, Any]

# Numbers stay as written: a Slack `ts` or a Discord id does not survive as a float.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
_BETWEEN = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the number of the line where it starts."""
    at, line, counted = 0, 1, 0
    while (gap := _BETWEEN.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            # A line of JSON Lines that was cut short is only noticed on the next one.
            cut_short = text.startswith('{"', at) and error.lineno > line
            place = f"line {line if cut_short else error.lineno}"
            raise UnbraidError(
                f"{place}: the JSON is broken ({cause}); mend it or export the chat again"
            ) from None
        except RecursionError:
            raise UnbraidError(
                f"line {line}: the JSON is nested hundreds of levels deep, as no chat is"
            ) from None
        yield line, value


def string(value: object) -> str:
    """The value if it is text or a number, else nothing. Half of a surrogate pair cannot be printed, so it goes."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def record(value: object) -> Record:
    """The value if it is an object, else an empty one."""
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    """The objects in the value, if it is a list."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
