"""From the messages that were retrieved to hits in order: one for each item or lone message."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unbraid.core.items import Item, ItemRecord
from unbraid.core.message import Message
from unbraid.core.search.folding import Wording
from unbraid.core.search.likeness import likeness
from unbraid.core.search.meaning import Comparison
from unbraid.core.search.query import SearchQuery, holds
from unbraid.core.search.retrieval import Candidate, Floats
from unbraid.core.search.terms import fold, searched_text, words_of

# An item is compared by so many of its messages, and the best items by so many words of each.
_MESSAGES_COMPARED, _WORDS_COMPARED = 8, 120
_LOOKED_AT_CLOSELY = 30
# However its alerts are worded, a program has so many hits, unless `from:` asks for it.
MOST_OF_A_PROGRAM = 3

# What each part of a score counts for. `benchmarks.search` measures them.
_BEST_MESSAGE = 3.5
_RECURRENCE = 5
_ANSWERED = 2.5
_EXACT_IDENTIFIERS = 3
_EXACT_TEXT = 15
_MEANING = 5
_MEANING_OF_OPENING = 3
_LIKE_WORDS = 8
# An item's usual number of messages, and BM25's k1 and b for the messages that have a word.
_USUAL_SIZE, _SATURATION, _LENGTH_MATTERS = 5, 1.2, 0.5
# A message that has no vector yet is taken to be this near for each share of the words that it has.
_MEANING_OF_WORDS = 0.5

# A hit with this share of the query's words is close, whatever it means.
_CLOSE_BY_WORDS_FROM = 0.6
# Otherwise its closeness is its cosine, and this much for all of the words.
_CLOSENESS_OF_WORDS = 0.4
# Nothing is found unless a hit is this close. One that is not, or that has none of the words, needs
# this share of the closest's.
_CLOSE_FROM, _SHARE_OF_CLOSEST = 0.35, 0.55


@dataclass(frozen=True)
class Match:
    """A candidate's message, and the item that holds it."""

    candidate: Candidate
    message: Message
    item: Item | ItemRecord | None

    @property
    def is_opening(self) -> bool:
        """A message that is in no item is its own opening."""
        return self.item is None or self.item.opening.message == self.message.id

    @cached_property
    def text(self) -> str:
        """All in which words are looked for."""
        return searched_text(self.message)

    def passes(self, query: SearchQuery) -> bool:
        """Whether it has the query's status and its phrases."""
        if query.statuses and not (self.item and self.item.status in query.statuses):
            return False
        return not query.phrases or query.has_phrases_in(self.text)


@dataclass(frozen=True, slots=True)
class Group:
    """One item's matches, or one match that is in no item.

    Attributes:
        matches: The best that were retrieved, in order.
        messages: The ids of the messages that say what it is about, its opening first.
        coverage: The share of the query's rarity that its messages have between them.
        opening_coverage: The share that its opening has.
        score: Higher is better, and none is below 0.
        similarity: Its cosine with the query, if that is known.
        is_repeated: Whether it stands for others that say much the same.
    """

    matches: tuple[Match, ...]
    messages: tuple[str, ...]
    coverage: float
    opening_coverage: float
    score: float
    similarity: float | None = None
    is_repeated: bool = False

    @property
    def best(self) -> Match:
        return self.matches[0]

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
    if comparison:
        centred = comparison.centred()
        groups = [_with_meaning(query, group, comparison, centred) for group in groups]
    if query.words and not query.phrases:
        groups = _close(groups)
    ordered = _without_repeats(query, _best_first(groups))
    best, rest = ordered[:_LOOKED_AT_CLOSELY], ordered[_LOOKED_AT_CLOSELY:]
    return [*_best_first(_with_like_words(query, best)), *rest] if query.words else ordered


def _best_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (group.score, group.best.message.time), reverse=True)


def _with_meaning(
    query: SearchQuery, group: Group, comparison: Comparison, centred: Comparison
) -> Group:
    def worth(match: Match) -> float:
        nearness = centred.cosine(group.channel, [match.message.id]) or 0
        return _word_score(query, match) + _MEANING * nearness

    nearness = centred.cosine(group.channel, group.messages)
    if nearness is None:
        nearness = _MEANING_OF_WORDS * group.coverage
    of_opening = centred.cosine(group.channel, group.messages[:1]) or nearness
    score = group.score + _MEANING * nearness + _MEANING_OF_OPENING * of_opening
    similarity = comparison.cosine(group.channel, group.messages)
    matches = tuple(sorted(group.matches, key=worth, reverse=True))
    return replace(group, matches=matches, score=max(0.0, score), similarity=similarity)


