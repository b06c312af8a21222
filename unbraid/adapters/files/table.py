"""CSV and TSV files with time, author and text columns, DiscordChatExporter's among them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import unquote

from unbraid.adapters.content.fields import joined
from unbraid.adapters.files import limits, native
from unbraid.adapters.files.building import oldest_first
from unbraid.adapters.files.chat import ReadContext
from unbraid.adapters.files.decoding import TextFile
from unbraid.adapters.files.table_header import NEEDED, Header
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

Row = dict[str, str]

_CLOCK_ALONE = re.compile(
    r"\D{0,12}\d\d?(?:[^\d/-]{1,3}\d\d?){0,2}(?:[.,]\d+)?\D{0,12}(?:[+-][\d:]+)?"
)
_DISCRIMINATOR = re.compile(r"#\d{4}$")
_DISCORD_NOTICES = frozenset({"Joined the server.", "Pinned a message.", "Started a thread."})


def read_table(text: TextFile, header: Header, context: ReadContext) -> list[Message]:
    """Read the rows under a header."""
    rows = _of_one_channel(list(read_rows(text, header, context)), context)
    return messages_of(rows, context, from_discord={"authorid", "reactions"} <= set(header.keys))


def messages_of(
    rows: list[tuple[str, Row]], context: ReadContext, *, from_discord: bool
) -> list[Message]:
    """Without ids, messages are numbered from 0 in order of time."""
    context.suspects = "bots" if any("bot" in row for _, row in rows[:1]) else "anyone"
    has_ids = any(row.get("id") for _, row in rows)
    found = []
    for position, (place, row) in enumerate(rows):
        found.append((place, _record(row, row["id"] if has_ids else str(position), from_discord)))
    messages = oldest_first(native.read_records(found, context))
    if has_ids:
        return messages
    return [replace(message, id=str(position)) for position, message in enumerate(messages)]


def _of_one_channel(rows: list[tuple[str, Row]], context: ReadContext) -> list[tuple[str, Row]]:
    channels = {row["channel"] for _, row in rows if row.get("channel")}
    chosen = context.choose(channels) if channels else None
    if len(channels) <= 1:
        return rows
    for place, row in rows:
        if not row["channel"]:
            context.skipped.add("with no channel", place)
    return [(place, row) for place, row in rows if row["channel"] == chosen]


def read_rows(text: TextFile, header: Header, context: ReadContext) -> Iterator[tuple[str, Row]]:
    """Each row that holds a message, with its place."""
    width = len(header.cells)
    for line, cells in limits.counted(lambda: _filled_rows(text, header), text.size):
        if any(map(str.strip, cells[width:])):
            raise UnbraidError(
                f"line {line}: the row has {len(cells)} cells and the header {width}; "
                f"put quotes around text that holds {header.delimiter!r}"
            )
        cells += [""] * (width - len(cells))
        row = {name: cells[at].replace("\xa0", " ").strip() for name, at in header.columns.items()}
        if sum(bool(row[field]) for field in NEEDED) < 2:
            context.skipped.add("holding no message", f"line {line}")
        elif not row["time"]:
            context.skipped.add("with no time", f"line {line}")
        else:
            yield f"line {line}", row


def _filled_rows(text: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither empty nor the header again, with the line where it starts."""
    split = _split_at_tabs if _is_unquoted_tsv(text, header) else _split_as_csv
    for line, cells in split(text, header):
        if any(map(str.strip, cells)) and tuple(cells) != header.cells:
            yield line, cells


def _body(text: TextFile, header: Header) -> Iterator[str]:
    return islice(text.lines(), header.line + 1, None)


def _is_unquoted_tsv(text: TextFile, header: Header) -> bool:
    """Many programs write TSV with no quoting at all, so a quote in it may be only a quote."""
    if header.delimiter != "\t":
        return False
    return all(line.count("\t") == len(header.cells) - 1 for line in _body(text, header) if line)


def _split_at_tabs(text: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(_body(text, header), header.line + 2):
        yield number, [_unquoted(cell) for cell in line.split("\t")]


def _split_as_csv(text: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES))
    lines = (f"{line}\n" for line in _body(text, header))
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    start = first = header.line + 2
    try:
        for cells in reader:
            yield start, cells
            start = first + reader.line_num
    except csv.Error:
        raise UnbraidError(
            f'line {start}: a quoted cell is not closed properly; write a quote inside one as ""'
        ) from None


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell


def _record(row: Row, key: str, from_discord: bool) -> dict[str, Any]:
    """A row in the chat format."""
    author = row["author"] or row.get("author_id") or "unknown"
    found: dict[str, Any] = row | {"id": key, "author": author}
    # A column with gaps comes back from pandas as floats.
    for field in ("id", "reply_to", "thread"):
        found[field] = found.get(field, "").removesuffix(".0")
    day = row.get("date", "")
    if day != row["time"] and _CLOCK_ALONE.fullmatch(row["time"]):
        found["time"] = f"{day} {row['time']}".strip()
    mentions = re.split(r"[,;\[\]]", row.get("mentions", ""))
    found["mentions"] = [name.strip(" '\"@") for name in mentions]
    found["text"] = joined([row["text"], *_file_names(row.get("files", ""))])
    if from_discord:
        found["system"] = row["text"] in _DISCORD_NOTICES
        found["author_name"] = _DISCRIMINATOR.sub("", row["author"])
    return found


def _file_names(cell: str) -> Iterator[str]:
    for address in cell.split(","):
        name = unquote(address.partition("?")[0].rpartition("/")[2]).strip()
        if "." in name:
            yield f"[{name}]"
        elif "://" in address:
            yield "[file]"
