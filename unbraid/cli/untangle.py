"""`unbraid untangle`: a chat file in, its conversations and items out."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from unbraid.adapters.files import Chat, DateOrder, read_chat
from unbraid.adapters.files.times import zone_named
from unbraid.cli.engine import load_engine
from unbraid.core.engine.ranking import Device, EncoderName, Method
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Placement

if TYPE_CHECKING:
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.items import Item
    from unbraid.report.contents import Report

Format = Literal["text", "markdown", "jsonl", "items", "html"]

_SUFFIXES: dict[str, Format] = {
    ".md": "markdown",
    ".jsonl": "jsonl",
    ".html": "html",
    ".htm": "html",
}
_LONG_CHAT = 2_000
_MODEL = "The model"
_UNCLEAR = "Where the file is unclear"


def untangle(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            readable=False,
            help=(
                "A Slack export (zip or folder), a DiscordChatExporter file, an IRC log, a table, "
                "or JSON Lines."
            ),
        ),
    ],
    channel: Annotated[
        str | None, typer.Option(help="Which channel, where the export has several.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="The first day or time, such as 2024-03-25.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="The last day, or the time to stop before.")
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default, what -o's name ends in, or text.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", readable=False, help="Write to this file.")
    ] = None,
    timezone: Annotated[
        str, typer.Option(help="The zone to show times in, and of times that name none.")
    ] = "UTC",
    method: Annotated[
        Method, typer.Option(help="Or one paper's method alone.", rich_help_panel=_MODEL)
    ] = "fused",
    encoder: Annotated[
        EncoderName | None,
        typer.Option(help="By default, UNBRAID_ENCODER or static.", rich_help_panel=_MODEL),
    ] = None,
    device: Annotated[
        Device | None,
        typer.Option(help="By default, UNBRAID_DEVICE or auto.", rich_help_panel=_MODEL),
    ] = None,
    dates: Annotated[
        DateOrder | None, typer.Option(help="How to read 03/04/2024.", rich_help_panel=_UNCLEAR)
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="A code page, such as cp1251.", rich_help_panel=_UNCLEAR)
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="TIME,AUTHOR,TEXT", help="A table's headers.", rich_help_panel=_UNCLEAR
        ),
    ] = None,
    bridge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="An account that relays other people's messages. May be repeated.",
            rich_help_panel=_UNCLEAR,
        ),
    ] = None,
) -> None:
    """Untangle a saved chat into its conversations, and list its news and questions."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.report.contents import build_report
    from unbraid.report.jsonl import render_items, render_placements

    if output:
        _check_output(output, file)
    settings = Settings.load()
    chat = read_chat(
        file,
        channel=channel,
        since=since,
        until=until,
        timezone=timezone,
        dates=dates,
        encoding=encoding,
        columns=columns.split(",") if columns else None,
        bridges=bridge or settings.bridge_names,
    )
    for remark in _remarks(chat, has_period=bool(since or until)):
        typer.echo(f"unbraid: {remark}", err=True)
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    placements = _place(chat, settings, method, encoder, device) if chat.messages else []
    if form == "jsonl":
        _write(render_placements(placements), output, form)
        return
    items = _find_items(chat, placements, settings)
    if form == "items":
        _write(render_items(items), output, form)
        return
    report = build_report(
        chat.name, chat.messages, placements, items, zone=zone_named(timezone), dated=chat.dated
    )
    _write(_render(report, form, to_file=output is not None), output, form)


def _remarks(chat: Chat, *, has_period: bool) -> Iterable[str]:
    yield from chat.notes
    if total := sum(chat.skipped.values()):
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in chat.skipped.items())
        yield f"Skipped {total:,} {'record' if total == 1 else 'records'}: {reasons}."
    if not chat.messages:
        yield "There are no messages in that period." if has_period else "The chat has no messages."


def _place(
    chat: Chat,
    settings: "Settings",
    method: Method,
    encoder: EncoderName | None,
    device: Device | None,
) -> list[Placement]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = _is_progress_hidden(chat)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(f"Untangling {len(chat.messages):,} messages", total=len(chat.messages))
        engine = load_engine(settings, encoder=encoder, device=device, method=method)
        return engine.untangle(
            chat.messages, progress=lambda done: bar.update(task, completed=done)
        )


def _find_items(chat: Chat, placements: list[Placement], settings: "Settings") -> list["Item"]:
    from rich.console import Console

    from unbraid.core.items import Reader, quote_item

    console = Console(stderr=True, quiet=_is_progress_hidden(chat))
    with console.status("Looking for news and questions"):
        records = Reader.load(settings.model).read(chat.messages, placements)
    by_id = {message.id: message for message in chat.messages}
    return [quote_item(record, by_id) for record in records]


def _is_progress_hidden(chat: Chat) -> bool:
    return len(chat.messages) < _LONG_CHAT or not sys.stderr.isatty()


def _render(report: "Report", form: Format, *, to_file: bool) -> Iterable[str]:
    from rich.console import Console

    from unbraid.report.html import render_html
    from unbraid.report.markdown import render_markdown
    from unbraid.report.text import render_text

    if form == "html":
        return [render_html(report)]
    if form == "markdown":
        return render_markdown(report)
    console = Console()
    if to_file or not console.is_terminal:
        return render_text(report)
    coloured = bool(console.color_system) and not console.no_color
    return render_text(report, coloured=coloured, width=console.width)


def _check_output(output: Path, source: Path) -> None:
    """Fail before the long work, not after it."""
    try:
        if output.is_dir():
            raise UnbraidError(f"{output} is a folder; give -o a file's name")
        if not output.absolute().parent.is_dir():
            raise UnbraidError(
                f"{output}: its folder does not exist; make it, or give -o another name"
            )
        if output.is_file() and source.exists() and output.samefile(source):
            raise UnbraidError(f"{output} is the chat itself; give -o another name")
    except OSError as error:
        raise UnbraidError(f"{error.filename}: {error.strerror}") from None


def _write(pieces: Iterable[str], output: Path | None, form: Format) -> None:
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A document is UTF-8 wherever it is piped; a terminal gets what it can show.
            sys.stdout.reconfigure(
                encoding=None if form == "text" and sys.stdout.isatty() else "utf-8",
                errors="replace",
            )
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
        return
    document = "".join(pieces).encode(errors="replace")
    try:
        output.write_bytes(document)
    except OSError as error:
        raise UnbraidError(
            f"{output}: cannot write it ({error.strerror}); give -o another name"
        ) from None
    typer.echo(f"unbraid: Wrote {output}", err=True)
