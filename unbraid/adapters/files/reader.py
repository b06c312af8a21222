"""`read_chat`: check the options, read one channel, and keep the period that was asked for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from unbraid.adapters.files.building import build_chat
from unbraid.adapters.files.chat import Chat, DateOrder, ReadContext, quoted
from unbraid.adapters.files.decoding import check_encoding
from unbraid.adapters.files.formats import read_path
from unbraid.adapters.files.times import is_day_alone, read_times, zone_named
from unbraid.core.errors import UnbraidError


class SeveralChannelsError(UnbraidError):
    """An export holds these `channels`, and none was named."""

    def __init__(self, text: str, channels: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.channels = channels


def read_channels(path: Path, **options: Any) -> dict[str, Chat]:
    """Every channel of an export by its name, or the only one. The options are `read_chat`'s."""
    try:
        chat = read_chat(path, **options)
    except SeveralChannelsError as several:
        options.pop("channel", None)
        return {name: read_chat(path, channel=name, **options) for name in several.channels}
    return {chat.name: chat}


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
    bridges: Sequence[str] = (),
) -> Chat:
    """Read one channel from a Slack or Discord export, an IRC log, a table or the chat format.

    Args:
        path: A file, a zip or a folder.
        channel: Which channel, where there are several.
        since: Leave out messages before this time.
        until: Leave out messages from this time on. A day alone, such as "2024-03-25", is kept.
        timezone: The zone of times that name none, in the file and in `since` and `until`.
        dates: How to read 03/04/2024, where no other row of the file settles it.
        encoding: The code page of a file that is not Unicode, where the guess is wrong.
        columns: The headers of a table's time, author and text columns, where they are unusual.
        bridges: The names or ids of bots and webhooks that speak for people.

    Raises:
        UnbraidError: The file is unreadable or ambiguous. It names the place and the way out.
    """
    path = Path(path)
    _check_options(dates, encoding, columns)
    context = ReadContext(
        name=re.sub(r"(\.raw)?\.\w+$", "", path.name),
        channel=channel,
        encoding=encoding,
        dates=dates,
        zone=zone_named(timezone),
        columns=tuple(columns) if columns else None,
        bridges=(bridges,) if isinstance(bridges, str) else tuple(bridges),
    )
    start, stop = _bound("--since", since, context), _bound("--until", until, context)
    if start and stop and start >= stop:
        raise UnbraidError("--since is not before --until; swap them")
    chat = _read_whole(path, context)
    if (start or stop) and not chat.dated:
        raise UnbraidError(
            f"{path}: the log has no dates to select by; "
            "put its day in its name, as in 2024-03-25.log"
        )
    messages = chat.messages
    if start:
        messages = tuple(message for message in messages if message.time >= start)
    if stop:
        messages = tuple(message for message in messages if message.time < stop)
    return replace(chat, messages=messages)


def _check_options(
    dates: DateOrder | None, encoding: str | None, columns: Sequence[str] | None
) -> None:
    if columns is not None and len(columns) != 3:
        raise UnbraidError(
            "--columns takes the headers of the time, author and text columns, "
            "such as When,Who,What"
        )
    if dates not in (None, "day-first", "month-first"):
        raise UnbraidError(f"--dates {quoted(dates)} is unknown; give day-first or month-first")
    if encoding:
        check_encoding(encoding)


def _bound(option: str, value: datetime | str | None, context: ReadContext) -> datetime | None:
    if not isinstance(value, str):
        return value.replace(tzinfo=context.zone) if value and value.tzinfo is None else value
    [moment] = read_times([(option, value)], context)
    return moment + timedelta(days=1) if option == "--until" and is_day_alone(value) else moment


def _read_whole(path: Path, context: ReadContext) -> Chat:
    try:
        return build_chat(read_path(path, context), context)
    except UnbraidError as error:
        if context.choices and not context.channel:
            raise SeveralChannelsError(f"{path}: {error}", context.choices) from None
        raise UnbraidError(f"{path}: {error}") from None
    except OSError as error:
        cause = (error.strerror or "it cannot be read").lower()
        raise UnbraidError(f"{error.filename or path}: {cause}") from None
    except RecursionError:
        raise UnbraidError(
            f"{path}: the JSON is nested hundreds of levels deep, as no chat is"
        ) from None
