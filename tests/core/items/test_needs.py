from datetime import timedelta

import pytest

from tests.core.items.chats import START, chat
from unbraid.core.items import need, summarize

QUESTION = "ana: How do I rotate the deploy key on staging?"
ANSWER = "bo: Run `deployctl keys rotate`."


def needed(person, *lines, since=None):
    conversation = chat(*lines)
    found = need(conversation, summarize([conversation])[0], person, since)
    return found and (found.kind, found.excerpt.message)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([QUESTION, ANSWER], ("answer", "1")),
        ([QUESTION, "bo: have you tried deployctl?"], ("answer", "1")),
        ([QUESTION, "bo: which cluster is that?"], ("waiting", "1")),
        ([QUESTION, "bo: same problem here"], None),
        ([QUESTION, ANSWER, "ana: thanks"], None),
        (["bo: @ana can you review the billing migration?"], ("waiting", "0")),
        (["bo: @ana can you review the billing migration?", "ana: done"], None),
        (
            ["bo: @ana can you review the billing migration?", "bo: never mind, found the problem"],
            ("mention", "0"),
        ),
        (["bo: The billing migration shipped, thanks to @ana"], ("mention", "0")),
        (
            ["bo: @ana shipped the billing migration. Does anyone know when QA starts?"],
            ("mention", "0"),
        ),
        (
            ["bo: The billing migration shipped", "ana: which version is that?", "bo: 4.2.1"],
            ("answer", "2"),
        ),
        (["bo: Can someone review the billing migration?"], None),
    ],
)
def test_a_person_is_shown_the_most_pressing_thing_they_have_not_replied_to(lines, expected):
    assert needed("ana", *lines) == expected


def test_what_came_before_the_last_catch_up_is_not_shown_again():
    assert needed("ana", QUESTION, ANSWER, since=START + timedelta(minutes=1)) is None
