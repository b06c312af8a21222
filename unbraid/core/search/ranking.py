"""From the messages that were retrieved to hits in order: one for each item or lone message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unbraid.core.items import Item, ItemRecord
from unbraid.core.message import Message
from unbraid.core.search.folding import Wording
from unbraid.core.search.meaning import Comparison
from unbraid.core.search.query import SearchQuery, holds
from unbraid.core.search.retrieval import Candidate
from unbraid.core.search.terms import fold, searched_text

_MESSAGES_FOR_MEANING = 8

# What each part of a score counts for. `benchmarks.search` measures them.
_BEST_MESSAGE = 8
_OPENING = 4
_COVERAGE = 5
_ANSWERED = 1
_EXACT_IDENTIFIERS = 3
_EXACT_TEXT = 15
_MEANING = 10
# A hit's share of the query's words and its cosine come to this much together, at the least.
_CLOSE_FROM = 0.5
# A message that has no vector yet is taken to be this near for each share of the words that it has.
_MEANING_OF_WORDS = 0.6


@dataclass(frozen=True, slots=True)
class Match:
    """A candidate's message, and the item that holds it."""

    candidate: Candidate
    message: Message
    item: Item | ItemRecord | None

    @property
    def is_opening(self) -> bool:
        """A message that is in no item is its own opening."""
        return self.item is None or self.item.opening.message == self.message.id

    def passes(self, query: SearchQuery) -> bool:
        """Whether it has the query's status and its phrases."""
        if query.statuses and not (self.item and self.item.status in query.statuses):
            return False
        return not query.phrases or query.has_phrases_in(searched_text(self.message))


@dataclass(frozen=True, slots=True)
class Group:
    """One item's matches, or one match that is in no item.

    Attributes:
        best: The match that has most of the query.
        messages: The ids of the messages that say what it is about, its opening first.
        coverage: The share of the query's rarity that its messages have between them.
        opening_coverage: The share that its opening has.
        score: Higher is better.
        similarity: Its cosine with the query, if that is known.
        is_repeated: Whether it stands for others that say much the same.
    """

    best: Match
    messages: tuple[str, ...]
    coverage: float
    opening_coverage: float
    score: float
    similarity: float | None = None
    is_repeated: bool = False

    @property
    def channel(self) -> str:
        return self.best.candidate.channel

    @property
    def is_answered(self) -> bool:
        """Whether it is a question with an answer to show."""
        item = self.best.item
        return item is not None and item.kind == "ask" and item.outcome is not None


def gather(query: SearchQuery, matches: Iterable[Match]) -> list[Group]:
    """The groups, scored by their words."""
    by_item: dict[tuple[str, bool, str], list[Match]] = {}
    for match in matches:
        holder = match.item or match.message
        by_item.setdefault((match.candidate.channel, bool(match.item), holder.id), []).append(match)
    return [_group(query, own) for own in by_item.values()]


def messages_by_channel(groups: Iterable[Group]) -> dict[str, list[str]]:
    """The ids of the messages whose vectors `rank` compares."""
    ids: dict[str, list[str]] = {}
    for group in groups:
        ids.setdefault(group.channel, []).extend(group.messages)
    return ids


def rank(query: SearchQuery, groups: Sequence[Group], comparison: Comparison | None) -> list[Group]:
    """The groups that are close, the best first and of equals the newest."""
    close = []
    for group in groups:
        similarity = comparison.cosine(group.channel, group.messages) if comparison else None
        nearness = _MEANING_OF_WORDS * group.coverage if similarity is None else similarity
        if _is_close(query, group.coverage, similarity):
            score = group.score + _MEANING * nearness
            close.append(replace(group, score=score, similarity=similarity))
    close.sort(key=lambda group: (group.score, group.best.message.time), reverse=True)
    return _without_repeats(close)


def _is_close(query: SearchQuery, coverage: float, similarity: float | None) -> bool:
    if query.phrases or not query.words:
        return True
    return coverage > 0 if similarity is None else coverage + similarity >= _CLOSE_FROM


def _group(query: SearchQuery, matches: Sequence[Match]) -> Group:
    scores = [_BEST_MESSAGE * match.candidate.bm25 + _exactness(query, match) for match in matches]
    best = matches[max(range(len(matches)), key=lambda at: (scores[at], matches[at].is_opening))]
    item = best.item
    quoted = [item.opening.message] if item else [best.message.id]
    if item and item.outcome:
        quoted.append(item.outcome.message)
    messages = list(dict.fromkeys([*quoted, *(match.message.id for match in matches)]))
    opening = next((match.candidate for match in matches if match.is_opening), None)
    coverage = float(np.max([match.candidate.shares for match in matches], axis=0).sum())
    score = max(scores) + _COVERAGE * coverage + _ANSWERED * (len(quoted) > 1)
    score += _OPENING * opening.bm25 if opening else 0
    return Group(
        best=best,
        messages=tuple(messages[:_MESSAGES_FOR_MEANING]),
        coverage=coverage,
        opening_coverage=float(opening.shares.sum()) if opening else 0.0,
        score=score if query.words else 0,
    )


def _exactness(query: SearchQuery, match: Match) -> float:
    """A pasted error or an identifier is meant as it is written."""
    if not query.identifiers and match.candidate.shares.sum() < 0.5:
        return 0
    folded = fold(searched_text(match.message))
    if holds(folded, fold(query.text)):
        return _EXACT_TEXT
    held = sum(holds(folded, identifier) for identifier in query.identifiers)
    return _EXACT_IDENTIFIERS * held / max(1, len(query.identifiers))


def _without_repeats(groups: Sequence[Group]) -> list[Group]:
    """The best of its kind stands for the rest. One with an answer of its own always stays."""
    kept: list[Group] = []
    said: dict[tuple[str, str], list[tuple[int, Wording]]] = {}
    for group in groups:
        wording = Wording(group.best.message)
        earlier = said.setdefault((group.channel, group.best.message.author), [])
        place = next((at for at, other in earlier if wording.repeats(other)), None)
        if place is None or group.is_answered:
            earlier.append((len(kept), wording))
            kept.append(group)
        else:
            kept[place] = replace(kept[place], is_repeated=True)
    return kept
