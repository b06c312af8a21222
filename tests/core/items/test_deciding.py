"""Reactions and marks over the reader's word, which these tests give themselves."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from unbraid.core.items import as_range
from unbraid.core.items.desk import waiting_since
from unbraid.core.items.marks import Mark, plain_record
from unbraid.core.items.status import decide_items
from unbraid.core.message import Message, Placement, Reaction

START = datetime(2026, 3, 2, tzinfo=UTC)
QUESTION = "ann: Why does the export drop the last row?"
ADVICE = "bob: Turn off the footer in the settings."


def at(minutes):
    return START + timedelta(minutes=minutes)


def thread(*lines):
    return [Message(str(n), at(n), *line.split(": ", 1)) for n, line in enumerate(lines)]


def as_read(messages, status, outcome=None):
    return replace(
        plain_record("0", messages),
        kind="ask",
        status=status,
        waiting_on="helpers" if status == "unanswered" else None,
        outcome=as_range(messages[outcome]) if outcome else None,
    )


def decided(messages, records, marks):
    placements = [Placement(each.id, "0", str(n - 1), 1.0) for n, each in enumerate(messages)]
    return decide_items(records, {each.id: each for each in messages}, placements, marks=marks)


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ("ann: thanks!", "solved"),
        ("ann: ok great", "solved"),
        ("ann: 👍", "solved"),
        ("ann: that worked, the error is gone", "solved"),
        ("bob: Did that help you?", "solved"),
        ("ann: It is broken again", "unanswered"),
        ("ann: it's back", "unanswered"),
        ("ann: thanks, but it still fails", "unanswered"),
        ("ann: that worked but now login is down", "unanswered"),
        ("ann: 又坏了", "unanswered"),
        ("cat: This is still broken for me", "unanswered"),
    ],
)
def test_only_more_than_thanks_reopens_what_was_marked_solved(later, status):
    messages = thread(QUESTION, later)
    marks = {"0": Mark("solved", covers=at(0))}
    [item] = decided(messages, [as_read(messages, "unanswered")], marks)
    assert item.status == status
    assert item.reopened == (at(1) if status == "unanswered" else None)


def test_a_chosen_answer_that_then_fails_is_no_longer_quoted():
    messages = thread(QUESTION, ADVICE, "ann: that didn't work")
    mark = Mark("solved", covers=at(1), answer=as_range(messages[1]))
    [item] = decided(messages, [as_read(messages, "answered", 1)], {"0": mark})
    assert (item.status, item.outcome) == ("unanswered", None)


@pytest.mark.parametrize(("outcome", "status"), [(1, "unanswered"), (2, "answered")])
def test_only_a_later_answer_settles_what_was_reopened(outcome, status):
    messages = thread(QUESTION, ADVICE, "cat: Upgrade to 3.2, where it is mended.")
    marks = {"0": Mark("open", covers=at(1), made=at(1.5))}
    [item] = decided(messages, [as_read(messages, "answered", outcome)], marks)
    assert item.status == status


@pytest.mark.parametrize(("ticked", "status"), [(1, "unanswered"), (3, "solved")])
def test_of_a_tick_and_a_reopening_the_later_holds(ticked, status):
    [question] = thread(QUESTION)
    messages = [replace(question, reactions=(Reaction("✅", "ann", time=at(ticked)),))]
    marks = {"0": Mark("open", covers=at(0), made=at(2))}
    [item] = decided(messages, [as_read(messages, "unanswered")], marks)
    assert item.status == status


@pytest.mark.parametrize(
    ("between", "minute"),
    [("bob: Please paste the logs.", 2), ("ann: that worked", 2), ("bob: same here", 0)],
)
def test_a_wait_starts_anew_only_when_the_move_was_the_askers(between, minute):
    messages = thread(QUESTION, between, "ann: It says E42 and stops.")
    assert waiting_since(as_read(messages, "unanswered"), messages) == at(minute)


@pytest.mark.parametrize("seed", range(3))
def test_any_marks_leave_whole_items_that_share_no_message(seed):
    chance = random.Random(seed)
    lines = [QUESTION, ADVICE, "ann: thanks", "ann: still broken", "cat: How do I log in?"]
    for _ in range(100):
        messages = thread(*chance.choices(lines, k=6))
        start = chance.randrange(4)
        status = chance.choice(["unanswered", "answered", "solved"])
        record = as_read(messages[start:], status, None if status == "unanswered" else 1)
        marks = {}
        for marked in chance.sample(messages, 2):
            says = chance.choice(["solved", "no question", "open", None])
            question = chance.choice([marked.id, None])
            taker = chance.choice(["dee", None])
            marks[marked.id] = Mark(says, at(chance.randrange(6)), at(7), None, question, taker)
        items = decided(messages, [record], marks)
        held = [message_id for item in items for message_id in item.messages]
        assert len(held) == len(set(held))
        assert set(marks) <= set(held)
        for item in items:
            assert {item.id, item.opening.message} <= set(item.messages)
            assert (item.status == "unanswered") == (item.waiting_on is not None)
