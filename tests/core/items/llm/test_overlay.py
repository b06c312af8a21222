"""The reader's items are given here, so that no case hangs on its weights."""

from dataclasses import replace

import pytest

from tests.made_up import say
from tests.standins.language_model import item
from unbraid.core.items import ItemRecord, as_range
from unbraid.core.items.llm.agreement import agrees
from unbraid.core.items.llm.overlay import overlay
from unbraid.core.items.llm.prompt import Answer
from unbraid.core.items.llm.reviews import check_answer
from unbraid.core.items.llm.stretches import Stretch
from unbraid.core.message import Placement, Reaction

QUESTION = say(1, 0, "ann", "How do I rotate the deploy key?")
ADVICE = say(2, 60, "bob", "Run `vault rotate`.")
QUESTION_BACK = say(2, 60, "bob", "Which environment?")


def learned(messages, status="unanswered", confidence=0.9, outcome=None, waiting_on="helpers"):
    opening = as_range(messages[0])
    return ItemRecord(
        id=messages[0].id,
        conversation=messages[0].id,
        messages=tuple(each.id for each in messages),
        kind="ask",
        status=status,
        waiting_on=waiting_on if status == "unanswered" else None,
        title=(opening,),
        opening=opening,
        outcome=as_range(outcome) if outcome else None,
        importance=2.0,
        confidence=confidence,
    )


def reviewed(messages, items):
    stretch = Stretch(messages, ["1"] * len(messages), range(len(messages)))
    return check_answer(stretch, "v", Answer(items=items)), stretch


def outcome_of(records, seen, items, since=(), noted=()):
    """What one conversation's items come to, when the model saw only its start."""
    messages = {each.id: each for each in [*seen, *since]}
    placements = [Placement(each, "1", None if each == "1" else "1", 1.0) for each in messages]
    found = overlay(records, [reviewed(seen, items)[0]], messages, placements, noted)
    return [record.waiting_on or record.status for record in found]


@pytest.mark.parametrize(
    ("confidence", "reactions", "noted", "expected"),
    [
        (0.9, (), (), ["helpers"]),
        (0.3, (Reaction("👀", "bob"),), (), ["helpers"]),
        (0.3, (), ("1",), ["helpers"]),
        (0.3, (), (), []),
    ],
)
def test_the_model_can_leave_out_only_a_doubtful_question_that_nobody_attended_to(
    confidence, reactions, noted, expected
):
    question = replace(QUESTION, reactions=reactions)
    records = [learned([question], confidence=confidence)]
    assert outcome_of(records, [question], [], noted=noted) == expected


def test_a_reaction_to_any_part_of_a_question_keeps_it():
    chat = [QUESTION, say(2, 9, "ann", "On staging.", reactions=(Reaction("👀", "bob"),))]
    assert outcome_of([learned(chat, confidence=0.3)], chat, []) == ["helpers"]


@pytest.mark.parametrize(
    ("emoji", "noted", "expected"),
    [("👀", (), "helpers"), ("🎉", ("1",), "helpers"), ("🎉", (), "discussion")],
)
def test_the_model_cannot_call_a_taken_question_news(emoji, noted, expected):
    chat = [replace(QUESTION, reactions=(Reaction(emoji, "bob"),))]
    assert outcome_of([learned(chat)], chat, [item([1], kind="news")], noted=noted) == [expected]


def test_the_model_can_give_a_sure_question_another_status():
    chat = [QUESTION, ADVICE]
    assert outcome_of([learned(chat)], chat, [item([1], "answered", 2)]) == ["answered"]


def test_a_question_in_two_messages_is_listed_once_whichever_the_model_opens_in():
    chat = [QUESTION, say(2, 9, "ann", "On staging, I mean.")]
    assert outcome_of([learned(chat)], chat, [item([2])]) == ["helpers"]


@pytest.mark.parametrize("reader_has_it", [True, False])
@pytest.mark.parametrize(
    ("reply", "said", "then"),
    [
        (ADVICE, item([1], "answered", 2), "that didn't work"),
        (ADVICE, item([1], "solved", 2), "it's back"),
        (QUESTION_BACK, item([1], "asker"), "staging"),
    ],
)
def test_a_review_does_not_outlive_the_askers_next_words(reply, said, then, reader_has_it):
    seen, since = [QUESTION, reply], [say(3, 900, "ann", then)]
    records = [learned(seen + since, confidence=0.3)] if reader_has_it else []
    assert outcome_of(records, seen, [said], since) == ["helpers"]


def test_thanks_do_not_reopen_it_and_a_nudge_does_not_bring_back_a_refuted_answer():
    seen = [QUESTION, ADVICE]
    thanks, nudge = [say(3, 900, "ann", "thanks!")], [say(3, 900, "ann", "anyone?")]
    assert outcome_of([], seen, [item([1], "answered", 2)], thanks) == ["answered"]
    records = [learned(seen + nudge, "answered", outcome=ADVICE)]
    assert outcome_of(records, seen, [item([1], "open")], nudge) == ["helpers"]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([item([1]), item([2]), item([3], "solved")], False),
        ([item([1]), item([2], "solved"), item([3], kind="news")], True),
        ([item([1])], True),
        ([], True),
        ([item([number]) for number in range(1, 21)], True),
    ],
)
def test_an_answer_disagrees_if_it_goes_against_most_sure_items_or_lists_everything(
    items, expected
):
    chat = [say(at, at, f"p{at}", "Why?") for at in range(1, 21)]
    records = [learned([each]) for each in chat[:3]]
    records += [learned([each], confidence=0.5) for each in chat[3:7]]
    assert agrees(*reviewed(chat, items), records) is not expected


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([item([2])], True),
        ([item([2], "answered", 3)], None),
        ([item([2], "answered", 3), item([3])], False),
        ([item([2], kind="news")], False),
        ([item([1, 2, 3])], False),
    ],
)
def test_the_only_sure_question_can_get_another_status_and_nothing_else(items, expected):
    chat = [say(0, 0, "dan", "morning all"), QUESTION, ADVICE]
    assert agrees(*reviewed(chat, items), [learned([QUESTION])]) is expected


def test_a_greeting_opens_no_item():
    assert outcome_of([], [say(1, 0, "dan", "morning all")], [item([1])]) == []
