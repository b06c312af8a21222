"""Where Slack's private answers go, and who counts as able to post."""

import pytest

from tests.standins import stand_in


@pytest.fixture
async def chat():
    async with stand_in("slack", rate_limits=False) as chat:
        yield chat


async def test_a_shortcut_in_a_thread_is_answered_there_with_no_note_left_above(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    root = chat.say(room, ada, "a question")
    answer = await chat.shortcut(chat.say(room, ada, "more", thread=root), ada)
    assert answer.thread == root.id
    assert (await chat.shortcut(root, ada)).thread is None
    assert len((await chat.command(room, ada, "list")).standing) == 1


async def test_posting_rules_allow_people_groups_and_types_and_threads_have_their_own(chat, rig):
    ada, bo, cy = people = [chat.person(name) for name in ("Ada", "Bo", "Cy")]
    room = chat.channel("news", people)
    chat.groups["S1"] = [bo]
    rules = {
        "posting_restricted_to": {"type": ["admin"], "user": [ada.id], "subteam": ["S1"]},
        "threads_restricted_to": {"type": ["ra"]},
    }
    room.extra = {"properties": rules, "is_read_only": True}
    allowed = [await rig.platform.can_post(rig.id(room), person.id) for person in people]
    assert allowed == [True, True, False]
    assert await rig.platform.can_post(rig.id(room), cy.id, in_thread=True)
