"""`unbraid export`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Sequence

    from unbraid.bot.contract.events import Channel
    from unbraid.bot.store import Store
    from unbraid.bot.views.tables import Cell, Row

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA_START = re.compile(r"[\s\u200b\ufeff]*[=+\-@＝＋－＠]")
# A spreadsheet that splits lines at semicolons or tabs finds cells inside a quoted text too.
_INNER_FORMULA = re.compile(r"""(?<=[;\t\n])(?=[ "]{0,9}(?:=|[+\-@][^;\t\n(|]{0,500}[(|]))""")


class Format(StrEnum):
    """The files' format, and their ending."""

    JSONL = "jsonl"
    CSV = "csv"


def export(
    folder: Annotated[Path, typer.Argument(help="Where the three files go.")] = Path("export"),
    form: Annotated[Format, typer.Option("--format", help="JSON Lines or CSV.")] = Format.JSONL,
    channel: Annotated[
        list[str] | None, typer.Option(help="Only this channel. Repeat it for more.", metavar="ID")
    ] = None,
) -> None:
    """Write the bot's items, kept answers and weekly stats, with secrets masked."""
    import asyncio

    try:
        asyncio.run(_export(folder, form, channel or ()))
    except OSError as error:
        raise UnbraidError(
            f"cannot write to {folder} ({error.strerror}): name another folder"
        ) from None


async def _export(folder: Path, form: Format, ids: "Sequence[str]") -> None:
    from unbraid.bot.runtime.settings import Settings
    from unbraid.bot.views.tables import TABLES, Table
    from unbraid.cli.stored import open_store
    from unbraid.core.words import count

    settings = Settings.load()
    async with open_store(settings) as store:
        channels = await _channels(store, ids)

        async def rows_of(table: Table) -> "AsyncIterator[Row]":
            for channel in channels:
                async for row in table.rows(store, channel, settings.retention_days):
                    yield row

        for name, table in TABLES.items():
            file = folder / f"{name}.{form}"
            written = await _write(file, form, table.columns, rows_of(table))
            typer.echo(f"{file}: {count(written, 'row')}")


async def _channels(store: "Store", ids: "Sequence[str]") -> "list[Channel]":
    """Those with the ids, or all. Any opt-out that is still pending in them is carried out."""
    from unbraid.bot.store import ingest
    from unbraid.bot.store.formats import all_channels
    from unbraid.bot.store.state import read_state

    known = [channel for channel in await all_channels(store) if channel != channel.space.outbox]
    if unknown := set(ids) - {channel.id for channel in known}:
        examples = ", ".join(channel.id for channel in known[:10]) or "none"
        raise UnbraidError(
            f"the bot has no channel with the id {min(unknown)!r}. It has: {examples}"
        )
    chosen = [channel for channel in known if not ids or channel.id in ids]
    for channel in chosen:
        if (await read_state(store, channel)).registered:
            await ingest.register(store, channel)
    return chosen


async def _write(
    file: Path, form: Format, columns: "Sequence[str]", rows: "AsyncIterator[Row]"
) -> int:
    import csv
    import io
    import json

    from unbraid.cli.stored import replacing

    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    written = 0
    encoding = "utf-8-sig" if form is Format.CSV else "utf-8"  # Excel needs the mark.
    with replacing(file) as binary, io.TextIOWrapper(binary, encoding, newline="") as output:
        sheet = csv.writer(output)
        if form is Format.CSV:
            sheet.writerow(columns)
        async for row in rows:
            if form is Format.CSV:
                sheet.writerow(_inert(row[column]) for column in columns)
            else:
                output.write(json.dumps(row) + "\n")
            written += 1
    return written


def _inert(cell: "Cell") -> "Cell":
    """An apostrophe makes a spreadsheet take a cell for text."""
    if not isinstance(cell, str):
        return cell
    text = _INNER_FORMULA.sub("'", _CONTROLS.sub(" ", cell))
    return f"'{text}" if _FORMULA_START.match(text) else text
