"""A folder of DiscordChatExporter's CSV, where only a file's name says which channel it holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from unbraid.adapters.files import table, table_header
from unbraid.adapters.files.archive import InputFile, checked_size
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.decoding import TextFile
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

# Such as "Server - Category - channel [id] (after 2024-03-25) [part 2].csv".
_FILE_NAME = re.compile(
    r"(?P<place>.{1,255}?) \[(?P<id>\d{1,20})\](?: \([^)]{1,40}\))?(?: \[part (?P<part>\d{1,9})\])?"
    r"\.csv",
    re.IGNORECASE,
)
_DIRECT = "Direct Messages - "


def channel_files(files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """Each channel's parts in their order, by its name."""
    parts: defaultdict[str, list[tuple[int, InputFile]]] = defaultdict(list)
    names = {}
    for file in files:
        if named := _FILE_NAME.fullmatch(file.path.name):
            parts[named["id"]].append((int(named["part"] or 1), file))
            names[named["id"]] = named["place"].rpartition(" - ")[2]
    uses = Counter(names.values())
    channels = {}
    for channel, name in names.items():
        in_order = sorted(parts[channel], key=lambda part: part[0])
        channels[name if uses[name] == 1 else f"{name}-{channel}"] = [file for _, file in in_order]
    return channels


def read_folder(channels: dict[str, list[InputFile]], context: ReadContext) -> list[Message]:
    """Read the parts of one channel as one table."""
    for name, files in channels.items():
        if files[0].path.name.startswith(_DIRECT):
            context.audiences[name] = "direct"
    files = channels[context.choose(channels)]
    checked_size(files)
    rows = []
    for file in files:
        name, text = quoted(file.path.name), TextFile(file, context)
        try:
            header = table_header.find_header(text.head(), context)
            if header is None:
                raise UnbraidError("line 1: the header is missing; export the channel again")
            for place, row in table.read_rows(text, header, context):
                rows.append((f"{name}, {place}", row))
        except UnbraidError as error:
            raise UnbraidError(f"{name}, {error}") from None
    return table.messages_of(rows, context, from_discord=True)
