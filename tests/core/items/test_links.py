from dataclasses import replace

import pytest

from tests.core.items.chats import chat
from unbraid.core.items import Reader, deserves_reply_link
from unbraid.core.items.links import MIN_ANSWER_CHANCE, MIN_DISTANCE, MIN_PLACEMENT_CONFIDENCE
from unbraid.core.message import Placement

EXCHANGE = chat("ana: How do I rotate the deploy key?", "bo: run `deployctl keys rotate`")
QUESTION, ANSWER = EXCHANGE.messages


def is_linked(*, between=MIN_DISTANCE - 1, chance=MIN_ANSWER_CHANCE, placed=None, **answer):
    [record] = Reader.load().read(EXCHANGE.messages, EXCHANGE.placements)
    others = [replace(QUESTION, id=f"other{n}", author="cy") for n in range(between)]
    sure = replace(EXCHANGE.placements[1], confidence=MIN_PLACEMENT_CONFIDENCE)
    alone = [Placement(other.id, other.id, None, 1.0) for other in others]
    return deserves_reply_link(
        replace(record, outcome_chance=chance),
        [QUESTION, *others, replace(ANSWER, **answer)],
        [EXCHANGE.placements[0], *alone, replace(sure, **placed or {})],
    )


def test_a_far_and_sure_answer_is_linked():
    assert is_linked()


@pytest.mark.parametrize(
    "change",
    [
        {"between": MIN_DISTANCE - 2},
        {"chance": MIN_ANSWER_CHANCE - 0.01},
        {"placed": {"confidence": MIN_PLACEMENT_CONFIDENCE - 0.01}},
        {"placed": {"parent": "other0"}},
        {"reply_to": "0"},
        {"thread": "0"},
        {"author": "ana"},
    ],
)
def test_a_link_that_adds_nothing_or_is_doubtful_is_not_posted(change):
    assert not is_linked(**change)
