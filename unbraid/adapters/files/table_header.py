"""Finding a table's header, its delimiter and the column of each field."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.core.errors import UnbraidError

NEEDED = ("time", "author", "text")
# Each field's usual headers, the most telling first, without case, spaces or punctuation.
_HEADERS = {
    "time": "time timestamp datetime date createdat created sentat sent postedat posted ts when",
    "date": "date day",
    "author": "author authorname username user sender sendername from nick nickname speaker name "
    "displayname userid authorid",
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
_TITLE_LINES = 100


@dataclass(frozen=True, slots=True)
class Header:
    """A table's header: its line from 0, its cells, and the column of each field."""

    line: int
    delimiter: str
    cells: tuple[str, ...]
    columns: dict[str, int]

    @property
    def keys(self) -> list[str]:
        return [_key(cell) for cell in self.cells]

    @property
    def lacks(self) -> list[str]:
        return [field for field in NEEDED if field not in self.columns]


def find_header(head: str, context: ReadContext) -> Header | None:
    """The first line that names a time, an author and a text column. Above it is a title."""
    for header in _possible_headers(head, context):
        if header.lacks:
            continue
        for field in NEEDED:
            key = header.keys[header.columns[field]]
            if header.keys.count(key) > 1:
                raise UnbraidError(
                    f"line {header.line + 1}: two columns are headed {quoted(key)}; rename one"
                )
        return header
    return None


def lacking_column(head: str, context: ReadContext) -> str | None:
    """Why the line that is most like a header is not one."""
    best = min(_possible_headers(head, context), key=lambda header: len(header.lacks))
    if len(best.lacks) == len(NEEDED) or len(best.cells) == 1:
        return None
    cells, lacks = quoted(", ".join(best.cells)), " or the ".join(best.lacks)
    return f"line {best.line + 1}: no column of {cells} is the {lacks}"


def _possible_headers(head: str, context: ReadContext) -> Iterator[Header]:
    wanted = {field: names.split() for field, names in _HEADERS.items()}
    for field, name in zip(NEEDED, context.columns or (), strict=False):
        wanted[field] = [_key(name)]
    for number, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for delimiter in ",;\t|":
            reader = csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
            cells = next(reader, [])
            keys = [_key(cell) for cell in cells]
            columns = {}
            for field, names in wanted.items():
                if present := [name for name in names if name in keys]:
                    columns[field] = keys.index(present[0])
            yield Header(number, delimiter, tuple(cells), columns)


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.partition("(")[0].casefold())
