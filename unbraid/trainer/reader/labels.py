"""Chats with their items labelled: `NAME.jsonl`, and `NAME.items` beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from unbraid.adapters.files import read_chat
from unbraid.core.errors import UnbraidError
from unbraid.core.items import ItemKind, WaitingOn
from unbraid.core.message import Message, Placement


class ItemLabel(BaseModel):
    """One line of a `NAME.items` file. `opening` and `outcome` hold message ids, the best first."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    opening: tuple[str, ...] = Field(min_length=1)
    kind: ItemKind
    status: Literal["unanswered", "answered", "solved", "discussion"] | None = None
    waiting_on: WaitingOn | None = None
    outcome: tuple[str, ...] = ()
    importance: int = Field(default=2, ge=1, le=3)
    title: str = ""

    @property
    def settled(self) -> bool:
        return self.kind == "ask" and self.status in ("answered", "solved")


@dataclass(frozen=True)
class ItemChat:
    """A chat, its items, and once it is untangled, its placements.

    Variations of one chat share its `name`, so that they fall on the same side of a split. One that
    is not `complete` has labels for only some items, and teaches only what their outcomes are.
    Only a made-up one knows the true `conversation_of` each message.
    """

    name: str
    messages: tuple[Message, ...]
    labels: tuple[ItemLabel, ...]
    placements: tuple[Placement, ...] = ()
    complete: bool = True
    conversation_of: Mapping[str, str] = field(default_factory=dict)


def find_item_files(paths: Iterable[Path]) -> list[Path]:
    """The chat files, among these or in these folders, that have a `NAME.items` beside them."""
    found: list[Path] = []
    for path in paths:
        files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
        found.extend(file for file in files if file.with_suffix(".items").is_file())
    return found


def read_item_chat(path: Path) -> ItemChat:
    """Read a chat file and its labels."""
    return with_labels(read_chat(path).messages, path.with_suffix(".items"))


def with_labels(messages: Sequence[Message], path: Path) -> ItemChat:
    """Some messages, and the labels that a `NAME.items` file gives them."""
    ids = {message.id for message in messages}
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    labels = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            labels.append(_read_label(line, ids, f"{path}, line {number}"))
    return ItemChat(f"{path.parent.name}/{path.stem}", tuple(messages), tuple(labels))


def _read_label(line: str, ids: set[str], where: str) -> ItemLabel:
    try:
        label = ItemLabel.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        part = fault["loc"][0] if fault["loc"] else "not a label"
        raise UnbraidError(
            f"{where}: {part}: {fault['msg']}. docs/training.md shows the format."
        ) from error
    if label.kind == "ask" and label.status in (None, "discussion"):
        raise UnbraidError(f"{where}: give the ask a status: unanswered, answered or solved.")
    for key in (*label.opening, *label.outcome):
        if key not in ids:
            raise UnbraidError(
                f"{where}: the chat has no message {key!r}. Mend the id or drop the line."
            )
    return label
