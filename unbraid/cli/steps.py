"""The steps of the commands that read a saved chat, with what the terminal shows meanwhile."""

import io
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import typer

from unbraid.adapters.files import Chat, Export
from unbraid.cli.progress import progress_bar
from unbraid.core.message import Placement
from unbraid.report.wording import one_line

if TYPE_CHECKING:
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.engine import Engine
    from unbraid.core.items import Item, ItemRecord

_NAMES_SHOWN = 10


def remark_on_all(export: Export, *, has_period: bool) -> None:
    """Say what was left out of an export, or was unclear in it."""
    remarks = []
    for name, chat in export.chats.items():
        place = f"#{name}: " if len(export.chats) > 1 else ""
        remarks += [place + remark for remark in _remarks(chat)]
    if names := list(export.left_out):
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
        private = ", ".join(names[:_NAMES_SHOWN]) + more
        remarks.append(f"Left out, as they are private: {private}. --channel can name them.")
    if not size_of(export.chats):
        remarks.append(
            "There are no messages in that period." if has_period else "The chat has no messages."
        )
    for remark in remarks:
        typer.echo(f"unbraid: {one_line(remark)}", err=True)


def _remarks(chat: Chat) -> Iterable[str]:
    yield from chat.notes
    if total := sum(chat.skipped.values()):
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in chat.skipped.items())
        yield f"Skipped {total:,} {'record' if total == 1 else 'records'}: {reasons}."


def size_of(chats: Mapping[str, Chat]) -> int:
    """How many messages they have in all."""
    return sum(len(chat.messages) for chat in chats.values())


def place_all(chats: Mapping[str, Chat], engine: "Engine") -> dict[str, list[Placement]]:
    """Untangle each."""
    with progress_bar("Untangling", size_of(chats)) as advance:
        return {name: _place(chat, engine, advance) for name, chat in chats.items()}


def _place(chat: Chat, engine: "Engine", advance: Callable[[int], None]) -> list[Placement]:
    told = 0

    def tell(done: int) -> None:
        nonlocal told
        advance(done - told)
        told = done

    placements = engine.untangle(chat.messages, progress=tell)
    tell(len(chat.messages))
    return placements


def find_all_items(
    chats: Mapping[str, Chat],
    placements: Mapping[str, list[Placement]],
    engine: "Engine | None",
    settings: "Settings",
    *,
    llm: bool = False,
) -> dict[str, list["Item"]]:
    """Read each. Only with `llm` does any of them leave the machine."""
    from unbraid.core.items import Reader, quote_item
    from unbraid.core.items.status import decide_items

    reader = Reader.load(settings.model, engine.multilingual if engine else None)
    records: dict[str, list[ItemRecord]] = {}
    with progress_bar("Looking for news and questions in", size_of(chats)) as advance:
        for name, chat in chats.items():
            records[name] = reader.read(chat.messages, placements[name])
            advance(len(chat.messages))
    if llm:
        from unbraid.cli.language_model import ReadChat, review_chats

        read = [ReadChat(chats[name].messages, placements[name], records[name]) for name in chats]
        return dict(zip(chats, review_chats(read, settings), strict=True))
    items = {}
    for name, chat in chats.items():
        by_id = {message.id: message for message in chat.messages}
        decided = decide_items(records[name], by_id, placements[name])
        items[name] = [quote_item(record, by_id) for record in decided]
    return items


def print_all(pieces: Iterable[str], *, is_document: bool) -> None:
    """A document is UTF-8 wherever it is piped. A terminal gets what it can show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_for_terminal = not is_document and sys.stdout.isatty()
        sys.stdout.reconfigure(encoding=None if is_for_terminal else "utf-8", errors="replace")
    sys.stdout.writelines(pieces)
    sys.stdout.flush()
