"""Labelled chats: the Ubuntu IRC corpus as published, and chat files with a `.gold` file."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from unbraid.adapters.files import read_chat
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_ANNOTATION = ".annotation.txt"


@dataclass(frozen=True)
class LabelledChat:
    """A chat, and what is known of some of its messages, by id. An opener is its own parent.

    If `only_answers` to other people are labelled, it cannot teach how common those are.
    Its `source` is the name of its folder, and stands for its community.
    """

    name: str
    messages: tuple[Message, ...]
    conversation: Mapping[str, str] = field(default_factory=dict)
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    only_answers: bool = False
    source: str = ""

    def spoken(self) -> "LabelledChat":
        """The chat without its notices, as the engine's models see it."""
        return replace(self, messages=tuple(each for each in self.messages if not each.system))

    def trimmed(self, context: int) -> "LabelledChat":
        """The chat from at most `context` messages before its first label, to its last label."""
        known = self.parents or self.conversation
        labelled = [at for at, each in enumerate(self.messages) if each.id in known]
        if not labelled:
            return self
        return replace(
            self, messages=self.messages[max(0, labelled[0] - context) : labelled[-1] + 1]
        )


def read_labelled(path: Path) -> list[LabelledChat]:
    """Read a chat file or a folder of them, with any `NAME.gold` or `NAME.annotation.txt`."""
    if not path.is_dir():
        return [_read_one(path)]
    files = sorted([*path.glob("*.jsonl"), *path.glob("*.raw.txt")])
    if not files:
        raise UnbraidError(
            f"{path}: holds no NAME.jsonl or NAME.raw.txt. Name a chat file, or a folder of them."
        )
    return [_read_one(each) for each in files]


def _read_one(path: Path) -> LabelledChat:
    name = path.name.removesuffix(".raw.txt") if path.name.endswith(".raw.txt") else path.stem
    chat = LabelledChat(name, read_chat(path).messages, source=path.parent.name)
    if (annotation := path.with_name(name + _ANNOTATION)).is_file():
        return _with_links(chat, annotation)
    if (gold := path.with_suffix(".gold")).is_file():
        return _with_gold(chat, gold)
    return chat


def _lines(path: Path) -> list[tuple[int, str]]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _with_links(chat: LabelledChat, path: Path) -> LabelledChat:
    parents: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for number, line in _lines(path):
        try:
            parent, child = sorted(map(int, line.split()[:2]))
        except ValueError as error:
            raise UnbraidError(
                f"{path}, line {number}: not a link. Write two line numbers, as `12 15 -`."
            ) from error
        parents[str(child)] += (str(parent),)
    return with_linked_conversations(replace(chat, parents=dict(parents)))


def with_linked_conversations(chat: LabelledChat) -> LabelledChat:
    """Label as one conversation the messages that links connect."""
    sets = DisjointSet()
    for child, parents in chat.parents.items():
        sets.add(child)
        for parent in parents:
            sets.add(parent)
            sets.merge(parent, child)
    return replace(chat, conversation={each: sets[each] for each in sets})


def _with_gold(chat: LabelledChat, path: Path) -> LabelledChat:
    conversation, parents = {}, {}
    ids = {each.id for each in chat.messages}
    for number, line in _lines(path):
        try:
            row = json.loads(line)
            key = str(row["id"])
            if "parents" in row:
                parents[key] = tuple(map(str, row["parents"]))
            if "conversation" in row or "parents" not in row:
                conversation[key] = str(row["conversation"])
        except (ValueError, KeyError, TypeError) as error:
            raise UnbraidError(
                f"{path}, line {number}: not a label. Write a JSON object with id, "
                "and conversation or parents."
            ) from error
        if key not in ids:
            raise UnbraidError(
                f"{path}, line {number}: the chat has no message {key!r}. "
                "Mend the id or drop the line."
            )
    return replace(chat, conversation=conversation, parents=parents)
