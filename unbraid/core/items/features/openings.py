"""The features that tell whether a message opens an item."""

from collections import Counter, defaultdict

import numpy as np

from unbraid.core.items.cues import substance
from unbraid.core.items.features.messages import ABSENT, pick
from unbraid.core.items.forest import Columns, Indices
from unbraid.core.items.timeline import NEIGHBOURS, Timeline

# These need no parse, so they may be read of an earlier neighbour.
_OF_NEIGHBOURS = ("opens_ask", "opens_news", "is_outcome", "confirms", "length")
_OF_MEMBERS = (*_OF_NEIGHBOURS, "questions")
# How many messages of its conversation, on each side, a message's words are compared with.
_NEAR = 10


def opening_features(timeline: Timeline, own: Columns) -> Columns:
    """For each message: `own`, and how it stands to its conversation and to the channel."""
    columns = own | _word_features(timeline) | _channel_features(timeline, own)
    for name, others in _conversation_relatives(timeline).items():
        columns |= _relation(timeline, own, _OF_MEMBERS, others, name)
    for name, others in _channel_relatives(timeline).items():
        columns |= _relation(timeline, own, _OF_NEIGHBOURS, others, name)
        same = timeline.conversation[others] == timeline.conversation
        columns[f"{name}_same_conversation"] = np.where(others < 0, ABSENT, same)
    return columns


def _relation(
    timeline: Timeline, own: Columns, names: tuple[str, ...], others: Indices, prefix: str
) -> Columns:
    """What one related message is like, and how near it is in time and in meaning."""
    relation = {
        "seconds": np.abs(timeline.seconds[others] - timeline.seconds),
        "similarity": timeline.similarity(np.arange(len(timeline)), others),
        "same_author": timeline.author[others] == timeline.author,
    }
    columns = pick(own, names, others, prefix)
    for name, values in relation.items():
        columns[f"{prefix}_{name}"] = np.where(others < 0, ABSENT, values)
    return columns


def _conversation_relatives(timeline: Timeline) -> dict[str, Indices]:
    """For each message, some messages of its conversation that bear on what it does."""
    relatives: defaultdict[str, Indices] = defaultdict(lambda: np.full(len(timeline), -1))
    authors = timeline.author.tolist()
    for members in timeline.members.values():
        for side, ordered in (("earlier", members), ("later", members[::-1])):
            own, other = relatives[f"own_{side}"], relatives[f"other_{side}"]
            last_by_author: dict[int, int] = {}
            previous = last_by_other = -1
            for position in ordered:
                if previous >= 0 and authors[previous] != authors[position]:
                    last_by_other = previous
                own[position] = last_by_author.get(authors[position], -1)
                other[position] = last_by_other
                last_by_author[authors[position]] = previous = position
        relatives["first"][members[1:]] = members[0]
    return {**relatives, "parent": timeline.parent}


def _channel_relatives(timeline: Timeline) -> dict[str, Indices]:
    """For each message, its neighbours, and its author's nearest messages in any conversation."""
    relatives = {"previous": timeline.neighbour(-1), "next": timeline.neighbour(1)}
    for name, direction in (("author_previous", -1), ("author_next", 1)):
        nearest = np.full(len(timeline), -1)
        for distance in range(NEIGHBOURS, 0, -1):
            others = timeline.neighbour(direction * distance)
            same_author = (others >= 0) & (timeline.author[others] == timeline.author)
            nearest = np.where(same_author, others, nearest)
        relatives[name] = nearest
    return relatives


def _channel_features(timeline: Timeline, own: Columns) -> Columns:
    """What the author did nearby in the channel: how much they wrote, asked, helped or repeated."""
    positions = np.arange(len(timeline))
    columns: Columns = {}
    for side, direction in (("before", -1), ("after", 1)):
        written, copies = np.zeros((2, len(timeline)))
        highest = {name: np.full(len(timeline), ABSENT) for name in ("asked", "helped", "repeated")}
        for distance in range(1, NEIGHBOURS + 1):
            others = timeline.neighbour(direction * distance)
            rows = positions[(others >= 0) & (timeline.author[others] == timeline.author)]
            written[rows] += 1
            copies[rows] += timeline.text[rows] == timeline.text[others[rows]]
            found = {
                "asked": own["opens_ask"][others[rows]],
                "helped": own["is_outcome"][others[rows]],
                "repeated": timeline.similarity(rows, others[rows]),
            }
            for name, values in found.items():
                highest[name][rows] = np.maximum(highest[name][rows], values)
        columns[f"author_wrote_{side}"] = written
        columns[f"author_copies_{side}"] = copies
        for name, values in highest.items():
            columns[f"author_{name}_{side}"] = values
    return columns


def _word_features(timeline: Timeline) -> Columns:
    """Where a message stands in its conversation, which words it adds, and who takes them up."""
    rows: dict[int, dict[str, float]] = {}
    for members in timeline.members.values():
        written: Counter[str] = Counter()
        for place, position in enumerate(members):
            author = timeline.messages[position].author
            rows[position] = _new_words(timeline, members, place) | {
                "place": place,
                "places_after": min(len(members) - place - 1, 30),
                "author_wrote_here": written[author],
                "people_before": len(written),
            }
            written[author] += 1
    table = np.array([list(rows[position].values()) for position in range(len(timeline))])
    return dict(zip(rows[0], table.T, strict=True))


def _new_words(timeline: Timeline, members: list[int], place: int) -> dict[str, float]:
    parsed = timeline.parsed[members[place]]
    earlier = [timeline.parsed[at].terms for at in members[max(0, place - _NEAR) : place]]
    new = parsed.terms.difference(*earlier)
    taken_up: set[str] = set()
    replies = named = continued = 0
    for position in members[place + 1 : place + 1 + _NEAR]:
        later = timeline.parsed[position]
        if later.author == parsed.author:
            continued += 1
            continue
        taken_up |= new & later.terms
        replies += timeline.placements[position].parent == parsed.message.id
        named += parsed.author in later.addressees
    return {
        "new_words": substance(new),
        "new_share": (len(new) + 0.5) / (len(parsed.terms) + 1),
        "taken_up": substance(taken_up),
        "replies": replies,
        "named_after": named,
        "continued": continued,
    }
