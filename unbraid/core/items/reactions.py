"""What people's reactions say of an item. They change items, and never make one."""

import math
from collections.abc import Sequence
from datetime import datetime

from unbraid.core.items.excerpts import as_answer, best_range
from unbraid.core.items.item import ItemRecord, TextRange
from unbraid.core.items.marks import Mark
from unbraid.core.items.parsing import parse
from unbraid.core.message import Message, Reaction

# Importance grows by this with each doubling of the reactions, up to so many doublings.
_PER_DOUBLING = 0.25
_MOST_DOUBLINGS = 5
# A thread's own state comes as a reaction on its first message, from nobody.
_PINNED, _CLOSED = "thread:pinned", "thread:closed"


class Reactions:
    """Those on one item's messages, which are given oldest first."""

    def __init__(
        self, record: ItemRecord, messages: Sequence[Message], post: Message | None = None
    ) -> None:
        self._messages = messages
        self._opening = next(each for each in messages if each.id == record.opening.message)
        self._asker = self._opening.author
        self._on_question = list(self._opening.reactions)
        for message in messages[record.messages.index(record.id) :]:
            if message.author != self._asker:
                break
            self._on_question += message.reactions
        if post and post.title:  # A forum post's tag or lock covers its follow-ups too.
            states = (each for each in post.reactions if each.by_manager and not each.person)
            self._on_question += [each for each in states if each.emoji != _PINNED]

    @property
    def boost(self) -> float:
        """What others' reactions add to the item's importance."""
        total = 0
        for reaction in self._opening.reactions:
            is_state = reaction.by_manager and not reaction.person
            if reaction.person != self._asker and not is_state:
                total += reaction.count
        return round(_PER_DOUBLING * min(math.log2(1 + total), _MOST_DOUBLINGS), 4)

    @property
    def is_pinned(self) -> bool:
        """Whether its thread is pinned to the top of a forum."""
        return any(each.emoji == _PINNED and each.count for each in self._on_question)

    @property
    def is_closed(self) -> bool:
        """Whether its thread is locked, so that nobody can answer."""
        return any(each.emoji == _CLOSED and each.count for each in self._on_question)

    @property
    def tick(self) -> Mark | None:
        """The latest tick that counts: the asker's on a reply, or theirs or staff's on the ask."""
        answer, ticks = None, []
        for reply in self._messages:
            if reply.author != self._asker and (own := self._ticks(reply.reactions)):
                answer = reply
                ticks += own
        ticks += self._ticks(self._on_question, by_staff=True)
        if not ticks:
            return None
        times = [tick.time for tick in ticks if tick.time]
        made = max(times, default=None)
        covers = made if len(times) == len(ticks) else None
        return Mark("solved", covers, made, _as_answer(answer) if answer else None)

    @property
    def watchers(self) -> tuple[str, ...]:
        """Those who have said, with 👀, that they are on it."""
        people = {each.person for each in self._eyes() if each.count}
        return tuple(sorted(people))

    @property
    def unwatched_since(self) -> datetime | None:
        """When a 👀 was last taken back."""
        times = [each.time for each in self._eyes() if each.time and not each.count]
        return max(times, default=None)

    def _eyes(self) -> list[Reaction]:
        nobody = (self._asker, "")
        return [each for each in self._on_question if each.is_eyes and each.person not in nobody]

    def _ticks(self, reactions: Sequence[Reaction], *, by_staff: bool = False) -> list[Reaction]:
        ticks = []
        for reaction in reactions:
            counts = reaction.person == self._asker or (by_staff and reaction.by_manager)
            if reaction.is_tick and reaction.count and counts:
                ticks.append(reaction)
        return ticks


def _as_answer(reply: Message) -> TextRange:
    return best_range(parse(reply, {}), as_answer)
