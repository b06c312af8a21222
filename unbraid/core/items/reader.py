"""The reader: one channel's messages and placements in, its items out."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from unbraid.core.errors import UnbraidError
from unbraid.core.items.findings import find_in
from unbraid.core.items.item import ItemRecord
from unbraid.core.items.model import FILE_NAME, ReaderModel
from unbraid.core.items.records import to_records
from unbraid.core.items.timeline import NEIGHBOURS
from unbraid.core.items.wording import SHIPPED
from unbraid.core.message import Message, Placement

# Raise it when the same weights come to give other items, so that stored ones are read again.
_REVISION = 3
# Conversations are read in batches of about this many messages, which bounds the memory.
_BATCH_MESSAGES = 4000


class Reader:
    """Finds the items of a channel. `fingerprint` changes whenever its results may."""

    def __init__(self, model: ReaderModel) -> None:
        self.model = model
        self.fingerprint = f"{_REVISION}-{model.digest()}"

    @classmethod
    def load(cls, model: Path | None = None) -> "Reader":
        """The reader of a model folder, or the shipped one if the folder has none."""
        if model is not None and not model.is_dir():
            raise UnbraidError(
                f"{model}: no such folder. Name one that `unbraid train` wrote, or none."
            )
        path = SHIPPED / FILE_NAME
        if model is not None and (model / FILE_NAME).exists():
            path = model / FILE_NAME
        return _load(path.resolve(), path.stat().st_mtime_ns)

    def read(
        self,
        messages: Sequence[Message],
        placements: Sequence[Placement],
        only: Collection[str] | None = None,
    ) -> list[ItemRecord]:
        """The items of some conversations, oldest first.

        A conversation's items depend only on its own messages and on the `NEIGHBOURS` on each side
        of each, not counting notices. Any part of the channel that holds those gives the same.

        Args:
            messages: One channel's, oldest first.
            placements: Each message's, in the same order.
            only: The ids of the conversations whose items are wanted. By default, all.
        """
        spoken = [pair for pair in zip(messages, placements, strict=True) if not pair[0].system]
        members = defaultdict(list)
        for position, (_, placement) in enumerate(spoken):
            members[placement.conversation].append(position)
        if only is not None:
            members = defaultdict(list, {key: members[key] for key in members if key in only})

        records = []
        for conversations, positions in _batches(members, len(spoken)):
            batch_messages = [spoken[position][0] for position in positions]
            batch_placements = [spoken[position][1] for position in positions]
            timeline, findings = find_in(
                self.model, batch_messages, batch_placements, conversations
            )
            records += to_records(timeline, findings, self.model.forests["in_title"])
        order = {message.id: position for position, (message, _) in enumerate(spoken)}
        return sorted(records, key=lambda record: order[record.id])


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Reader:
    return Reader(ReaderModel.load(path))


def _batches(members: dict[str, list[int]], count: int) -> Iterator[tuple[set[str], list[int]]]:
    """Some conversations at a time, with the positions of their messages and their neighbours."""
    conversations: set[str] = set()
    positions: list[int] = []
    for number, (conversation, own) in enumerate(members.items(), 1):
        conversations.add(conversation)
        positions += own
        if len(positions) >= _BATCH_MESSAGES or number == len(members):
            around = np.array(positions)[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
            yield conversations, np.unique(around.clip(0, count - 1)).tolist()
            conversations, positions = set(), []
