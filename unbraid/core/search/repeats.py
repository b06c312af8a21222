"""Whether a new question was answered before. A wrong suggestion costs more than a missed one."""

from collections.abc import Sequence

from unbraid.core.items import excerpt
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.ranking import Group

# Fewer words than this, as in "same here, any fix?", say too little to be matched.
_FEWEST_WORDS = 3
# An earlier question has this share of a question's rare words, or this cosine with it.
_LEAST_COVERAGE, _NEAR_IN_MEANING = 0.3, 0.55
# `benchmarks.search` measures these two. Words found only in later talk are not what was answered.
_LEAST_IN_QUESTION = 0.1
SURE_FROM = 4.95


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
    if best.opening_coverage < _LEAST_IN_QUESTION:
        return None
    rivals = [_closeness(group) for group in groups if group is not best]
    lead = max(0.0, _closeness(best) - max(rivals, default=_closeness(best) / 2))
    # An item that the reader doubts is less likely to hold a real answer.
    confidence = best.best.item.confidence if best.best.item else 0
    return best if _closeness(best) + 2 * lead + confidence >= SURE_FROM else None


def _closeness(group: Group) -> float:
    words = group.coverage + group.opening_coverage + 2 * group.best.candidate.bm25
    return words + (group.similarity or 0)
