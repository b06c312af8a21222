"""`unbraid untangle`: a chat file in, its conversations and items out."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from unbraid.adapters.files import read_chat
from unbraid.adapters.files.times import zone_named
from unbraid.cli import options, steps
from unbraid.cli.engine import load_engine
from unbraid.core.engine.ranking import Method
from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from unbraid.report.contents import Report

Format = Literal["text", "markdown", "jsonl", "items", "html"]

_SUFFIXES: dict[str, Format] = {
    ".md": "markdown",
    ".jsonl": "jsonl",
    ".html": "html",
    ".htm": "html",
}


def untangle(
    file: options.FileArgument,
    channel: options.ChannelOption = None,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default, what -o's name ends in, or text.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", readable=False, help="Write to this file.")
    ] = None,
    timezone: options.TimezoneOption = "UTC",
    method: Annotated[
        Method, typer.Option(help="Or one paper's method alone.", rich_help_panel=options.MODEL)
    ] = "fused",
    encoder: options.EncoderOption = None,
    device: options.DeviceOption = None,
    llm: Annotated[
        bool,
        typer.Option(
            "--llm",
            help="Send the chat to the language model of UNBRAID_LLM_URL, to be read there.",
            rich_help_panel=options.MODEL,
        ),
    ] = False,
    dates: options.DatesOption = None,
    encoding: options.EncodingOption = None,
    columns: options.ColumnsOption = None,
    bridge: options.BridgeOption = None,
) -> None:
    """Untangle a saved chat into its conversations, and list its news and questions."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.report.contents import build_report
    from unbraid.report.jsonl import render_items, render_placements

    if output:
        _check_output(output, file)
    settings = Settings.load()
    if llm and not settings.llm_url:
        raise UnbraidError("--llm needs a model: set UNBRAID_LLM_URL and UNBRAID_LLM_MODEL")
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
    steps.remark_on(chat, has_period=bool(since or until))
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    if llm and form == "jsonl":
        raise UnbraidError("--llm finds items, and jsonl has none: use --format items")
    placements = []
    if chat.messages:
        engine = load_engine(settings, encoder=encoder, device=device, method=method)
        placements = steps.place(chat, engine)
    if form == "jsonl":
        _write(render_placements(placements), output, form)
        return
    items = steps.find_items(chat, placements, settings, llm=llm)
    if form == "items":
        _write(render_items(items), output, form)
        return
    report = build_report(
        chat.name, chat.messages, placements, items, zone=zone_named(timezone), dated=chat.dated
    )
    _write(_render(report, form, to_file=output is not None), output, form)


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
        steps.print_all(pieces, is_document=form != "text")
        return
    document = "".join(pieces).encode(errors="replace")
    try:
        output.write_bytes(document)
    except OSError as error:
        raise UnbraidError(
            f"{output}: cannot write it ({error.strerror}); give -o another name"
        ) from None
    typer.echo(f"unbraid: Wrote {output}", err=True)
