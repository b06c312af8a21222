"""The chats that the shipped reader learns from. docs/training.md shows their layout."""

from collections.abc import Sequence
from pathlib import Path

from unbraid.core.errors import UnbraidError
from unbraid.trainer.corpus import read_labelled
from unbraid.trainer.reader.labels import ItemChat, find_item_files, read_item_chat
from unbraid.trainer.reader.proposals import read_proposals
from unbraid.trainer.reader.scripts import read_script
from unbraid.trainer.reader.variations import with_replies, with_threads


def read_training_chats(folder: Path, made_up: Sequence[Path] = ()) -> list[ItemChat]:
    """The public chats, the made-up ones beside them, and those of more folders."""
    chats = _read_public_chats(folder)
    scripts = sorted((folder / "train" / "made-up").glob("*.txt"))
    for other in made_up:
        if not any(other.glob("*.txt")):
            raise UnbraidError(f"{other}: holds no NAME.txt. Name a folder of scripts, or none.")
        scripts += sorted(other.glob("*.txt"))
    return chats + [read_script(path) for path in scripts]


def _read_public_chats(folder: Path) -> list[ItemChat]:
    """Each labelled stretch as it is, and again with the threads or replies of its gold."""
    for needed in ("train-items", "train"):
        if not (folder / needed).is_dir():
            raise UnbraidError(
                f"{folder}: holds no {needed}/. docs/training.md shows the layout. "
                "To teach the reader your own chats, use `unbraid train --adapt`."
            )
    chats = []
    for path in find_item_files(sorted((folder / "train-items").iterdir())):
        chat = read_item_chat(path)
        chats.append(chat)
        channel = path.stem.rpartition("-")[0]
        source = folder / "train" / path.parent.name / f"{channel}.jsonl"
        if source.with_suffix(".gold").is_file():
            [gold] = read_labelled(source)
            chats.append(with_threads(chat, gold.conversation))
        for log in sorted((folder / "ubuntu-irc" / "train").glob(f"{path.stem}*.raw.txt"))[:1]:
            [gold] = read_labelled(log)
            chats.append(with_replies(chat, gold.parents))
    return chats + read_proposals(folder, "train")
