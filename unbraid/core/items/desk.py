"""What a help desk needs of items: how long each question has waited, and the totals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from unbraid.core.items.item import Item, ItemRecord, WaitingOn
from unbraid.core.items.parsing import asks_something
from unbraid.core.items.values import Status
from unbraid.core.message import Message

QueueGroup = Literal["helpers", "asker", "stale"]

STALE_AFTER = timedelta(days=7)
# In the order in which a queue shows them.
QUEUE_HEADINGS: dict[QueueGroup, str] = {
    "helpers": "Waiting on us",
    "asker": "Waiting on the asker",
    "stale": "Stale",
}


def waiting_since(item: Item | ItemRecord, messages: Sequence[Message]) -> datetime:
    """When it last became the other side's move, given an open item's messages, oldest first.

    Only a helper's question and the asker's reply to it pass the move. "Any news?" does not.
    """
    opening = next(message for message in messages if message.id == item.opening.message)
    since, is_askers_move = opening.time, False
    for message in messages:
        if message.time <= opening.time or message.bot:
            continue
        if message.author == opening.author and is_askers_move:
            since, is_askers_move = message.time, False
        elif message.author != opening.author and not is_askers_move and asks_something(message):
            is_askers_move = True
            if item.waiting_on == "asker":
                since = message.time
    return since


def queue_group(waiting_on: WaitingOn, since: datetime, present: datetime) -> QueueGroup:
    """Where an open question stands in the queue."""
    return "stale" if present - since >= STALE_AFTER else waiting_on


@dataclass(frozen=True, slots=True)
class Question:
    """One ask, with when it was asked and when the answer that it quotes came."""

    status: Status
    asked: datetime
    answered: datetime | None


@dataclass(frozen=True, slots=True)
class DeskStats:
    """The totals of some questions. `answered` includes the solved ones."""

    asked: int
    answered: int
    solved: int
    median_wait: timedelta | None
    long_wait: timedelta | None  # The 90th percentile.

    @classmethod
    def of(cls, questions: Iterable[Question]) -> "DeskStats":
        """The waits are those of the questions that have an answer."""
        statuses, waits = [], []
        for question in questions:
            statuses.append(question.status)
            if question.answered:
                waits.append(max(0, (question.answered - question.asked).total_seconds()))
        median, long = None, None
        if waits:
            median, long = (timedelta(seconds=wait) for wait in np.percentile(waits, [50, 90]))
        solved = statuses.count("solved")
        return cls(len(statuses), statuses.count("answered") + solved, solved, median, long)

    def share(self, number: int) -> str:
        """A number of its questions, as a percentage."""
        return f"{number / max(1, self.asked):.0%}"
