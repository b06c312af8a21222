"""The features that tell whether a message that follows an opening is its answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.items.candidates import MAX_FOLLOWERS, Candidate
from unbraid.core.items.cues import substance
from unbraid.core.items.features.messages import ABSENT, pick
from unbraid.core.items.forest import Columns, Flags, Floats, Indices
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.timeline import NEIGHBOURS, Timeline

_OF_OPENING = (
    "opens_ask",
    "opens_news",
    "goes_unanswered",
    "length",
    "cue_proposes",
    "in_thread",
    "bot",
)
_OF_REACTION = (
    "confirms",
    "persists",
    "cue_thanks",
    "cue_solved",
    "cue_unsolved",
    "cue_tries",
    "questions",
    "length",
    "at_home",
)
_OF_ADJACENT = ("helps", "questions", "by_asker", "length", "cue_decides")


@dataclass(frozen=True)
class Pairs:
    """Each candidate with each of its followers: as a `[candidates, MAX_FOLLOWERS]` grid, and flat.

    Attributes:
        followers: The grid of positions, padded with -1.
        columns: The features, with one row for each pair, in the grid's order.
    """

    followers: Indices
    columns: Columns

    @property
    def present(self) -> Flags:
        return self.followers >= 0

    def grid(self, values: Floats | Flags | Indices, padding: float = ABSENT) -> Floats:
        """One value for each pair, laid out as the grid."""
        laid_out = np.full(self.followers.shape, padding, dtype=np.float64)
        laid_out[self.present] = values
        return laid_out

    def rows_at(self, slots: Indices) -> Indices:
        """The pair in one slot of each candidate, or -1 for a slot that is -1 or empty."""
        sizes = self.present.sum(axis=1)
        return np.where((slots >= 0) & (slots < sizes), np.cumsum(sizes) - sizes + slots, -1)


def answer_features(
    timeline: Timeline,
    own: Columns,
    opens: Floats,
    candidates: Sequence[Candidate],
    followers: Indices,
) -> Pairs:
    """Describe each follower, how it stands to the opening, and how the asker took it."""
    owners, slots = np.nonzero(followers >= 0)
    positions = followers[owners, slots]
    heads = np.array([candidate.head for candidate in candidates])[owners]
    at_home = timeline.conversation[positions] == timeline.conversation[heads]

    columns = {name: values[positions] for name, values in own.items()}
    columns |= pick(own, _OF_OPENING, heads, "opening")
    columns |= _exchange_features(timeline, candidates, followers)
    columns |= {
        "slot": slots,
        "at_home": at_home,
        "by_asker": timeline.author[positions] == timeline.author[heads],
        "distance": np.clip(positions - heads, 0, NEIGHBOURS),
        "seconds": timeline.seconds[positions] - timeline.seconds[heads],
        "similarity": timeline.similarity(heads, positions),
        # Another conversation's probabilities rest on messages that are out of reach.
        "opens": np.where(at_home, opens[positions], ABSENT),
    }
    pairs = Pairs(followers, columns)
    columns |= _rival_features(pairs) | _reaction_features(timeline, pairs)
    for name, step in (("previous", -1), ("next", 1)):
        rows = np.clip(np.arange(len(slots)) + step, 0, max(0, len(slots) - 1))
        rows = np.where(slots[rows] == slots + step, rows, -1)
        columns |= pick(columns, _OF_ADJACENT, rows, name)
        same_author = timeline.author[positions[rows]] == timeline.author[positions]
        columns[f"{name}_same_author"] = same_author & (rows >= 0)
    return pairs


def _rival_features(pairs: Pairs) -> Columns:
    """How a follower compares with the others, and whether a new item opened before it."""
    columns, present = pairs.columns, pairs.present
    by_asker = columns["by_asker"]
    from_helper = ~by_asker & (columns["at_home"] | columns["names_asker"].astype(bool))
    found: Columns = {}
    for name in ("helps", "is_outcome", "similarity", "substance"):
        values = pairs.grid(np.where(from_helper, columns[name], ABSENT))
        best = np.broadcast_to(values.max(axis=1, keepdims=True), values.shape)
        found[f"{name}_below_best"] = best[present] - columns[name]
        found[f"{name}_best_before"] = _highest_before(values)[present]
    new_opening = np.where(columns["restates"], ABSENT, columns["opens"])
    for name, authors in (("asker", by_asker), ("other", ~by_asker)):
        opened = pairs.grid(np.where(authors, new_opening, ABSENT))
        found[f"{name}_opened_before"] = _highest_before(opened)[present]
    for name in ("confirms", "persists", "cue_unsolved"):
        said = pairs.grid(np.where(by_asker, columns[name], ABSENT))
        found[f"asker_{name}_before"] = _highest_before(said)[present]
        found[f"asker_{name}_after"] = _highest_before(said[:, ::-1])[:, ::-1][present]
    helpers = pairs.grid(from_helper, 0)
    found["help_before"] = (helpers.cumsum(axis=1) - helpers)[present]
    found["help_after"] = (helpers.sum(axis=1, keepdims=True) - helpers.cumsum(axis=1))[present]
    return found


def _highest_before(values: Floats) -> Floats:
    highest = np.full(values.shape, ABSENT)
    highest[:, 1:] = np.maximum.accumulate(values, axis=1)[:, :-1]
    return highest


def _reaction_features(timeline: Timeline, pairs: Pairs) -> Columns:
    """The asker's next message after each follower."""
    columns, present = pairs.columns, pairs.present
    slots = columns["slot"]
    asker_slots = pairs.grid(np.where(columns["by_asker"], slots, MAX_FOLLOWERS), MAX_FOLLOWERS)
    next_slots = np.full(asker_slots.shape, MAX_FOLLOWERS)
    next_slots[:, :-1] = np.minimum.accumulate(asker_slots[:, ::-1], axis=1)[:, ::-1][:, 1:]
    steps = next_slots[present] - slots
    rows = np.where(next_slots[present] < MAX_FOLLOWERS, np.arange(len(slots)) + steps, -1)

    positions = pairs.followers[present]
    relation = {
        "steps": steps,
        "seconds": timeline.seconds[positions[rows]] - timeline.seconds[positions],
        "similarity": timeline.similarity(positions, positions[rows]),
        "is_child": timeline.parent[positions[rows]] == positions,
    }
    found = pick(columns, _OF_REACTION, rows, "reaction")
    for name, values in relation.items():
        found[f"reaction_{name}"] = np.where(rows < 0, ABSENT, values)
    return found


