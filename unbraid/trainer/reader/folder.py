"""Putting a reader into a model folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from unbraid.core.engine.engine import Engine
from unbraid.core.items import Reader
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.reader.public import read_public_chats
from unbraid.trainer.reader.train import ReaderRecipe, adapt_reader, train_reader


def write_new_reader(
    data: Path, engine: Engine, output: Path, seed: int, report: Callable[[str], None]
) -> None:
    """Train a reader from nothing on the public chats in a folder."""
    report("Untangling the chats")
    chats = _untangled(read_public_chats(data), engine)
    train_reader(chats, ReaderRecipe(seed=seed), report).save(output)


def write_adapted_reader(
    start: Reader, chats: Sequence[ItemChat], engine: Engine, output: Path, seed: int
) -> None:
    """Adapt a reader to chats whose items are labelled. With no chats, it is copied."""
    model = start.model
    if chats:
        model = adapt_reader(model, _untangled(chats, engine), seed)
    model.save(output)


def _untangled(chats: Sequence[ItemChat], engine: Engine) -> list[ItemChat]:
    return [replace(chat, placements=tuple(engine.untangle(chat.messages))) for chat in chats]
