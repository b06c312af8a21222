"""A folder of logs, as ZNC and most clients keep them: a file for each channel and day."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePosixPath

from unbraid.adapters.files import limits
from unbraid.adapters.files.archive import InputFile, checked_size
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.decoding import TextFile
from unbraid.adapters.files.irc.log import filled_lines, is_log, read_log
from unbraid.adapters.files.irc.stamps import day_in_name, without_day
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_LOG_SUFFIX = re.compile(r"(?:\.raw|\.ascii)?\.(?:log|txt|weechatlog)(?=$|\.\d)", re.IGNORECASE)


def channel_files(files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """The files that are named like logs, by channel: their path without its day and suffix."""
    by_path: defaultdict[PurePosixPath, list[InputFile]] = defaultdict(list)
    for file in files:
        if _LOG_SUFFIX.search(file.path.name):
            undated = PurePosixPath(without_day(_LOG_SUFFIX.sub("", str(file.path))))
            parts = [part.strip("-_. ") for part in undated.parts]
            by_path[PurePosixPath(*parts)].append(file)
    uses = Counter(path.name for path in by_path)
    channels = {}
    for path, logs in by_path.items():
        channels[path.name if uses[path.name] == 1 else "/".join(path.parts[1:])] = logs
    return channels


def read_folder(files: Sequence[InputFile], context: ReadContext) -> list[Message]:
    """Read one channel's logs. An id is a file's day or name, and a line's number from 0."""
    size = checked_size(files)
    texts = [TextFile(file, context) for file in files]
    limits.counted(lambda: chain.from_iterable(map(filled_lines, texts)), size)
    if not any(is_log(text.first_lines()) for text in texts) and size:
        raise UnbraidError(f"{quoted(files[0].path.name)} is no IRC log; give one chat file")
    messages = []
    for file, text in zip(files, texts, strict=True):
        day = day_in_name(file.path.name) or day_in_name("/".join(file.path.parts[-4:]))
        prefix = day or "_".join(file.path.stem.split())
        for message in read_log(text, context, day, file.path.name):
            messages.append(replace(message, id=f"{prefix}.{message.id}"))
    return messages
