"""The messages that may open an item, and those after each that may settle it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.items.alerts import find_repeats
from unbraid.core.items.forest import Floats, Indices
from unbraid.core.items.timeline import LONGEST_SILENCE, NEIGHBOURS, Timeline

_LEAST_OPENING = 0.12
_BARE_LINKS = re.compile(r"\s*(?:https?://[!-~]++\s*)+")
# An item's opening may go on for this many messages of its conversation, or be repeated in so many.
_RUN_MESSAGES = 4
_RUN_SECONDS = 3600
_REPEAT_MESSAGES = 30
_REPEAT_SIMILARITY = 0.85
# An answer is looked for in this many messages of the conversation, and of the channel.
_OWN_FOLLOWERS = 30
_CHANNEL_FOLLOWERS = 8
MAX_FOLLOWERS = 40


@dataclass(frozen=True, slots=True)
class Candidate:
    """One author's messages that may state one item. `head` is the likeliest of the `openings`."""

    head: int
    openings: tuple[int, ...]

    @property
    def first(self) -> int:
        return self.openings[0]


def find_candidates(timeline: Timeline, opens: Floats) -> list[Candidate]:
    """Gather the likely openings, given each message's probability of being one."""
    positions = np.arange(len(timeline))
    is_post = np.array([bool(message.title) for message in timeline.messages])
    opens = np.where(is_post, 1, opens)
    is_repeat = timeline.is_flood(positions, positions) | find_repeats(timeline)
    is_bare_link = np.array([bool(_BARE_LINKS.fullmatch(each.text)) for each in timeline.messages])
    likely = (opens >= _LEAST_OPENING) & (is_post | ~(is_repeat | is_bare_link))
    free = set(positions[likely].tolist())
    candidates = []
    for head in sorted(free, key=lambda position: (-opens[position], position)):
        if head in free:
            openings = [at for at in _restatements(timeline, head) if at in free]
            free.difference_update(openings)
            candidates.append(Candidate(head, tuple(sorted(openings))))
    return sorted(candidates, key=lambda candidate: candidate.first)


def _restatements(timeline: Timeline, head: int) -> list[int]:
    """A message, and those of its conversation in which its author continues or repeats it."""
    members = timeline.conversation_at(head)
    place = bisect_left(members, head)
    before = members[max(0, place - _REPEAT_MESSAGES) : place][::-1]
    after = members[place + 1 : place + 1 + _REPEAT_MESSAGES]
    found = [head]
    for side in (before, after):
        unbroken = True
        for distance, position in enumerate(side, 1):
            if timeline.author[position] != timeline.author[head]:
                unbroken = False
                continue
            soon = abs(timeline.seconds[position] - timeline.seconds[head]) <= _RUN_SECONDS
            goes_on = unbroken and soon and distance <= _RUN_MESSAGES
            similarity = (timeline.vectors[position] * timeline.vectors[head]).sum()
            if goes_on or similarity >= _REPEAT_SIMILARITY:
                found.append(position)
    return found


def find_followers(timeline: Timeline, candidates: Sequence[Candidate]) -> Indices:
    """`[candidates, MAX_FOLLOWERS]`: what people wrote after each, in order, and then -1."""
    followers = np.full((len(candidates), MAX_FOLLOWERS), -1)
    for row, candidate in enumerate(candidates):
        found = _followers(timeline, candidate)
        followers[row, : len(found)] = found

    heads = np.array([candidate.head for candidate in candidates])[:, None]
    at_home = timeline.conversation[followers] == timeline.conversation[heads]
    unwanted = (followers < 0) | timeline.is_flood(followers, np.where(at_home, followers, heads))
    order = np.argsort(unwanted, axis=1, kind="stable")
    return np.take_along_axis(np.where(unwanted, -1, followers), order, axis=1)


def _followers(timeline: Timeline, candidate: Candidate) -> list[int]:
    """Its conversation's next messages, and nearby ones that may have been filed under another."""
    head = candidate.head
    members = timeline.conversation_at(head)
    start = bisect_right(members, candidate.first)
    found = set(members[start : start + _OWN_FOLLOWERS])
    asker = timeline.messages[head].author
    for position in range(head + 1, min(head + NEIGHBOURS + 1, len(timeline))):
        if timeline.seconds[position] - timeline.seconds[head] > LONGEST_SILENCE:
            break
        parsed = timeline.parsed[position]
        if parsed.message.in_thread:
            continue
        with_asker = parsed.author == asker or asker in parsed.addressees
        if with_asker or position - head <= _CHANNEL_FOLLOWERS:
            found.add(position)
    found.discard(head)
    return sorted(position for position in found if timeline.human[position])[:MAX_FOLLOWERS]
