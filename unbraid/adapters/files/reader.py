"""Check the options, read one channel or several, and keep the period that was asked for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from unbraid.adapters.files.building import build_chat
from unbraid.adapters.files.chat import Chat, DateOrder, ReadContext, quoted
from unbraid.adapters.files.decoding import check_encoding
from unbraid.adapters.files.formats import opened
from unbraid.adapters.files.origin import Audience
from unbraid.adapters.files.times import is_day_alone, read_times, zone_named
from unbraid.core.errors import UnbraidError

# What is read of an export with several channels, when none is named.
_Unnamed = Literal["one", "public", "all"]


@dataclass(frozen=True, slots=True)
class Export:
    """Several channels of one file.

    Attributes:
        name: The file's.
        chats: By name.
        left_out: The private channels and direct messages that were not read, by name.
    """

    name: str
    chats: dict[str, Chat]
    left_out: dict[str, Audience]


def read_export(
    path: Path, channels: Sequence[str] = (), *, private: bool = False, **options: Any
) -> Export:
    """The named channels, or else the only one, or else the public ones and any `private` ones.

    The options are `read_chat`'s.
    """
    return _read(path, channels, "all" if private else "public", **options)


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
    export = _read(
        Path(path),
        [channel] if channel else [],
        "one",
        since=since,
        until=until,
        timezone=timezone,
        dates=dates,
        encoding=encoding,
        columns=columns,
        bridges=bridges,
    )
    return next(iter(export.chats.values()))


def _read(
    path: Path,
    channels: Sequence[str],
    unnamed: _Unnamed,
    *,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    timezone: str = "UTC",
    dates: DateOrder | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    bridges: Sequence[str] = (),
) -> Export:
    _check_options(dates, encoding, columns)
    new_context = partial(
        ReadContext,
        name=re.sub(r"(\.raw)?\.\w+$", "", path.name),
        encoding=encoding,
        dates=dates,
        zone=zone_named(timezone),
        columns=tuple(columns) if columns else None,
        bridges=(bridges,) if isinstance(bridges, str) else tuple(bridges),
        public_only=unnamed == "public" and not channels,
    )
    blank = new_context()
    start, stop = _bound("--since", since, blank), _bound("--until", until, blank)
    if start and stop and start >= stop:
        raise UnbraidError("--since is not before --until; swap them")

    chats: list[Chat] = []
    left_out: dict[str, Audience] = {}
    with _errors_naming(path), opened(path) as read:
        if not channels:
            try:
                chats.append(build_chat(read(blank), blank))
            except UnbraidError:
                if unnamed == "one" or not blank.choices:
                    raise
                if unnamed == "public":
                    left_out = blank.audiences
                channels = [name for name in blank.choices if name not in left_out]
        for name in channels:
            context = new_context(channel=name)
            chats.append(build_chat(read(context), context))
        chats = [_in_period(chat, start, stop) for chat in _with_slack_address(chats)]
    return Export(new_context().name, {chat.name: chat for chat in chats}, left_out)


def _with_slack_address(chats: list[Chat]) -> list[Chat]:
    """Only a channel in which a file was shared tells the workspace's address."""
    origins = [chat.origin for chat in chats if chat.origin and chat.origin.platform == "slack"]
    addresses = {origin.space for origin in origins} - {""}
    if len(addresses) != 1:
        return chats
    [address] = addresses
    return [
        replace(chat, origin=replace(chat.origin, space=address)) if chat.origin else chat
        for chat in chats
    ]


def _in_period(chat: Chat, start: datetime | None, stop: datetime | None) -> Chat:
    if (start or stop) and not chat.dated:
        raise UnbraidError(
            "the log has no dates to select by; put its day in its name, as in 2024-03-25.log"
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


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnbraidError as error:
        raise UnbraidError(f"{path}: {error}") from None
    except OSError as error:
        cause = (error.strerror or "it cannot be read").lower()
        raise UnbraidError(f"{error.filename or path}: {cause}") from None
    except RecursionError:
        raise UnbraidError(
            f"{path}: the JSON is nested hundreds of levels deep, as no chat is"
        ) from None
