"""Proposals in the public chats, each with the messages that decide it.

`proposals.tsv` holds the model-labelled ids. Its `train` part is learned from, and its `test` part
is only measured.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Literal

from unbraid.adapters.files import read_chat
from unbraid.trainer.reader.labels import ItemChat, ItemLabel

_TABLE = Path(__file__).with_suffix(".tsv")
_MESSAGES_BEFORE = 40
_MESSAGES_AFTER = 100


def read_proposals(folder: Path, part: Literal["train", "test"]) -> list[ItemChat]:
    """The stretch of chat around each proposal, with that one label."""
    labels = defaultdict(list)
    with _TABLE.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["part"] == part:
                labels[row["chat"]].append(_label(row["proposal"], row["decisions"]))

    stretches = []
    for name, own_labels in labels.items():
        messages = tuple(read_chat(folder / "train" / f"{name}.jsonl").messages)
        ids = [message.id for message in messages]
        for label in own_labels:
            position = ids.index(label.opening[0])
            around = messages[max(0, position - _MESSAGES_BEFORE) : position + _MESSAGES_AFTER]
            if set(label.outcome) <= {message.id for message in around}:
                stretches.append(ItemChat(f"{name}@{position}", around, (label,), complete=False))
    return stretches


def _label(proposal: str, decisions: str) -> ItemLabel:
    outcome = () if decisions == "-" else tuple(decisions.split(","))
    return ItemLabel(opening=(proposal,), kind="talk", outcome=outcome)
