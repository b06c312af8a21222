"""Labelled chats: NAME.jsonl in the chat format, and NAME.gold with conversations or parents."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from unbraid.core.engine.grouping import conversations
from unbraid.core.message import Conversation, Message, Placement


@dataclass(frozen=True)
class ReferenceChat:
    """`conversation_of` and `parents_of` cover the labelled messages only."""

    name: str
    messages: list[Message]
    conversation_of: dict[str, str]
    parents_of: dict[str, list[str]]

    def conversations(self) -> list[Conversation]:
        """The labelled conversations, without notices, each under the id of its first message."""
        spoken = [
            each for each in self.messages if each.id in self.conversation_of and not each.system
        ]
        first: dict[str, str] = {}
        placements = []
        for message in spoken:
            parent = next(
                (each for each in self.parents_of[message.id] if each != message.id), None
            )
            key = first.setdefault(self.conversation_of[message.id], message.id)
            placements.append(Placement(message.id, key, parent, 1.0))
        return conversations(spoken, placements)


def read_set(folder: Path) -> Iterator[ReferenceChat]:
    for path in sorted(folder.glob("*.jsonl")):
        messages = [_message(row) for row in _rows(path)]
        gold = _rows(path.with_suffix(".gold"))
        parents_of = {row["id"]: row.get("parents", []) for row in gold}
        if "conversation" in gold[0]:
            conversation_of = {row["id"]: row["conversation"] for row in gold}
        else:
            conversation_of = _reply_trees(messages, parents_of)
        yield ReferenceChat(f"{folder.name}/{path.stem}", messages, conversation_of, parents_of)


def _reply_trees(messages: list[Message], parents_of: dict[str, list[str]]) -> dict[str, str]:
    """Each tree is a conversation.

    The first message roots none: in a forum it is the post that all descend from.
    """
    root: dict[str, str] = {}
    for message in messages:
        parent = next(iter(parents_of.setdefault(message.id, [])), None)
        root[message.id] = (
            root[parent] if parent in root and parent != messages[0].id else message.id
        )
    return root


def _rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _message(row: dict) -> Message:
    time, mentions = datetime.fromisoformat(row["time"]), tuple(row.get("mentions", ()))
    return Message(
        row["id"], time, row["author"], row["text"], mentions, system=row.get("system", False)
    )