_EXCHANGE = (
    "restates",
    "shared_words",
    "words_taken_up",
    "names_asker",
    "names_another",
    "named_in_opening",
    "named_by_asker",
    "answers_opening",
    "answers_asker",
    "reply_depth",
    "has_parent",
    "asker_replied",
    "author_wrote_before",
    "author_wrote",
)


def _exchange_features(
    timeline: Timeline, candidates: Sequence[Candidate], followers: Indices
) -> Columns:
    """Who speaks to whom after each opening, and in whose words."""
    rows = []
    for candidate, positions in zip(candidates, followers.tolist(), strict=True):
        rows += _describe_exchange(timeline, candidate, [at for at in positions if at >= 0])
    table = np.array(rows, dtype=np.float32).reshape(len(rows), len(_EXCHANGE))
    return dict(zip(_EXCHANGE, table.T, strict=True))


def _describe_exchange(
    timeline: Timeline, candidate: Candidate, followers: list[int]
) -> list[list[float]]:
    openings = [timeline.parsed[position] for position in candidate.openings]
    opening_ids = {opening.message.id for opening in openings}
    asker = openings[0].author
    asked = frozenset[str]().union(*(opening.terms for opening in openings))
    put_to = frozenset[str]().union(*(opening.addressees for opening in openings))

    later: list[ParsedMessage] = [timeline.parsed[position] for position in followers]
    written = Counter(parsed.author for parsed in later)
    from_asker = [at for at in followers if timeline.messages[at].author == asker]
    asker_ids = opening_ids | {timeline.messages[at].id for at in from_asker}
    replied_to = {timeline.placements[at].parent for at in from_asker}
    last_named = {name: at for at in from_asker for name in timeline.parsed[at].addressees}
    last_used = {term: at for at in from_asker for term in timeline.parsed[at].terms - asked}

    depths: dict[str | None, int] = dict.fromkeys(opening_ids, 0)
    written_before: Counter[str] = Counter()
    rows = []
    for position, parsed in zip(followers, later, strict=True):
        placement = timeline.placements[position]
        if placement.parent in depths:
            depths.setdefault(placement.id, depths[placement.parent] + 1)
        taken_up = [term for term in last_used.keys() & parsed.terms if last_used[term] > position]
        row = {
            "restates": placement.id in opening_ids,
            "shared_words": substance(parsed.terms & asked),
            "words_taken_up": substance(taken_up),
            "names_asker": asker in parsed.addressees,
            "names_another": bool(parsed.addressees) and asker not in parsed.addressees,
            "named_in_opening": parsed.author in put_to,
            "named_by_asker": last_named.get(parsed.author, -1) > position,
            "answers_opening": placement.parent in opening_ids,
            "answers_asker": placement.parent in asker_ids,
            "reply_depth": depths.get(placement.id, 40),
            "has_parent": placement.parent is not None,
            "asker_replied": placement.id in replied_to,
            "author_wrote_before": written_before[parsed.author],
            "author_wrote": written[parsed.author],
        }
        rows.append([row[name] for name in _EXCHANGE])
        written_before[parsed.author] += 1
    return rows
