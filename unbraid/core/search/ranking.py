"""From the messages that were retrieved to hits in order: one for each item or lone message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unbraid.core.items import Item, ItemRecord
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.retrieval import Candidate
from unbraid.core.search.terms import fold, searched_text

# How many messages are ranked, and how many are looked through for them where a filter is strict.
RANKED = 200
LOOKED_THROUGH = 2000
_MESSAGES_FOR_MEANING = 8

# What each part of a score counts for. `benchmarks.search` measures them.
_BEST_MESSAGE = 8
_OPENING = 4
_COVERAGE = 5
_ANSWERED = 1
_EXACT_IDENTIFIERS = 3
_EXACT_TEXT = 15
_MEANING = 8


@dataclass(frozen=True, slots=True)
class Match:
    """A candidate's message, and the item that holds it."""

    candidate: Candidate
    message: Message
    item: Item | ItemRecord | None

    def passes(self, query: SearchQuery) -> bool:
        """Whether it has the query's status and its phrases."""
        if query.statuses and not (self.item and self.item.status in query.statuses):
            return False
        return not query.phrases or query.is_held_by(fold(searched_text(self.message)))


@dataclass(frozen=True, slots=True)
class Group:
    """One item's matches, or one match that is in no item.

    Attributes:
        best: The match that has most of the query.
        messages: The ids of the messages that say what it is about.
        coverage: The share of the query's rarity that its messages have between them.
        opening_coverage: The share that its opening has.
        score: Higher is better.
        similarity: Its cosine with the query, once that is known.
    """

    best: Match
    messages: tuple[str, ...]
    coverage: float
    opening_coverage: float
    score: float
    similarity: float | None = None

    @property
    def channel(self) -> str:
        return self.best.candidate.channel

    @property
    def is_answered(self) -> bool:
        """Whether it is a question with an answer to show."""
        item = self.best.item
        return item is not None and item.kind == "ask" and item.outcome is not None


def gather(query: SearchQuery, matches: Iterable[Match]) -> list[Group]:
    """The groups, in the order of their words."""
    by_item: dict[tuple[str, bool, str], list[Match]] = {}
    for match in matches:
        holder = match.item or match.message
        by_item.setdefault((match.candidate.channel, bool(match.item), holder.id), []).append(match)
    groups = [_group(query, own) for own in by_item.values()]
    return sorted(groups, key=lambda group: -group.score)


def rank(groups: Sequence[Group], similarities: Sequence[float]) -> list[Group]:
    """The groups in the order of their words and their meaning, given each one's cosine."""
    ranked = []
    for group, similarity in zip(groups, similarities, strict=True):
        score = group.score + _MEANING * similarity
        ranked.append(replace(group, score=score, similarity=similarity))
    return sorted(ranked, key=lambda group: -group.score)


def _group(query: SearchQuery, matches: Sequence[Match]) -> Group:
    scores = [_BEST_MESSAGE * match.candidate.bm25 + _exactness(query, match) for match in matches]
    best = matches[int(np.argmax(scores))]
    item = best.item
    quoted = [item.opening.message] if item else [best.message.id]
    if item and item.outcome:
        quoted.append(item.outcome.message)
    opening = next((match.candidate for match in matches if match.message.id == quoted[0]), None)
    coverage = float(np.max([match.candidate.shares for match in matches], axis=0).sum())
    score = max(scores) + _COVERAGE * coverage + _ANSWERED * (len(quoted) > 1)
    score += _OPENING * opening.bm25 if opening else 0
    messages = list(dict.fromkeys([*quoted, *(match.message.id for match in matches)]))
    opening_coverage = float(opening.shares.sum()) if opening else 0.0
    return Group(best, tuple(messages[:_MESSAGES_FOR_MEANING]), coverage, opening_coverage, score)


def _exactness(query: SearchQuery, match: Match) -> float:
    """A pasted error or an identifier is meant as it is written."""
    if not query.identifiers and match.candidate.shares.sum() < 0.5:
        return 0
    folded = fold(searched_text(match.message))
    if fold(query.text) in folded:
        return _EXACT_TEXT
    held = sum(identifier in folded for identifier in query.identifiers)
    return _EXACT_IDENTIFIERS * held / max(1, len(query.identifiers))
