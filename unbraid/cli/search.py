"""`unbraid search`: a chat file and some words in, the best hits out."""

from typing import Annotated, Literal

import typer

from unbraid.adapters.files import read_export
from unbraid.adapters.files.times import zone_named
from unbraid.cli import options, steps
from unbraid.cli.engine import load_engine


def search(
    file: options.FileArgument,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="WORDS",
            help="Words, '\"a phrase\"', and filters: in:CHANNEL from:NAME is:open since:DAY.",
        ),
    ],
    limit: Annotated[int, typer.Option(min=1, help="The most hits to show.")] = 10,
    form: Annotated[
        Literal["text", "jsonl"], typer.Option("--format", help="jsonl is a line for each hit.")
    ] = "text",
    channel: options.ChannelOption = None,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    timezone: options.TimezoneOption = "UTC",
    encoder: options.EncoderOption = None,
    device: options.DeviceOption = None,
    dates: options.DatesOption = None,
    encoding: options.EncodingOption = None,
    columns: options.ColumnsOption = None,
    bridge: options.BridgeOption = None,
) -> None:
    """Find questions, answers and messages in all the channels of a saved chat."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.search import SearchQuery
    from unbraid.core.search.memory import MemorySearch
    from unbraid.report.hits import render_hits, render_json_lines

    settings, query = Settings.load(), SearchQuery.parse(" ".join(words))
    export = read_export(
        file,
        channel or [],
        private=True,
        since=since,
        until=until,
        timezone=timezone,
        dates=dates,
        encoding=encoding,
        columns=columns.split(",") if columns else None,
        bridges=bridge or settings.bridge_names,
    )
    steps.remark_on_all(export, has_period=bool(since or until))
    chats, engine = export.chats, load_engine(settings, encoder=encoder, device=device)
    placements = steps.place_all(chats, engine)
    items = steps.find_all_items(chats, placements, engine, settings)
    channels = {name: (chats[name].messages, placements[name], items[name]) for name in chats}
    found = MemorySearch(channels, engine).results(query, limit)
    if not found:
        typer.echo("unbraid: Nothing was found.", err=True)
        raise typer.Exit(1)
    zones = {name: zone_named(timezone) if chat.dated else None for name, chat in chats.items()}
    render = render_json_lines if form == "jsonl" else render_hits
    steps.print_all(render(found, query, zones), is_document=form == "jsonl")
