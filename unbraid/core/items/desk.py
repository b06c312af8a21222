"""What a help desk needs of items: how long each question has waited, and the totals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from unbraid.core.items.comebacks import is_signing_off
from unbraid.core.items.exchanges import whose_move
from unbraid.core.items.item import Item, ItemRecord, WaitingOn
from unbraid.core.items.parsing import parse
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

    A helper's question and the asker's reply to it pass the move, and a wait starts anew when the
    asker comes back after saying that it works. "Any news?" changes nothing.
    """
    opening = next(message for message in messages if message.id == item.opening.message)
    reopened = item.reopened if isinstance(item, ItemRecord) else None
    start = since = max(opening.time, reopened or opening.time)
    is_askers_move = False
    for message in messages:
        if message.time <= start or message.bot:
            continue
        parsed = parse(message, {})
        if message.author == opening.author:
            since = message.time if is_askers_move else since
            is_askers_move = "solved" in parsed.cues and is_signing_off(parsed)
        elif not is_askers_move and whose_move(opening.author, [parsed])[0] == "asker":
            is_askers_move = True
            since = message.time if item.waiting_on == "asker" else since
    return since


def replies_to(item: Item | ItemRecord, messages: Sequence[Message]) -> list[Message]:
    """What people said from the first word of someone other than its opener on."""
    opening = next(message for message in messages if message.id == item.opening.message)
    replies: list[Message] = []
    for message in messages[messages.index(opening) + 1 :]:
        if not message.bot and (replies or message.author != opening.author):
            replies.append(message)
    return replies


def queue_group(waiting_on: WaitingOn, since: datetime, present: datetime) -> QueueGroup:
    """Where an open question stands in the queue."""
    return "stale" if present - since >= STALE_AFTER else waiting_on


@dataclass(frozen=True, slots=True)
class Question:
    """One ask, with when it was asked, first replied to, and given the answer that it quotes."""

    status: Status
    asked: datetime
    answered: datetime | None
    first_reply: datetime | None = None


@dataclass(frozen=True, slots=True)
class DeskStats:
    """The totals of some questions. `answered` includes the solved ones."""

    asked: int
    answered: int
    solved: int
    median_wait: timedelta | None
    long_wait: timedelta | None  # The 90th percentile.
    median_first_reply: timedelta | None

    @classmethod
    def of(cls, questions: Iterable[Question]) -> "DeskStats":
        """The waits are those of the questions that have an answer, or a reply."""
        statuses, waits, first_replies = [], [], []
        for question in questions:
            statuses.append(question.status)
            if question.answered:
                waits.append(max(0, (question.answered - question.asked).total_seconds()))
            if replied := question.first_reply or question.answered:
                first_replies.append(max(0, (replied - question.asked).total_seconds()))
        median, long, first_reply = None, None, None
        if first_replies:
            first_reply = timedelta(seconds=float(np.median(first_replies)))
        if waits:
            median, long = (timedelta(seconds=wait) for wait in np.percentile(waits, [50, 90]))
        solved = statuses.count("solved")
        answered = statuses.count("answered") + solved
        return cls(len(statuses), answered, solved, median, long, first_reply)

    def share(self, number: int) -> str:
        """A number of its questions, as a percentage."""
        return f"{number / max(1, self.asked):.0%}"
