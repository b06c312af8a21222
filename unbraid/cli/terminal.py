"""The bot's views in a terminal, for the demo."""

from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.text import Text as Styled

from unbraid.bot.contract.view import ChannelName, Inline, Link, Quote, Text, View, When
from unbraid.core.message import Message
from unbraid.report.wording import one_line


def print_chat(title: str, messages: Sequence[Message]) -> None:
    """One line a message, cut at the terminal's edge."""
    console = Console()
    console.rule(title)
    for each in messages:
        said = Styled.assemble(
            (f"{each.time:%H:%M} ", "dim"), (f"{each.name}: ", "bold"), one_line(each.text)
        )
        console.print(said, no_wrap=True, overflow="ellipsis")
    console.print()


def print_view(view: View, *, channel: str, shift: timedelta) -> None:
    """Times are moved back by `shift`, and a link is shown as the id of its message."""

    def styled(span: Inline) -> tuple[str, str]:
        if isinstance(span, Link):
            return f"[{one_line(span.url)}]", "dim"
        if isinstance(span, When):
            return f"{span.time - shift + timedelta(milliseconds=1):%d %b %H:%M}", ""
        if isinstance(span, ChannelName):
            return f"#{one_line(channel).removeprefix('#')}", ""
        return span.text, "bold" if isinstance(span, Text | Quote) and span.bold else ""

    console = Console()
    console.rule(view.title)
    for section in view.sections:
        for line in section.lines:
            console.print(Styled.assemble(*map(styled, line)), style="dim" if section.minor else "")
        console.print()
