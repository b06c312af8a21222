"""Whether a new question was answered before. A wrong suggestion costs more than a missed one."""

from collections.abc import Sequence

from unbraid.core.items import excerpt
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.ranking import Group

# Fewer words than this, as in "same here, any fix?", say too little to be matched.
_FEWEST_WORDS = 3
# `benchmarks.search` measures the rest.
# An earlier question has this share of a question's rare words, or this cosine with it.
_LEAST_COVERAGE, _NEAR_IN_MEANING = 0.3, 0.45
# Words found only in later talk are not what was answered, unless the cosine is this high.
_LEAST_IN_QUESTION, _SAME_IN_MEANING = 0.1, 0.55
# The share of the words that an earlier question has, and its cosine, if it is all but the same.
_SAME_FROM = 1.6
_SURE_FROM = 16
_LEAD, _SCORE = 4, 0.2


def question_query(question: Message) -> SearchQuery:
    """The main point of a question, with its title if it has one."""
    return SearchQuery.of_words(f"{question.title or ''} {excerpt(question).text}".strip())


def may_answer(group: Group) -> bool:
    """Whether an earlier question is close enough to be shown to someone who asks for the like."""
    is_near = (group.similarity or 0) >= _NEAR_IN_MEANING
    return group.is_answered and (group.coverage >= _LEAST_COVERAGE or is_near)


def sure_repeat(query: SearchQuery, groups: Sequence[Group]) -> Group | None:
    """The answered question that is all but the same, or is close and much closer than the rest.

    Words alone are not enough, so there is none unless the groups were ranked by meaning too.
    """
    answered = [group for group in groups if group.is_answered and group.similarity is not None]
    if not answered or len(query.words) < _FEWEST_WORDS:
        return None
    best = max(answered, key=_closeness)
    similarity = best.similarity or 0
    if best.opening_coverage < _LEAST_IN_QUESTION and similarity < _SAME_IN_MEANING:
        return None
    if best.opening_coverage + similarity >= _SAME_FROM:
        return best
    rivals = [_closeness(group) for group in groups if group is not best]
    lead = max(0.0, _closeness(best) - max(rivals, default=_closeness(best) / 2))
    # An item that the reader doubts is less likely to hold a real answer.
    confidence = best.best.item.confidence if best.best.item else 0
    return best if _closeness(best) + _LEAD * lead + confidence >= _SURE_FROM else None


def _closeness(group: Group) -> float:
    words = group.coverage + group.opening_coverage + 2 * group.best.candidate.bm25
    return words + (group.similarity or 0) + _SCORE * group.score
