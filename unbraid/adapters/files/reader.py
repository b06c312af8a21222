"""Find a file's format, and read it."""

from os import PathLike
from pathlib import Path

from unbraid.adapters.files import irc, jsontext, native
from unbraid.adapters.files.chat import Chat, Reading
from unbraid.adapters.files.decoding import decode
from unbraid.core.errors import UnbraidError


def read_chat(path: str | PathLike[str]) -> Chat:
    """Read one channel."""
    path = Path(path)
    reading = Reading(path.name.partition(".")[0])
    try:
        text = decode(path.read_bytes(), reading)
        if text.lstrip().startswith("{"):
            messages = native.read_records([(f"line {line}", each) for line, each in jsontext.values(text)], reading)
        else:
            messages = irc.read_log(text, reading)
    except UnbraidError as error:
        raise UnbraidError(f"{path}: {error}") from None
    except OSError as error:
        raise UnbraidError(f"{path}: {error.strerror}") from None
    messages.sort(key=lambda message: message.time)
    return Chat(reading.name, tuple(messages), dict(reading.skipped), tuple(reading.notes), reading.dated)
