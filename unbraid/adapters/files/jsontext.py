"""The records of a JSON file, one at a time, with a place for each and for each fault.

They may lie a line each, in a list, or in a list under `messages`, and pages of those may follow
one another.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import IO, Any, NamedTuple

from unbraid.adapters.content.fields import Record
from unbraid.adapters.files.archive import InputFile
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.decoding import TextFile
from unbraid.core.errors import UnbraidError

# Numbers stay as written: a Slack `ts` or a Discord id does not survive as a float.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
_BLANK = re.compile(r"[\s\ufeff\x00\x1a]*")
_BLOCK = 1 << 16
_LONGEST_TOKEN = 32
_HEAD_BYTES = 1 << 16
_MESSAGES_KEY = re.compile(r',\s*"messages"\s*:')


class JsonRecord(NamedTuple):
    """One record. `envelope` holds the other fields of the object whose `messages` it is in."""

    place: str
    value: Any
    envelope: Record


def read_records(text: TextFile) -> Iterator[JsonRecord]:
    """Each record. An envelope is complete only once all its records have been read."""
    with text.open(newline=None) as stream:
        cursor, numbers = _Cursor(stream), count(1)
        is_first = True
        while start := cursor.peek():
            line = f"line {cursor.line()}"
            for value, envelope in _values(cursor):
                is_listed = envelope or (start == "[" and is_first)
                place = f"record {next(numbers)}" if is_listed else line
                yield JsonRecord(place, value, envelope)
            is_first = False


def read_files(files: Sequence[InputFile], context: ReadContext) -> Iterator[JsonRecord]:
    """The records of several files, with each file's name in its places."""
    for file in files:
        name = quoted("/".join(file.path.parts[-2:]))
        try:
            for place, value, envelope in read_records(TextFile(file, context)):
                yield JsonRecord(f"{name}, {place}", value, envelope)
        except UnbraidError as error:
            raise UnbraidError(f"{name}, {error}") from None


def envelope_of(file: InputFile) -> Record:
    """The fields ahead of a file's `messages`, if it has any. Only its start is read."""
    with file.open() as raw:
        head = raw.read(_HEAD_BYTES)
    text = head.decode(json.detect_encoding(head), "replace")
    if end := _MESSAGES_KEY.search(text):
        with suppress(ValueError, RecursionError):
            return dict(_DECODER.decode(text[: end.start()] + "}"))
    return {}


def _values(cursor: "_Cursor") -> Iterator[tuple[Any, Record]]:
    """The records in the next value, each with its envelope."""
    if cursor.peek() == "[":
        for _ in cursor.members("]"):
            yield from _object_values(cursor)
    else:
        yield from _object_values(cursor)


def _object_values(cursor: "_Cursor") -> Iterator[tuple[Any, Record]]:
    if cursor.peek() != "{":
        yield from _unwrapped(cursor.value(), {})
    elif (whole := cursor.short_object()) is not None:
        yield from _unwrapped(whole, {})
    else:
        yield from _long_object_values(cursor)


def _long_object_values(cursor: "_Cursor") -> Iterator[tuple[Any, Record]]:
    fields: dict[str, Any] = {}
    for _ in cursor.members("}"):
        key = str(cursor.value())
        cursor.take(":")
        if key == "messages" and "text" not in fields and cursor.peek() == "[":
            fields[key] = []
            for _ in cursor.members("]"):
                yield from _unwrapped(cursor.value(), fields)
        else:
            fields[key] = cursor.value()
    yield from _unwrapped(fields, {})


def _unwrapped(value: Any, envelope: Record) -> Iterator[tuple[Any, Record]]:
    if isinstance(value, list):
        for element in value:
            yield from _unwrapped(element, envelope)
    elif isinstance(value, dict) and "messages" in value and "text" not in value:
        # Go, and so slackdump, writes an empty list as null.
        if not isinstance(value["messages"], list | None):
            raise UnbraidError("'messages' is not a list; export the channel again")
        yield from _unwrapped(value["messages"] or [], value)
    else:
        yield value, envelope


class _Cursor:
    """A position in JSON text, of which only a block or the value being read is held."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._text, self._at = "", 0
        self._line, self._line_at = 1, 0

    def line(self) -> int:
        self._line += self._text.count("\n", self._line_at, self._at)
        self._line_at = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while True:
            if blank := _BLANK.match(self._text, self._at):
                self._at = blank.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        """Step over one of some characters."""
        found = self.peek()
        if not found or found not in expected:
            raise _broken(self.line(), f"expecting {expected[0]!r} delimiter")
        self._at += 1
        return found

    def members(self, closing: str) -> Iterator[None]:
        """Enter a list or an object, and stop ahead of each member for the caller to read it."""
        self.take("[{")
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(f",{closing}") == ",":
            yield

    def short_object(self) -> Any:
        """The next object, or None if it runs on past the text that is held."""
        if len(self._text) - self._at < _BLOCK // 2:
            self._read_more()
        return self._decode()

    def value(self) -> Any:
        """The next value, however long."""
        self.peek()
        while True:
            start = self._at
            value = self._decode()
            if self._at > start:
                return value
            self._read_more()

    def _decode(self) -> Any:
        """Step over a value. If more text may complete it, stay and give None."""
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            near_end = error.pos + _LONGEST_TOKEN > len(self._text)
            if not self._stream.closed and (near_end or error.msg.startswith("Unterminated")):
                return None
            # A line of JSON Lines that was cut short is only noticed on the next one.
            is_line = self._text.startswith('{"', self._at)
            below = 0 if is_line else self._text.count("\n", self._at, error.pos)
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise _broken(self.line() + below, cause) from None
        except RecursionError:
            raise UnbraidError(
                f"line {self.line()}: the JSON is nested hundreds of levels deep, as no chat is"
            ) from None
        if end + _LONGEST_TOKEN > len(self._text) and not self._stream.closed:
            return None  # A number may go on.
        self._at = end
        return value

    def _read_more(self) -> bool:
        if self._stream.closed:
            return False
        self.line()
        rest = self._text[self._at :]
        more = self._stream.read(max(_BLOCK, len(rest)))
        self._text, self._at, self._line_at = rest + more, 0, 0
        if not more:
            self._stream.close()
        return bool(more)


def _broken(line: int, cause: str) -> UnbraidError:
    return UnbraidError(
        f"line {line}: the JSON is broken ({cause}); mend it or export the chat again"
    )
