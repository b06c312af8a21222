"""Cutting a channel into the stretches that a language model reads, one in each request."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import pairwise
from zlib import crc32

from unbraid.core.message import Message, Placement

# A stretch begins at a message whose id has the least hash of all this near. So a late or deleted
# message moves only the cuts beside it, and the other stretches are not paid for again.
_CUT_RADIUS = 40
_MOST_OWN = 120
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
    """Each spoken message of a channel, given oldest first, is one stretch's own."""
    pairs = [pair for pair in zip(messages, placements, strict=True) if not pair[0].system]
    spoken = [message for message, _ in pairs]
    conversations = [placement.conversation for _, placement in pairs]
    members = defaultdict(list)
    for position, conversation in enumerate(conversations):
        members[conversation].append(position)

    stretches = []
    for start, stop in pairwise([*_starts(spoken), len(spoken)]):
        first, last = max(0, start - _BEFORE), min(len(spoken), stop + _AFTER)
        later = (
            at for each in set(conversations[start:stop]) for at in members[each] if at >= last
        )
        shown = [*range(first, last), *nsmallest(_LATER_REPLIES, later)]
        own = range(start - first, stop - first)
        stretches.append(
            Stretch([spoken[at] for at in shown], [conversations[at] for at in shown], own)
        )
    return stretches


def _starts(messages: Sequence[Message]) -> list[int]:
    hashes = [crc32(message.id.encode(errors="replace")) for message in messages]
    starts = [0] if messages else []
    for at in range(_CUT_RADIUS, len(messages) - _CUT_RADIUS):
        is_least = hashes[at] == min(hashes[at - _CUT_RADIUS : at + _CUT_RADIUS + 1])
        if is_least or at - starts[-1] >= _MOST_OWN:
            starts.append(at)
    return starts
