from tests.made_up import say
from unbraid.core.engine.grouping import place
from unbraid.core.engine.ranking import Ranking

KNOWN = {"a1": "A", "a2": "A", "b1": "B"}
RANKING = Ranking(0.1, (("b1", 0.4), ("a2", 0.3), ("a1", 0.2)))


def test_the_conversation_with_most_probability_beats_the_best_link():
    found = place(say("m", 0, "x", ""), RANKING, KNOWN)
    assert (found.conversation, found.parent, found.confidence) == ("A", "a2", 0.5)
    assert found.candidates == ("b1", "a2", "a1")


def test_a_parent_that_is_gone_counts_for_nothing():
    assert place(say("m", 0, "x", ""), RANKING, {}).conversation == "m"


def test_replies_to_the_same_missing_message_stay_together():
    found = place(say("m", 0, "x", "", reply_to="gone"), RANKING, KNOWN)
    assert (found.conversation, found.parent) == ("gone", None)


def test_a_correction_overrules_even_a_native_reply():
    found = place(say("m", 0, "x", "", reply_to="a1"), RANKING, KNOWN, pinned="B")
    assert (found.conversation, found.parent, found.confidence) == ("B", "b1", 1.0)
