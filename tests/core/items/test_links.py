from dataclasses import replace

import pytest

from tests.core.items.chats import chat
from unbraid.core.items import deserves_reply_link
from unbraid.core.items.links import MIN_CONFIDENCE, MIN_DISTANCE

CONVERSATION = chat("ana: How do I rotate the deploy key?", "bo: deployctl keys rotate does it")
PARENT, REPLY = CONVERSATION.messages
SURE = replace(CONVERSATION.placements[1], confidence=MIN_CONFIDENCE)


def test_only_a_far_and_confident_reply_is_linked():
    assert deserves_reply_link(REPLY, SURE, PARENT, MIN_DISTANCE)
    assert not deserves_reply_link(REPLY, SURE, PARENT, MIN_DISTANCE - 1)
    assert not deserves_reply_link(
        REPLY, replace(SURE, confidence=MIN_CONFIDENCE - 0.01), PARENT, MIN_DISTANCE
    )


@pytest.mark.parametrize(
    "change",
    [
        {"reply_to": "0"},
        {"thread": "0"},
        {"bot": True},
        {"author": "ana"},
        {"text": "ok, thanks"},
        {"text": "@cy deployctl keys rotate does it", "mentions": ("cy",)},
    ],
)
def test_a_link_that_adds_nothing_or_contradicts_the_message_is_not_posted(change):
    assert not deserves_reply_link(replace(REPLY, **change), SURE, PARENT, MIN_DISTANCE)
