"""`unbraid untangle`: a chat file in, its conversations and items out."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from unbraid.adapters.files import Export, read_chat, read_export
from unbraid.adapters.files.times import zone_named
from unbraid.cli import options, steps
from unbraid.cli.engine import load_engine
from unbraid.cli.progress import progress_bar
from unbraid.core.engine.ranking import Method
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Placement
from unbraid.report.wording import one_line

if TYPE_CHECKING:
    from unbraid.report.workspace import Workspace

Format = Literal["text", "markdown", "jsonl", "items", "html"]

_SUFFIXES: dict[str, Format] = {
    ".md": "markdown",
    ".jsonl": "jsonl",
    ".html": "html",
    ".htm": "html",
}
_SLACK_URL = re.compile(r"(?:https://)?([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?:/.*)?", re.IGNORECASE)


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
    slack_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Such as https://acme.slack.com, to link each message back to it."
        ),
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
    """Untangle a saved chat into its conversations, and list its news and questions.

    With -o report.html, every public channel of an export goes into one page.
    """
    from unbraid.bot.runtime.settings import Settings
    from unbraid.report.contents import build_report
    from unbraid.report.jsonl import render_placements
    from unbraid.report.workspace import Workspace

    if output:
        _check_output(output, file)
    slack_address = slack_url and _slack_address(slack_url)
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    settings = Settings.load()
    if llm and not settings.llm_url:
        raise UnbraidError("--llm needs a model: set UNBRAID_LLM_URL and UNBRAID_LLM_MODEL")
    if llm and form == "jsonl":
        raise UnbraidError("--llm finds items, and jsonl has none: use --format items")
    export = _read(
        file,
        channel or [],
        form,
        since=since,
        until=until,
        timezone=timezone,
        dates=dates,
        encoding=encoding,
        columns=columns.split(",") if columns else None,
        bridges=bridge or settings.bridge_names,
    )
    chats = export.chats
    steps.remark_on_all(export, has_period=bool(since or until))
    placements: dict[str, list[Placement]] = {name: [] for name in chats}
    engine = None
    if any(chat.messages for chat in chats.values()):
        engine = load_engine(settings, encoder=encoder, device=device, method=method)
        placements = steps.place_all(chats, engine)
    if form == "jsonl":
        _write(render_placements(placements), output, form)
        return
    items = steps.find_all_items(chats, placements, engine, settings, llm=llm)
    reports = []
    with progress_bar("Masking secrets in", steps.size_of(chats)) as advance:
        for name, chat in chats.items():
            report = build_report(
                name,
                chat.messages,
                placements[name],
                items[name],
                zone=zone_named(timezone),
                dated=chat.dated,
                link=partial(chat.link, slack_address=slack_address),
                is_private=chat.audience != "public",
            )
            reports.append(report)
            advance(len(chat.messages))
    name = reports[0].name if len(reports) == 1 else export.name
    workspace = Workspace(name, reports, len(export.left_out))
    _write(_render(workspace, form, to_file=output is not None), output, form)


def _read(file: Path, channels: list[str], form: Format, **reading: Any) -> Export:
    """Only a page can hold a whole export. For another format, the error lists the channels."""
    if not channels and form != "html":
        chat = read_chat(file, **reading)
        return Export(chat.name, {chat.name: chat}, {})
    export = read_export(file, channels, **reading)
    if not export.chats:
        raise UnbraidError(
            f"{file}: it holds no public channel; give --channel with any of: "
            + one_line(", ".join(export.left_out))
        )
    return export


def _slack_address(url: str) -> str:
    if not (found := _SLACK_URL.fullmatch(url.strip())):
        raise UnbraidError("--slack-url takes a workspace's address, as in https://acme.slack.com")
    return f"https://{found[1]}"


def _render(workspace: "Workspace", form: Format, *, to_file: bool) -> Iterator[str]:
    from rich.console import Console

    from unbraid.report.html import render_html
    from unbraid.report.jsonl import render_items
    from unbraid.report.markdown import render_markdown
    from unbraid.report.text import render_text

    reports, console = workspace.channels, Console()
    if form == "html":
        with progress_bar("Indexing", sum(len(each.messages) for each in reports)) as advance:
            page = render_html(workspace, advance)
        yield page
        return
    if form == "items":
        yield from render_items(reports)
        return
    for report in reports:
        if report is not reports[0]:
            yield "\n"
        if form == "markdown":
            yield from render_markdown(report)
        elif to_file or not console.is_terminal:
            yield from render_text(report)
        else:
            coloured = bool(console.color_system) and not console.no_color
            yield from render_text(report, coloured=coloured, width=console.width)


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
