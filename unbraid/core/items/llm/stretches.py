"""Cutting a channel into the stretches that a language model reads, one in each request."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

from unbraid.core.message import Message, Placement

# A stretch begins at a message whose id has the least hash of all this near. So a late or deleted
# message moves only the cuts beside it, and the other stretches are not paid for again.
_CUT_RADIUS = 40
_FEWEST_OWN, _MOST_OWN = 2, 120
_BEFORE, _AFTER = 8, 15
_LATER_REPLIES = 40


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some consecutive messages, with what is needed to understand them and to see their answers.

    Attributes:
        messages: All that the model is shown, oldest first.
        conversations: The engine's conversation for each.
        own: The positions of those in which its items may open.
    """

    messages: Sequence[Message]
    conversations: Sequence[str]
    own: range

    def version(self, model: str) -> str:
        """It changes with the messages, with their words, and with the model's name."""
        said = [(each.id, each.title, each.text) for each in self.messages]
        return hashlib.sha256(ascii((model, self.own, said)).encode()).hexdigest()[:20]


def cut_stretches(messages: Sequence[Message], placements: Sequence[Placement]) -> list[Stretch]:
    """Each person's message of a channel, given oldest first, is one stretch's own."""
    shown = _worth_showing(messages, placements)
    chat = _Chat([messages[at] for at in shown], [placements[at].conversation for at in shown])
    bounds = pairwise([*_starts(chat.messages), len(shown)])
    stretches = [chat.around(range(*own), _BEFORE, _AFTER, _LATER_REPLIES) for own in bounds]
    return list(filter(_has_people, stretches))


def halves(stretch: Stretch) -> list[Stretch]:
    """Its halves with less around them, for a small context. A short one has none."""
    size = len(stretch.own) // 2
    if size < _FEWEST_OWN:
        return []
    chat = _Chat(stretch.messages, stretch.conversations)
    margins = min(_BEFORE, size // 4), min(_AFTER, size // 3), min(_LATER_REPLIES, size // 2)
    both = [chat.around(own, *margins) for own in (stretch.own[:size], stretch.own[size:])]
    return list(filter(_has_people, both))


def _has_people(stretch: Stretch) -> bool:
    return not all(stretch.messages[at].bot for at in stretch.own)


class _Chat:
    def __init__(self, messages: Sequence[Message], conversations: Sequence[str]) -> None:
        self.messages = messages
        self._conversations = conversations
        self._members = defaultdict(list)
        for position, conversation in enumerate(conversations):
            self._members[conversation].append(position)

    def around(self, own: range, before: int, after: int, later_replies: int) -> Stretch:
        first, last = max(0, own.start - before), min(len(self.messages), own.stop + after)
        later = []
        for conversation in set(self._conversations[own.start : own.stop]):
            members = self._members[conversation]
            start = bisect_left(members, last)
            later += members[start : start + later_replies]
        shown = [*range(first, last), *sorted(later)[:later_replies]]
        return Stretch(
            [self.messages[at] for at in shown],
            [self._conversations[at] for at in shown],
            range(own.start - first, own.stop - first),
        )


def _worth_showing(messages: Sequence[Message], placements: Sequence[Placement]) -> list[int]:
    """People's messages, and those of bots that answer a person or that a person answers."""
    people = {message.id for message in messages if not (message.bot or message.system)}
    answered = {placement.parent for placement in placements if placement.id in people}
    shown = []
    for position, (message, placement) in enumerate(zip(messages, placements, strict=True)):
        is_in_talk = message.id in answered or placement.parent in people
        if message.id in people or (is_in_talk and not message.system):
            shown.append(position)
    return shown


def _starts(messages: Sequence[Message]) -> list[int]:
    hashes = [crc32(message.id.encode(errors="replace")) for message in messages]
    starts = [0] if messages else []
    for at in range(_CUT_RADIUS, len(messages) - _CUT_RADIUS):
        is_least = hashes[at] == min(hashes[at - _CUT_RADIUS : at + _CUT_RADIUS + 1])
        if is_least or at - starts[-1] >= _MOST_OWN:
            starts.append(at)
    return starts
