"""The options of the commands that read a saved chat."""

from pathlib import Path
from typing import Annotated

import typer

from unbraid.adapters.files import DateOrder
from unbraid.core.engine.ranking import Device, EncoderName

MODEL = "The model"
_UNCLEAR = "Where the file is unclear"

FileArgument = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        readable=False,
        help=(
            "A Slack export (zip or folder), a DiscordChatExporter file, an IRC log, a table, "
            "or JSON Lines."
        ),
    ),
]
ChannelOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Which channel, where the export has several. May be repeated."
    ),
]
SinceOption = Annotated[str | None, typer.Option(help="The first day or time, such as 2024-03-25.")]
UntilOption = Annotated[str | None, typer.Option(help="The last day, or the time to stop before.")]
TimezoneOption = Annotated[
    str, typer.Option(help="The zone to show times in, and of times that name none.")
]
EncoderOption = Annotated[
    EncoderName | None,
    typer.Option(help="By default, UNBRAID_ENCODER or multilingual.", rich_help_panel=MODEL),
]
DeviceOption = Annotated[
    Device | None,
    typer.Option(help="By default, UNBRAID_DEVICE or auto.", rich_help_panel=MODEL),
]
DatesOption = Annotated[
    DateOrder | None, typer.Option(help="How to read 03/04/2024.", rich_help_panel=_UNCLEAR)
]
EncodingOption = Annotated[
    str | None, typer.Option(help="A code page, such as cp1251.", rich_help_panel=_UNCLEAR)
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(metavar="TIME,AUTHOR,TEXT", help="A table's headers.", rich_help_panel=_UNCLEAR),
]
BridgeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="An account that relays other people's messages. May be repeated.",
        rich_help_panel=_UNCLEAR,
    ),
]
