"""The chats that the shipped reader learns from. docs/training.md shows their layout."""

from collections.abc import Sequence
from pathlib import Path

from unbraid.adapters.files import read_chat
from unbraid.core.errors import UnbraidError
from unbraid.trainer.corpus import read_labelled
from unbraid.trainer.reader.labels import ItemChat, find_item_files, read_item_chat, with_labels
from unbraid.trainer.reader.proposals import read_proposals
from unbraid.trainer.reader.scripts import read_script
from unbraid.trainer.reader.variations import with_replies, with_threads


def read_training_chats(folder: Path, made_up: Sequence[Path] = ()) -> list[ItemChat]:
    """The public chats, the made-up ones beside them, and those of more folders."""
    chats = _read_public_chats(folder)
    chats += map(read_script, sorted((folder / "train" / "made-up").glob("*.txt")))
    return chats + read_scripts(made_up)


def read_scripts(folders: Sequence[Path]) -> list[ItemChat]:
    """The made-up channels of some folders."""
    chats: list[ItemChat] = []
    for folder in folders:
        if not any(folder.glob("*.txt")):
            raise UnbraidError(f"{folder}: holds no NAME.txt. Name a folder of scripts, or none.")
        chats += map(read_script, sorted(folder.glob("*.txt")))
    return chats


def read_stretches(folder: Path, labels: Path) -> list[ItemChat]:
    """The stretches of public chat that the files `SOURCE/CHANNEL-FIRST-COUNT.items` label."""
    chats = []
    for path in sorted(labels.glob("*/*-[0-9]*-[0-9]*.items")):
        channel, first, count = path.stem.rsplit("-", 2)
        source = folder / "train" / path.parent.name / f"{channel}.jsonl"
        messages = read_chat(source).messages[int(first) :][: int(count)]
        chats += _flat_and_threaded(with_labels(messages, path), source)
    if not chats:
        raise UnbraidError(
            f"{labels}: holds no SOURCE/CHANNEL-FIRST-COUNT.items. Name another folder, or none."
        )
    return chats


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
        channel = path.stem.rpartition("-")[0]
        chats += _flat_and_threaded(chat, folder / "train" / path.parent.name / f"{channel}.jsonl")
        for log in sorted((folder / "ubuntu-irc" / "train").glob(f"{path.stem}*.raw.txt"))[:1]:
            [gold] = read_labelled(log)
            chats.append(with_replies(chat, gold.parents))
    return chats + read_proposals(folder, "train")


def _flat_and_threaded(chat: ItemChat, source: Path) -> list[ItemChat]:
    if not source.with_suffix(".gold").is_file():
        return [chat]
    [gold] = read_labelled(source)
    return [chat, with_threads(chat, gold.conversation)]