def _close(groups: Sequence[Group]) -> list[Group]:
    closest = max(map(_closeness, groups), default=0)
    if any(map(_has_the_words, groups)):
        closest = max(closest, _CLOSE_FROM)
    if closest < _CLOSE_FROM:
        return []
    close = []
    for group in groups:
        least = _SHARE_OF_CLOSEST * closest
        if group.coverage:
            least = min(least, _CLOSE_FROM)
        if _has_the_words(group) or _closeness(group) >= least:
            close.append(group)
    return close


def _has_the_words(group: Group) -> bool:
    """Where there is no vector to say otherwise, any word of the query will do."""
    if group.similarity is None:
        return group.coverage > 0
    return group.coverage >= _CLOSE_BY_WORDS_FROM


def _closeness(group: Group) -> float:
    return (group.similarity or 0) + _CLOSENESS_OF_WORDS * group.coverage


def _with_like_words(query: SearchQuery, groups: Sequence[Group]) -> list[Group]:
    """A hit that says "photo" counts for a query that says "picture"."""
    texts = []
    for group in groups:
        own: list[str] = []
        for match in group.matches:
            own += words_of(match.text)[:_WORDS_COMPARED]
        texts.append(own)
    scored = []
    for group, own, like in zip(groups, texts, likeness(list(query.words), texts), strict=True):
        share = float(like @ group.best.candidate.rarities)
        # A long text has more of any words by chance.
        brevity = math.log((1 + _MESSAGES_COMPARED * _WORDS_COMPARED) / (1 + len(own)))
        scored.append(replace(group, score=group.score + _LIKE_WORDS * share + brevity))
    return scored


def _group(query: SearchQuery, matches: Sequence[Match]) -> Group:
    ordered = sorted(matches, key=lambda match: (-_word_score(query, match), not match.is_opening))
    best = ordered[:_MESSAGES_COMPARED]
    item = best[0].item
    quoted = [item.opening.message] if item else []
    if item and item.outcome:
        quoted.append(item.outcome.message)
    messages = list(dict.fromkeys([*quoted, *(match.message.id for match in best)]))
    opening = next((match.candidate for match in matches if match.is_opening), None)
    shares = np.array([match.candidate.shares for match in matches])  # [matches, words]
    score = _word_score(query, best[0]) + _ANSWERED * (len(quoted) > 1)
    score += _RECURRENCE * _recurrence(shares, len(item.messages) if item else 1)
    return Group(
        matches=tuple(best),
        messages=tuple(messages[:_MESSAGES_COMPARED]),
        coverage=float(shares.max(axis=0).sum()),
        opening_coverage=float(opening.shares.sum()) if opening else 0.0,
        score=score if query.words else 0,
    )


def _word_score(query: SearchQuery, match: Match) -> float:
    return _BEST_MESSAGE * match.candidate.bm25 + _exactness(query, match)


def _recurrence(shares: Floats, size: int) -> float:
    """BM25 of a whole item, in which a word counts once for each message that has it."""
    uses = np.count_nonzero(shares, axis=0)
    length = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * size / _USUAL_SIZE
    return float(shares.max(axis=0) @ (uses * (_SATURATION + 1) / (uses + _SATURATION * length)))


def _exactness(query: SearchQuery, match: Match) -> float:
    """A pasted error or an identifier is meant as it is written."""
    if not query.identifiers and match.candidate.shares.sum() < 0.5:
        return 0
    folded = fold(match.text)
    if holds(folded, fold(query.text)):
        return _EXACT_TEXT
    held = sum(holds(folded, identifier) for identifier in query.identifiers)
    return _EXACT_IDENTIFIERS * held / max(1, len(query.identifiers))


def _without_repeats(query: SearchQuery, groups: Sequence[Group]) -> list[Group]:
    """The best of its kind stands for the rest. One with an answer of its own always stays."""
    kept: list[Group] = []
    said: dict[tuple[str, str], list[tuple[int, Wording]]] = {}
    for group in groups:
        wording = Wording(group.best.message)
        earlier = said.setdefault((group.channel, group.best.message.author), [])
        place = next((at for at, other in earlier if wording.repeats(other)), None)
        is_flood = group.best.message.bot and len(earlier) >= MOST_OF_A_PROGRAM
        if place is None and is_flood and query.words and not query.authors:
            place = earlier[-1][0]
        if place is None or group.is_answered:
            earlier.append((len(kept), wording))
            kept.append(group)
        else:
            kept[place] = replace(kept[place], is_repeated=True)
    return kept
