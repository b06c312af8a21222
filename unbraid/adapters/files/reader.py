"""Find a file's format from its content, and read one channel of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from os import PathLike
from pathlib import Path

from unbraid.adapters.files import archive, discord, irc, jsontext, limits, native, slack, table
from unbraid.adapters.files.archive import Entry
from unbraid.adapters.files.chat import Chat, DateOrder, Reading, oldest_first, quoted
from unbraid.adapters.files.decoding import decode
from unbraid.adapters.files.times import is_day_alone, read_times, zone_named
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_JSON_START = re.compile(r'\s*(?:\{|\[\s*[\[{\]"])')
_LINE = re.compile(r"\S.*")


def read_chat(
    path: str | PathLike[str],
    *,
    channel: str | None = None,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    timezone: str = "UTC",
    dates: DateOrder | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
) -> Chat:
    """Read one channel from a Slack or Discord export, an IRC log, a table or the chat format.

    Args:
        path: A file, a zip or a folder.
        channel: Which channel, where there are several.
        since: Leave out messages before this time.
        until: Leave out messages from this time on. A date written alone, such as "2024-03-25", is still included.
        timezone: The zone of times that name none, in the file and in `since` and `until`.
        dates: How to read 03/04/2024, where no other row of the file settles it.
        encoding: The code page of a file that is neither Unicode nor Western European.
        columns: The headers of a table's time, author and text columns, where they are unusual.

    Raises:
        UnbraidError: The file cannot be read, or is ambiguous. The message names the place and the way out.
    """
    path = Path(path)
    if columns is not None and len(columns) != 3:
        raise UnbraidError(
            "--columns takes the headers of the time, author and text columns, such as When,Who,What"
        )
    if dates not in (None, "day-first", "month-first"):
        raise UnbraidError(f"--dates {quoted(dates)} is unknown; give day-first or month-first")
    name = re.sub(r"(\.raw)?\.\w+$", "", path.name)
    reading = Reading(
        name, channel, encoding, dates, zone_named(timezone), tuple(columns) if columns else None
    )
    start, stop = _bound("--since", since, reading), _bound("--until", until, reading)
    if start and stop and start >= stop:
        raise UnbraidError("--since is not before --until; swap them")
    try:
        messages = _distinct(oldest_first(_read_path(path, reading)), reading)
        if (start or stop) and not reading.dated:
            raise UnbraidError(
                "the log has no dates to select by; put its day in its name, as in 2024-03-25.log"
            )
    except UnbraidError as error:
        raise UnbraidError(f"{path}: {error}") from None
    except OSError as error:
        raise UnbraidError(
            f"{error.filename or path}: {(error.strerror or 'it cannot be read').lower()}"
        ) from None
    chosen = (
        each
        for each in messages
        if (start is None or each.time >= start) and (stop is None or each.time < stop)
    )
    return Chat(
        reading.name, tuple(chosen), dict(reading.skipped), tuple(reading.notes), reading.dated
    )


def _bound(option: str, value: datetime | str | None, reading: Reading) -> datetime | None:
    if not isinstance(value, str):
        return value.replace(tzinfo=reading.zone) if value and value.tzinfo is None else value
    [moment] = read_times([(option, value)], reading)
    return moment + timedelta(days=1) if option == "--until" and is_day_alone(value) else moment


def _read_path(path: Path, reading: Reading) -> list[Message]:
    if path.is_dir():
        folder = path.resolve()
        return _read_entries(archive.folder_entries(folder), reading, slack.lists_beside(folder))
    with path.open("rb") as file:
        if file.peek(4)[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
            with archive.zip_entries(path) as entries:
                return _read_entries(entries, reading)
        limits.check_size(path.stat().st_size)
        data = bytearray()
        while chunk := file.read(1 << 20):  # A pipe has no size to check beforehand.
            data += chunk
            limits.check_size(len(data))
    return _read_text(
        decode(bytes(data), reading), reading, slack.lists_beside(path.absolute().parent)
    )


def _read_entries(
    entries: Sequence[Entry], reading: Reading, beside: Sequence[Entry] = ()
) -> list[Message]:
    if slack.is_export(entries):
        return slack.read_export(entries, reading, beside)
    if any(entry.path.name in ("[Content_Types].xml", "mimetype") for entry in entries):
        raise UnbraidError("this is a spreadsheet or a document; save the sheet as CSV")
    if channels := discord.channel_files(entries):
        return discord.read_files(channels[reading.choose(channels)], reading)
    if len(entries) != 1:
        raise UnbraidError(
            "it holds no Slack export and no DiscordChatExporter JSON; give one chat file instead"
        )
    archive.check_sizes(entries)
    reading.name = entries[0].path.stem
    return _read_text(decode(entries[0].read(entries[0].size), reading), reading)


def _read_text(text: str, reading: Reading, beside: Sequence[Entry] = ()) -> list[Message]:
    head = [line[0][:1000] for line in islice(_LINE.finditer(text), 50)]
    if not head:
        return []
    if _JSON_START.match(text):
        return _read_json(text, reading, beside)
    is_log = irc.is_log(head)
    header = table.find_header(text, reading)
    # A TSV can look like WeeChat's log, and a log can quote a header further down.
    if header and (
        not is_log
        or not irc.is_log(text.split("\n", header.line + 1)[header.line : header.line + 1])
    ):
        return table.read_table(text, header, reading)
    if is_log and not reading.columns:
        limits.check_count(text.count("\n"))
        return irc.read_log(text, reading)
    cause = (
        table.lacking_column(text, reading)
        or f"line 1: {quoted(head[0])} starts no JSON chat, IRC log or table"
    )
    raise UnbraidError(
        f"{cause}; if it is a table with other headers, name them with --columns TIME,AUTHOR,TEXT"
    )


def _read_json(text: str, reading: Reading, beside: Sequence[Entry]) -> list[Message]:
    found = [
        (f"line {line}", value)
        for line, value in islice(jsontext.values(text), limits.MAX_MESSAGES + 1)
    ]
    whole = found[0][1] if len(found) == 1 else None
    if isinstance(whole, dict) and "messages" in whole and "text" not in whole:
        channel = jsontext.record(whole.get("channel"))
        if "guild" in whole or any(
            "timestamp" in each for each in jsontext.records(whole["messages"])
        ):
            if name := jsontext.string(channel.get("name")):
                reading.choose([name])
            return discord.read_export(whole, reading)
        whole = whole["messages"]
    if isinstance(whole, list):
        found = [(f"record {number}", value) for number, value in enumerate(whole, 1)]
    limits.check_count(len(found))
    if any("ts" in (row := jsontext.record(value)) and "time" not in row for _, value in found):
        return slack.read_records([value for _, value in found], reading, beside)
    return native.read_records(found, reading)


def _distinct(messages: Sequence[Message], reading: Reading) -> list[Message]:
    """Drop exact repeats. Two different messages with one id both stay, the later with a suffix."""
    kept: dict[str, Message] = {}
    seen: set[Message] = set()
    for message in messages:
        if message in seen:
            reading.skipped["repeated"] += 1
            continue
        seen.add(message)
        key = message.id
        while key in kept:
            key = f"{key}~{len(kept)}"
            reading.note(
                "Some different messages share an id; the later ones were given a suffix after '~'."
            )
        kept[key] = replace(message, id=key, time=message.time.astimezone(UTC))
    return list(kept.values())
