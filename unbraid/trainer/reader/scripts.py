"""Made-up channels, read from their scripts. `training/README.md` gives the format."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message
from unbraid.trainer.reader.labels import ItemChat, ItemLabel

_START = datetime(2026, 1, 5, 9, tzinfo=UTC)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_STATUSES = {"open": "unanswered", "asker": "unanswered", "-": None}


def read_script(path: Path) -> ItemChat:
    """The channel that a script describes, with its items and its conversations."""
    messages: dict[str, Message] = {}
    conversation_of: dict[str, str] = {}
    labels = []
    time = _START
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        try:
            if line.startswith("= "):
                labels.append(_label(line[2:]))
            elif line.strip():
                message, conversation = _message(line, time)
                time = message.time
                messages[message.id] = message
                conversation_of[message.id] = conversation
        except (ValueError, KeyError) as error:
            raise UnbraidError(
                f"{path}, line {number}: neither a message nor an item. "
                "training/README.md shows the format."
            ) from error
    for label in labels:
        if unknown := {*label.opening, *label.outcome} - messages.keys():
            raise UnbraidError(f"{path}: an item names {min(unknown)}, which is no message.")
    wanted = tuple(label for label in labels if not _has_passed(label, messages))
    name = f"{path.parent.name}/{path.stem}"
    return ItemChat(name, tuple(messages.values()), wanted, conversation_of=conversation_of)


def _message(line: str, previous: datetime) -> tuple[Message, str]:
    head, _, text = line.partition(" |")
    key, conversation, wait, author, *flags = head.split()
    links = {flag[0]: flag[1:] for flag in flags if flag != "bot"}
    pause = max(timedelta(**{_UNITS[wait[-1]]: int(wait[:-1])}), timedelta(seconds=1))
    message = Message(
        id=key,
        time=previous + pause,
        author=author,
        text=text.strip().replace("\\n", "\n"),
        mentions=tuple(re.findall(r"@([a-z]+)", text)),
        reply_to=links.get("r"),
        thread=links.get("t"),
        bot="bot" in flags,
    )
    return message, conversation


def _label(line: str) -> ItemLabel:
    opening, kind, status, outcome, importance, title, _ = map(str.strip, line.split(" | "))
    fields = {
        "opening": re.findall(r"\w+", opening),
        "kind": kind,
        "status": _STATUSES.get(status, status),
        "waiting_on": {"open": "helpers", "asker": "asker"}.get(status),
        "outcome": re.findall(r"\w+", outcome),
        "importance": importance,
        "title": title,
    }
    return ItemLabel.model_validate(fields)


def _has_passed(label: ItemLabel, messages: dict[str, Message]) -> bool:
    """An alert that its own program took back needs nobody's time."""
    stated_by = [messages[key] for key in (*label.opening, *label.outcome)]
    return label.settled and all(message.bot for message in stated_by)
