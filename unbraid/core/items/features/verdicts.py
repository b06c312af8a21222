"""The features that tell whether a candidate is an item, its status and how much it matters."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from unbraid.core.items.candidates import MAX_FOLLOWERS, Candidate
from unbraid.core.items.features.answers import Pairs
from unbraid.core.items.features.messages import ABSENT, pick
from unbraid.core.items.forest import Columns, Flags, Floats, Indices
from unbraid.core.items.timeline import Timeline

_OF_CONTEXT = (
    "place",
    "new_words",
    "new_share",
    "taken_up",
    "replies",
    "author_wrote_here",
    "author_wrote_before",
    "author_asked_before",
    "author_asked_after",
    "author_helped_before",
    "author_copies_before",
    "author_copies_after",
    "author_repeated_before",
    "author_repeated_after",
    "author_previous_seconds",
    "author_previous_same_conversation",
    "author_previous_opens_ask",
    "author_previous_similarity",
    "author_next_seconds",
    "author_next_same_conversation",
    "author_next_opens_ask",
    "author_next_similarity",
    "previous_seconds",
)
_OF_ANSWER = (
    "answers",
    "by_asker",
    "at_home",
    "helps",
    "similarity",
    "questions",
    "substance",
    "opens",
    "opens_ask",
    "opens_news",
    "slot",
    "answers_opening",
    "cue_holds",
    "cue_pass",
    "names_another",
    "asker_persists_after",
    "reaction_cue_tries",
    "reaction_confirms",
    "reaction_persists",
    "reaction_questions",
    "asker_confirms_after",
    "asker_cue_unsolved_after",
)
_OF_LAST = (
    "confirms",
    "persists",
    "helps",
    "questions",
    "cue_unsolved",
    "cue_thanks",
    "by_asker",
    "cue_details",
    "cue_tries",
    "cue_solved",
    "cue_holds",
    "cue_pass",
    "length",
)
_OF_ASKER = ("confirms", "persists", "cue_thanks", "cue_solved", "cue_unsolved", "questions")
_OF_HELPERS = ("helps", "is_outcome", "similarity", "cue_advice", "cue_thanks", "substance")
_NEW_ITEM = 0.6


def verdict_features(
    timeline: Timeline,
    own: Columns,
    context: Columns,
    opens: Floats,
    candidates: Sequence[Candidate],
    pairs: Pairs,
    answers: Floats,
) -> Columns:
    """Describe each candidate by its opening, its likeliest answers and what the asker said next.

    Args:
        timeline: The channel.
        own: Each message's own features.
        context: Each message's opening features.
        opens: Each message's probability of opening an item.
        candidates: The rows of the result.
        pairs: The candidates' followers.
        answers: Each pair's probability of being the answer.
    """
    heads = np.array([candidate.head for candidate in candidates])
    columns = {name: values[heads] for name, values in own.items()}
    columns |= {name: context[name][heads] for name in _OF_CONTEXT}
    columns |= {
        "opens": opens[heads],
        "opens_together": np.array([opens[list(each.openings)].sum() for each in candidates]),
        "openings": np.array([len(each.openings) for each in candidates]),
    }
    return columns | _rival_features(timeline, opens, candidates) | _sequel_features(pairs, answers)


def _rival_features(timeline: Timeline, opens: Floats, candidates: Sequence[Candidate]) -> Columns:
    """The same author's nearest candidates in the conversation, which may be the same item."""
    heads = np.array([candidate.head for candidate in candidates])
    by_author = defaultdict(list)
    for row, head in enumerate(heads):
        by_author[timeline.conversation[head], timeline.author[head]].append(row)
    earlier, later = np.full(len(heads), -1), np.full(len(heads), -1)
    for rows in by_author.values():
        earlier[rows[1:]] = heads[rows[:-1]]
        later[rows[:-1]] = heads[rows[1:]]

    columns = {}
    for side, rivals in (("earlier", earlier), ("later", later)):
        relation = {
            "opens": opens[rivals],
            "lead": opens[rivals] - opens[heads],
            "seconds": np.abs(timeline.seconds[rivals] - timeline.seconds[heads]),
            "similarity": timeline.similarity(heads, rivals),
        }
        for name, values in relation.items():
            columns[f"{side}_rival_{name}"] = np.where(rivals < 0, ABSENT, values)
    return columns


def _sequel_features(pairs: Pairs, answers: Floats) -> Columns:
    """What came after the opening."""
    # A last row keeps the columns from being empty, so that -1 can index them.
    described = pairs.columns | {"answers": answers}
    padded = {name: np.append(values, ABSENT) for name, values in described.items()}

    def where(name: str) -> Flags:
        return pairs.grid(described[name], 0) > 0

    by_asker = where("by_asker")
    before_next_item = pairs.grid(described["asker_opened_before"]) < _NEW_ITEM
    before_next_item &= where("restates") | ~by_asker | (pairs.grid(described["opens"]) < _NEW_ITEM)
    involved = where("at_home") & before_next_item
    helpers = ~by_asker & (involved | where("names_asker"))

    chances = pairs.grid(answers, 0)
    best = chances.argmax(axis=1)
    after_best = np.arange(MAX_FOLLOWERS) >= best[:, None]
    columns = pick(padded, _OF_ANSWER, pairs.rows_at(best), "best")
    columns |= pick(padded, _OF_LAST, pairs.rows_at(_last(involved)), "last")
    columns |= pick(padded, _OF_LAST, pairs.rows_at(_last(involved & by_asker)), "asker_last")
    columns |= pick(padded, _OF_LAST, pairs.rows_at(_last(helpers)), "helper_last")
    columns |= {
        "answers_second": np.sort(chances, axis=1)[:, -2],
        "answers_total": chances.sum(axis=1),
        "answers_by_helpers": (chances * ~by_asker).max(axis=1),
        "answers_by_asker": (chances * by_asker).max(axis=1),
        "helper_messages": helpers.sum(axis=1),
        "helper_questions": (helpers & where("questions")).sum(axis=1),
        "helpers": (helpers & ~where("author_wrote_before")).sum(axis=1),
        "direct_replies": (~by_asker & where("answers_opening")).sum(axis=1),
        "named_by_helpers": where("names_asker").sum(axis=1),
        "asker_messages": (by_asker & involved).sum(axis=1),
        "asker_messages_after_best": (by_asker & involved & after_best).sum(axis=1),
    }
    groups = {
        "asker": (by_asker & involved & after_best, _OF_ASKER),
        "asker_anywhere": (by_asker, _OF_ASKER),
        "helpers": (helpers, _OF_HELPERS),
    }
    for group, (chosen, names) in groups.items():
        for name in names:
            values = np.where(chosen, pairs.grid(described[name]), ABSENT)
            columns[f"{group}_highest_{name}"] = values.max(axis=1)
    return columns


def _last(chosen: Flags) -> Indices:
    """The last chosen slot of each row, or -1."""
    slots: Indices = np.where(chosen, np.arange(MAX_FOLLOWERS), -1).max(axis=1)
    return slots
