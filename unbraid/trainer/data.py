"""What the engine learns from: labelled chats and made-up scripts, each with its variations."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import numpy as np

from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat, read_labelled
from unbraid.trainer.linker.items import with_item_conversations
from unbraid.trainer.linker.self_supervision import with_mentions_as_labels
from unbraid.trainer.linker.variations import layouts, variations
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.reader.scripts import read_script

FOLDS = 2
_CONTEXT = 128  # unlabelled messages kept before a chat's labelled ones
_LONGEST_SILENCE = timedelta(days=7)
_FEW_LINKS = 0.2  # of the messages whose conversation is labelled
_MANY_CHATS = 50
_ITEM_LINE = re.compile(rb"^= [\w, ]+ \| (?:ask|news|talk) \| ", re.MULTILINE)


@dataclass(frozen=True)
class Family:
    """A chat, which comes first, and its variations. All are in one fold."""

    chats: tuple[LabelledChat, ...]
    fold: int

    @property
    def original(self) -> LabelledChat:
        return self.chats[0]

    def as_written(self, chat: LabelledChat) -> list[Message]:
        """A variation's messages, each as the original has it, if it does."""
        originals = {each.id: each for each in self.original.messages}
        return [originals.get(each.id, each) for each in chat.messages]


@dataclass(frozen=True)
class TrainingData:
    """Chats and made-up scripts to learn from, and chats that choose the best epoch."""

    train: tuple[LabelledChat, ...]
    dev: tuple[LabelledChat, ...]
    scripts: tuple[ItemChat, ...] = ()

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        """A folder that holds `train/` gives that and its `dev/`, never its `test/`.

        One with made-up scripts, `NAME.txt`, gives those. Any other path is for training.
        """
        train, dev = [], []
        scripts: list[ItemChat] = []
        for path in paths:
            if found := _scripts_in(path):
                scripts += map(read_script, found)
                continue
            split = (path / "train").is_dir()
            train += read_labelled(path / "train" if split else path)
            dev += read_labelled(path / "dev") if split and (path / "dev").is_dir() else []
        return cls(tuple(map(_without_stray_links, train)), tuple(dev), tuple(scripts))

    def with_items(self, chats: Sequence[ItemChat]) -> Self:
        """Label, by their items, those chats that have items and no other labels."""
        by_messages = {chat.messages: chat for chat in chats}
        train = []
        for chat in self.train:
            items = None if chat.conversation or chat.parents else by_messages.get(chat.messages)
            labelled = with_item_conversations(items) if items else chat
            train.append(replace(labelled, source=chat.source))
        return replace(self, train=tuple(train))

    def shown(self, seed: int) -> list[Family]:
        """Every chat that has or can be given labels, as the engine's models are shown it."""
        random = np.random.default_rng(seed % 2**64)
        groups = []
        for chat in map(for_linker, self.train):
            if not chat.conversation and not chat.parents:
                chat = with_mentions_as_labels(chat)
            if chat.conversation or chat.parents:
                groups.append((chat, *variations(chat, random)))
        groups += [tuple(layouts(script, random)) for script in self.scripts]
        return list(map(Family, groups, _folds([group[0] for group in groups])))


def for_linker(chat: LabelledChat) -> LabelledChat:
    """The labelled part of a chat, without notices."""
    return _without_revivals(chat.spoken().trimmed(_CONTEXT))


def _scripts_in(path: Path) -> list[Path]:
    """Other text files, such as IRC logs or a licence, have no script's line for an item."""
    files = sorted(path.glob("*.txt"))
    return [each for each in files if _ITEM_LINE.search(each.read_bytes())]


def _folds(chats: Sequence[LabelledChat]) -> list[int]:
    """A community stays in one fold, to be new to that fold's scout, unless it has many chats."""
    counts = Counter(chat.source for chat in chats)
    units: list[str | int] = []
    sizes = Counter[str | int]()
    for number, chat in enumerate(chats):
        is_split = counts[chat.source] > _MANY_CHATS or len(counts) == 1
        units.append(number if is_split else chat.source)
        sizes[units[-1]] += len(chat.conversation)
    fold_of: dict[str | int, int] = {}
    filled = [0] * FOLDS
    for unit, size in sizes.most_common():
        if isinstance(unit, int):
            fold_of[unit] = unit % FOLDS
        else:
            fold_of[unit] = filled.index(min(filled))
            filled[fold_of[unit]] += size
    return [fold_of[unit] for unit in units]


def _without_stray_links(chat: LabelledChat) -> LabelledChat:
    """A chat with links teaches only its linked messages, which would waste most of these."""
    has_few = len(chat.parents) < _FEW_LINKS * len(chat.conversation)
    return replace(chat, parents={}) if has_few else chat


def _without_revivals(chat: LabelledChat) -> LabelledChat:
    """People reuse a topic's name for a new question weeks later.

    Where no link says otherwise, that is a new one.
    """
    if chat.parents:
        return chat
    latest: dict[str, tuple[datetime, str]] = {}
    conversation = {}
    for message in chat.messages:
        if (label := chat.conversation.get(message.id)) is not None:
            time, opener = latest.get(label, (message.time, message.id))
            conversation[message.id] = (
                opener if message.time - time < _LONGEST_SILENCE else message.id
            )
            latest[label] = (message.time, conversation[message.id])
    return replace(chat, conversation=conversation)
