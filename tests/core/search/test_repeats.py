from types import SimpleNamespace

import numpy as np

from tests.made_up import say
from unbraid.core.search import Group, SearchQuery, sure_repeat
from unbraid.core.search.ranking import Match
from unbraid.core.search.retrieval import Candidate

QUERY = SearchQuery.of_words("rotate the deploy key on staging")


def earlier_question(*, bm25=1.0, in_question=1.0, confidence=0.9, similarity=0.5):
    item = SimpleNamespace(kind="ask", outcome="an answer", confidence=confidence)
    match = Match(Candidate("help", 0, bm25, *np.ones((2, 1))), say(0, 0, "ana", "words"), item)
    return Group((match,), ("0",), 1.0, in_question, score=15.0, similarity=similarity)


def test_words_that_are_only_in_the_talk_after_a_question_make_no_suggestion():
    assert sure_repeat(QUERY, [earlier_question(in_question=0.2)])
    assert not sure_repeat(QUERY, [earlier_question(in_question=0.0)])


def test_a_question_that_was_answered_twice_is_suggested_only_if_it_is_all_but_the_same():
    assert sure_repeat(QUERY, [earlier_question(similarity=0.9) for _ in range(2)])
    assert not sure_repeat(QUERY, [earlier_question(similarity=0.5) for _ in range(2)])


def test_a_doubted_answer_needs_a_closer_match():
    assert sure_repeat(QUERY, [earlier_question(bm25=0.2, in_question=0.3)])
    assert not sure_repeat(QUERY, [earlier_question(bm25=0.2, in_question=0.3, confidence=0.3)])
