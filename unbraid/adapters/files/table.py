"""CSV and TSV files with time, author and text columns, DiscordChatExporter's among them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from urllib.parse import unquote

from unbraid.adapters.files import limits, native
from unbraid.adapters.files.chat import Reading, oldest_first, quoted
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

# Each field's usual headers, the most telling first, without case, spaces or punctuation.
_HEADERS = {
    "time": "time timestamp datetime date createdat created sentat sent postedat posted ts when",
    "date": "date day",
    "author": (
        "author authorname username user sender sendername from nick nickname speaker name displayname userid authorid"
    ),
    "author_id": "authorid userid",
    "text": "text content messagetext messagecontent message body msg comment",
    "id": "id messageid msgid ts",
    "reply_to": "replyto replytoid inreplyto parentid",
    "thread": "thread threadid threadts",
    "mentions": "mentions",
    "bot": "bot isbot",
    "system": "system issystem",
    "channel": "channel channelname",
    "files": "attachments",
}
_NEEDED = ("time", "author", "text")
_TITLE_LINES = 100
_CLOCK_ALONE = re.compile(
    r"\d\d?:\d\d[\d:.,]*\s?(?:[ap]\.?m\.?)?\s?(?:z|utc|[+-][\d:]+)?", re.IGNORECASE
)
_DISCRIMINATOR = re.compile(r"#\d{4}$")
_DISCORD_NOTICES = frozenset({"Joined the server.", "Pinned a message.", "Started a thread."})


@dataclass(frozen=True, slots=True)
class Header:
    """A table's header: its line from 0, its cells, and the column of each field."""

    line: int
    delimiter: str
    cells: tuple[str, ...]
    columns: dict[str, int]

    @property
    def lacks(self) -> list[str]:
        return [field for field in _NEEDED if field not in self.columns]


def find_header(text: str, reading: Reading) -> Header | None:
    """The first line that names a time, an author and a text column. What is above it is a title."""
    for header in _possible_headers(text, reading):
        if not header.lacks:
            keys = [_key(cell) for cell in header.cells]
            if twice := [
                key for field in _NEEDED if keys.count(key := keys[header.columns[field]]) > 1
            ]:
                raise UnbraidError(
                    f"line {header.line + 1}: two columns are headed {quoted(twice[0])}; rename one"
                )
            return header
    return None


def lacking_column(text: str, reading: Reading) -> str | None:
    """Why the line that is most like a header is not one."""
    best = min(_possible_headers(text, reading), key=lambda header: len(header.lacks), default=None)
    if best is None or len(best.lacks) == len(_NEEDED) or len(best.cells) == 1:
        return None
    return f"line {best.line + 1}: no column of {quoted(', '.join(best.cells))} is the {' or the '.join(best.lacks)}"


def _possible_headers(text: str, reading: Reading) -> Iterator[Header]:
    wanted = {field: names.split() for field, names in _HEADERS.items()}
    if reading.columns:
        wanted |= {
            field: [_key(name)] for field, name in zip(_NEEDED, reading.columns, strict=True)
        }
    for number, line in enumerate(islice(io.StringIO(text[: 1 << 20]), _TITLE_LINES)):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader(
                    [line[:10_000].replace("\r", "")], delimiter=delimiter, skipinitialspace=True
                ),
                [],
            )
            keys = [_key(cell) for cell in cells]
            found = {
                field: [keys.index(name) for name in names if name in keys]
                for field, names in wanted.items()
            }
            yield Header(
                number, delimiter, tuple(cells), {field: at[0] for field, at in found.items() if at}
            )


def read_table(text: str, header: Header, reading: Reading) -> list[Message]:
    """Read the rows under a header. Without an id column, messages are numbered from 0 in order of time."""
    rows = list(_rows(text, header, reading))
    if channels := {row["channel"] for _, row in rows if row.get("channel")}:
        chosen = reading.choose(channels)
        rows = [
            (place, row) for place, row in rows if len(channels) == 1 or row["channel"] == chosen
        ]
    numbered = not any(row.get("id") for _, row in rows)
    from_discord = {"authorid", "reactions"} <= set(map(_key, header.cells))
    found = [
        (place, _record(row, str(at) if numbered else row["id"], from_discord))
        for at, (place, row) in enumerate(rows)
    ]
    messages = oldest_first(native.read_records(found, reading))
    return (
        [replace(message, id=str(at)) for at, message in enumerate(messages)]
        if numbered
        else messages
    )


def _rows(text: str, header: Header, reading: Reading) -> Iterator[tuple[str, dict[str, str]]]:
    width = len(header.cells)
    for count, (line, cells) in enumerate(_cells(text, header), 1):
        limits.check_count(count)
        if not any(map(str.strip, cells)) or tuple(cells) == header.cells:
            continue
        if any(map(str.strip, cells[width:])):
            raise UnbraidError(
                f"line {line}: the row has {len(cells)} cells and the header {width}; "
                f"put quotes around text that holds {header.delimiter!r}"
            )
        row = {
            field: cells[at].replace("\xa0", " ").strip() if at < len(cells) else ""
            for field, at in header.columns.items()
        }
        if sum(bool(row[field]) for field in _NEEDED) < 2:
            reading.skipped["holding no message"] += 1
        elif not row["time"]:
            reading.skipped["with no time"] += 1
        else:
            yield f"line {line}", row


def _cells(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line where it starts."""
    limits.check_count(
        text.count("\n") // 10
    )  # before splitting, and generous, since one row may have many lines
    first = header.line + 2
    lines = text.split("\n")[header.line + 1 :]
    # Many programs write TSV with no quoting at all, so a quote in it may be only a quote.
    if header.delimiter == "\t" and all(
        line.count("\t") == len(header.cells) - 1 for line in lines if line
    ):
        yield from enumerate(
            ([_unquoted(cell) for cell in line.split("\t")] for line in lines), first
        )
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES))
    reader = csv.reader(
        (f"{line}\n" for line in lines),
        delimiter=header.delimiter,
        skipinitialspace=True,
        strict=True,
    )
    start = first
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


def _record(row: dict[str, str], key: str, from_discord: bool) -> dict[str, Any]:
    """A row in the chat format."""
    found: dict[str, Any] = row | {
        "id": key,
        "author": row["author"] or row.get("author_id") or "unknown",
    }
    for field in (
        "id",
        "reply_to",
        "thread",
    ):  # A column with gaps comes back from pandas as floats.
        found[field] = found.get(field, "").removesuffix(".0")
    if _CLOCK_ALONE.fullmatch(row["time"]):
        found["time"] = f"{row.get('date', '')} {row['time']}".strip()
    found["mentions"] = [
        name.strip(" '\"@") for name in re.split(r"[,;\[\]]", row.get("mentions", ""))
    ]
    found["text"] = "\n".join(
        filter(None, (row["text"], *_file_names(row.get("files", "").split(","))))
    )
    if from_discord:
        found |= {
            "system": row["text"] in _DISCORD_NOTICES,
            "author_name": _DISCRIMINATOR.sub("", row["author"]),
        }
    return found


def _file_names(addresses: Sequence[str]) -> Iterator[str]:
    names = (unquote(address.partition("?")[0].rpartition("/")[2]).strip() for address in addresses)
    return (f"[{name}]" for name in names if "." in name)


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.partition("(")[0].casefold())
