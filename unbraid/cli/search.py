"""`unbraid search`: a chat file and some words in, the best hits out."""

from typing import Annotated, Literal

import typer

from unbraid.adapters.files import read_channels
from unbraid.adapters.files.times import zone_named
from unbraid.cli import options, steps
from unbraid.cli.engine import load_engine


def search(
    file: options.FileArgument,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="WORDS",
            help="Words, '\"a phrase\"', and any of in:CHANNEL from:NAME is:solved.",
        ),
    ],
    limit: Annotated[int, typer.Option(min=1, help="The most hits to show.")] = 10,
    form: Annotated[
        Literal["text", "jsonl"], typer.Option("--format", help="jsonl is a line for each hit.")
    ] = "text",
    channel: Annotated[str | None, typer.Option(help="Search only this channel.")] = None,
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
    chats = read_channels(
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
    engine, channels = load_engine(settings, encoder=encoder, device=device), {}
    for name, chat in chats.items():
        if chat.messages or len(chats) == 1:
            steps.remark_on(chat, has_period=bool(since or until))
        placements = steps.place(chat, engine)
        channels[name] = (chat.messages, placements, steps.find_items(chat, placements, settings))
    found = MemorySearch(channels, engine)
    hits = [(group, found.follow_up(group)) for group in found.groups(query, limit)]
    if not hits:
        typer.echo("unbraid: Nothing was found.", err=True)
        raise typer.Exit(1)
    zones = {name: zone_named(timezone) if chat.dated else None for name, chat in chats.items()}
    render = render_json_lines if form == "jsonl" else render_hits
    steps.print_all(render(hits, query, zones), is_document=form == "jsonl")
