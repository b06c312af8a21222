"""What the network sees when it judges one message, its *focus*: a row of the messages around."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from unbraid.core.items.candidates import MAX_FOLLOWERS, Candidate, find_followers
from unbraid.core.items.forest import Columns, Flags, Floats, Indices
from unbraid.core.items.timeline import LONGEST_SILENCE, NEIGHBOURS, Timeline

_EARLIER_IN_CONVERSATION = 4
_EARLIER_IN_CHANNEL = 2
_MOST_ADDRESSEES = 3
_DEEPEST_REPLY = 6


@dataclass(frozen=True)
class Surroundings:
    """One row of slots for each focus: itself, what led up to it, and its followers.

    Attributes:
        positions: `[rows, slots]`, each slot's message, and then -1.
        is_parsed: `[rows, slots]`, whether the message's parse is within reach of the focus.
        features: By name, `[rows, slots]`: how each message stands to the focus.
        relations: By name, `[rows, slots, slots]`: how the messages stand to each other.
    """

    positions: Indices
    is_parsed: Flags
    features: Columns
    relations: dict[str, Flags]


def find_slots(timeline: Timeline, foci: list[int]) -> Indices:
    """`[foci, slots]`: each focus, then the other messages of its row in order, and then -1."""
    followers = find_followers(timeline, [Candidate(focus, (focus,)) for focus in foci])
    room = 1 + _EARLIER_IN_CONVERSATION + _EARLIER_IN_CHANNEL + 3 + MAX_FOLLOWERS
    slots = np.full((len(foci), room), -1)
    for row, focus in enumerate(foci):
        start = [focus, *_leading_up_to(timeline, focus)]
        slots[row, : len(start)] = start
        slots[row, len(start) : len(start) + MAX_FOLLOWERS] = followers[row]
    return slots


def _leading_up_to(timeline: Timeline, focus: int) -> list[int]:
    """Its conversation's start and latest messages, the channel's, and its author's last."""
    members = timeline.conversation_at(focus)
    place = bisect_left(members, focus)
    found = {members[0], int(timeline.parent[focus])}
    found.update(members[max(0, place - _EARLIER_IN_CONVERSATION) : place])
    for position in range(focus - 1, max(0, focus - NEIGHBOURS) - 1, -1):
        if timeline.seconds[focus] - timeline.seconds[position] > LONGEST_SILENCE:
            break
        if focus - position <= _EARLIER_IN_CHANNEL:
            found.add(position)
        elif timeline.author[position] == timeline.author[focus]:
            found.add(position)
            break
    return sorted(found - {focus, -1})


def find_addressees(timeline: Timeline) -> Indices:
    """`[messages, most]`: the numbers of the authors whom each message names, and then -1."""
    numbers = {}
    for message, number in zip(timeline.messages, timeline.author.tolist(), strict=True):
        numbers[message.author] = number
    addressees = np.full((len(timeline), _MOST_ADDRESSEES), -1)
    for position, parsed in enumerate(timeline.parsed):
        for place, name in enumerate(sorted(parsed.addressees)[:_MOST_ADDRESSEES]):
            addressees[position, place] = numbers.get(name, -1)
    return addressees


def describe(timeline: Timeline, addressees: Indices, slots: Indices) -> Surroundings:
    """Describe some rows of `find_slots`, cut to the longest of them."""
    positions = slots[:, : (slots >= 0).sum(axis=1).max()]
    focus = positions[:, :1]
    is_later = positions > focus
    at_home = timeline.conversation[positions] == timeline.conversation[focus]
    is_parsed = (at_home | is_later) & (positions >= 0)
    author = timeline.author[positions]
    parent = np.where(positions >= 0, timeline.parent[positions], -1)
    same_author = author[:, :, None] == author[:, None]
    answers = (parent[:, :, None] == positions[:, None]) & (parent >= 0)[:, :, None]
    named = np.where(is_parsed[..., None], addressees[positions], -1)
    names = (named[:, :, None] == author[:, None, :, None]).any(axis=3)
    follows = (positions[:, :, None] > positions[:, None]) & (positions >= 0)[:, None]
    order = follows.sum(axis=2)

    by_asker = same_author[:, 0]
    hangs_from_focus = answers[:, :, 0]
    for _ in range(_DEEPEST_REPLY):
        hangs_from_focus = hangs_from_focus | (answers & hangs_from_focus[:, None]).any(axis=2)
    askers_later = (by_asker & is_later & at_home)[:, None]
    seconds = np.abs(timeline.seconds[positions] - timeline.seconds[focus])
    features: Columns = {
        "is_focus": positions == focus,
        "is_later": is_later,
        "at_home": at_home,
        "by_asker": by_asker,
        "is_root": parent < 0,
        "distance": np.log1p(np.abs(positions - focus).clip(max=NEIGHBOURS)) / 2,
        "steps": np.log1p(np.abs(order - order[:, :1])) / 2,
        "seconds": np.log1p(seconds / 20) / 4,
        "answers_focus": answers[:, :, 0],
        "is_parent": answers[:, 0],
        "hangs_from_focus": hangs_from_focus,
        "answers_asker": (answers & by_asker[:, None]).any(axis=2),
        "answered_by_asker": (answers & by_asker[:, :, None]).any(axis=1),
        "names_asker": names[:, :, 0],
        "named_by_focus": names[:, 0],
        "named_by_asker": (names & follows & by_asker[:, :, None]).any(axis=1),
        "wrote_before": (same_author & follows & at_home[:, None]).any(axis=2),
        "asker_writes_after": (askers_later & follows.mT).any(axis=2),
        "same_text": timeline.text[positions] == timeline.text[focus],
        "similarity": _similarities(timeline.vectors, positions),
        "shared_words": _shared_words(timeline, np.where(is_parsed, positions, -1)),
    }
    conversation = timeline.conversation[positions]
    relations = {
        "same_author": same_author,
        "same_conversation": conversation[:, :, None] == conversation[:, None],
        "answers": answers,
        "is_answered_by": answers.mT,
        "names": names,
        "is_named_by": names.mT,
        "follows": follows,
        "just_follows": order[:, :, None] == order[:, None] + 1,
        "just_precedes": order[:, :, None] == order[:, None] - 1,
    }
    return Surroundings(positions, is_parsed, features, relations)


def _similarities(vectors: Floats, positions: Indices) -> Floats:
    cosines: Floats = np.einsum("rsd,rd->rs", vectors[positions], vectors[positions[:, 0]])
    return cosines


def _shared_words(timeline: Timeline, positions: Indices) -> Floats:
    shared = np.zeros(positions.shape, np.float32)
    for row, (focus, *others) in enumerate(positions.tolist()):
        terms = timeline.parsed[focus].terms
        for slot, position in enumerate(others, 1):
            if position >= 0:
                shared[row, slot] = len(terms & timeline.parsed[position].terms)
    return np.log1p(shared)
