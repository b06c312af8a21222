"""The steps of the commands that read a saved chat, with what the terminal shows meanwhile."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from unbraid.adapters.files import Chat
from unbraid.core.message import Placement

if TYPE_CHECKING:
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.engine import Engine
    from unbraid.core.items import Item

_LONG_CHAT = 2_000


def remark_on(chat: Chat, *, has_period: bool) -> None:
    """Say what was left out of a chat, or was unclear in it."""
    for remark in _remarks(chat, has_period=has_period):
        typer.echo(f"unbraid: {remark}", err=True)


def _remarks(chat: Chat, *, has_period: bool) -> Iterable[str]:
    yield from chat.notes
    if total := sum(chat.skipped.values()):
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in chat.skipped.items())
        yield f"Skipped {total:,} {'record' if total == 1 else 'records'}: {reasons}."
    if not chat.messages:
        yield "There are no messages in that period." if has_period else "The chat has no messages."


def place(chat: Chat, engine: "Engine") -> list[Placement]:
    """Untangle it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = _is_progress_hidden(chat)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(f"Untangling {len(chat.messages):,} messages", total=len(chat.messages))
        return engine.untangle(
            chat.messages, progress=lambda done: bar.update(task, completed=done)
        )


def find_items(
    chat: Chat, placements: list[Placement], settings: "Settings", *, llm: bool = False
) -> list["Item"]:
    """Read it. Only with `llm` does any of it leave the machine."""
    from rich.console import Console

    from unbraid.core.items import Reader, quote_item
    from unbraid.core.items.status import decide_items

    console = Console(stderr=True, quiet=_is_progress_hidden(chat))
    with console.status("Looking for news and questions"):
        records = Reader.load(settings.model).read(chat.messages, placements)
    if llm:
        from unbraid.cli.language_model import ReadChat, review_chats

        return review_chats([ReadChat(chat.messages, placements, records)], settings)[0]
    by_id = {message.id: message for message in chat.messages}
    return [quote_item(record, by_id) for record in decide_items(records, by_id, placements)]


def _is_progress_hidden(chat: Chat) -> bool:
    return len(chat.messages) < _LONG_CHAT or not sys.stderr.isatty()


def print_all(pieces: Iterable[str], *, is_document: bool) -> None:
    """A document is UTF-8 wherever it is piped. A terminal gets what it can show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_for_terminal = not is_document and sys.stdout.isatty()
        sys.stdout.reconfigure(encoding=None if is_for_terminal else "utf-8", errors="replace")
    sys.stdout.writelines(pieces)
    sys.stdout.flush()
