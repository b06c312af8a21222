"""The reader: one channel's messages and placements in, its items out."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unbraid.core.engine.folders import own_or_shipped
from unbraid.core.errors import UnbraidError
from unbraid.core.items.findings import find_in
from unbraid.core.items.item import ItemRecord
from unbraid.core.items.model import FILE_NAME, ReaderModel
from unbraid.core.items.records import to_records
from unbraid.core.items.timeline import NEIGHBOURS
from unbraid.core.message import Message, Placement

if TYPE_CHECKING:
    from unbraid.core.engine.encoding.multilingual import Multilingual
    from unbraid.core.items.judge import Judge

# Raise it when the same weights come to give other items, so that stored ones are read again.
_REVISION = 4
# Conversations are read in batches of about this many messages, which bounds the memory.
_BATCH_MESSAGES = 4000


class Reader:
    """Finds the items of a channel. `fingerprint` changes whenever its results may."""

    def __init__(self, model: ReaderModel, judge: "Judge | None" = None) -> None:
        self.model = model
        self._judge = judge
        self.fingerprint = f"{_REVISION}-{model.digest()}"
        if judge:
            self.fingerprint += f"-{judge.fingerprint}"

    @classmethod
    def load(cls, model: Path | None = None, encoder: "Multilingual | None" = None) -> "Reader":
        """The reader of a model folder, or the shipped one if the folder has none.

        Without the multilingual encoder it is the trees alone, which need no torch.
        """
        if model is not None and not model.is_dir():
            raise UnbraidError(
                f"{model}: no such folder. Name one that `unbraid train` wrote, or none."
            )
        path = own_or_shipped(model, FILE_NAME)
        trees = _load(path.resolve(), path.stat().st_mtime_ns)
        if encoder is None:
            return trees
        from unbraid.core.items import attention, judge

        network = attention.Network.load(own_or_shipped(model, attention.FILE_NAME))
        return cls(trees.model, judge.Judge(encoder, network))

    def read(
        self,
        messages: Sequence[Message],
        placements: Sequence[Placement],
        only: Collection[str] | None = None,
        encodings: Mapping[str, bytes] | None = None,
    ) -> list[ItemRecord]:
        """The items of some conversations, oldest first.

        A conversation's items depend only on its own messages and on the `NEIGHBOURS` on each side
        of each, not counting notices. Any part of the channel that holds those gives the same.

        Args:
            messages: One channel's, oldest first.
            placements: Each message's, in the same order.
            only: The ids of the conversations whose items are wanted. By default, all.
            encodings: By id, those that the reader's own encoder has already made.
        """
        spoken = [pair for pair in zip(messages, placements, strict=True) if not pair[0].system]
        members = defaultdict(list)
        for position, (_, placement) in enumerate(spoken):
            members[placement.conversation].append(position)
        if only is not None:
            members = defaultdict(list, {key: members[key] for key in members if key in only})

        judge = partial(self._judge.odds, encodings=encodings or {}) if self._judge else None
        records = []
        for conversations, positions in _batches(members, len(spoken)):
            batch_messages = [spoken[position][0] for position in positions]
            batch_placements = [spoken[position][1] for position in positions]
            timeline, findings = find_in(
                self.model, batch_messages, batch_placements, conversations, judge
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
