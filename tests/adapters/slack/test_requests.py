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


async def test_someone_who_only_looks_into_a_channel_is_answered_outside_the_thread(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    reply = chat.say(room, ada, "more", thread=chat.say(room, ada, "a question"))
    answer = await chat.shortcut(reply, chat.person("Visitor"))
    assert (answer.text, answer.thread) == ("A conversation.", None)


async def test_a_large_workspace_is_listed_once_for_all_of_a_digests_sources(chat, rig):
    chat.page_size = 20
    crowd = [chat.person(f"P{number}") for number in range(100)]
    guest = chat.person("Guest", guest=True)
    target = rig.id(chat.channel("all", [*crowd, guest]))
    sources = [rig.id(chat.channel(f"team{n}", [guest] if n else [])) for n in range(5)]
    for _ in range(2):
        assert await rig.platform.sources_within(target, sources) == sources[1:]
    assert chat.calls["users.list"] == 6


async def test_a_small_workspace_is_asked_again_for_each_post(chat, rig):
    crowd = [chat.person(f"P{number}") for number in range(20)]
    target, source = chat.channel("all", crowd), chat.channel("team")
    assert await rig.is_within(target, source)
    crowd[0].guest = True
    assert not await rig.is_within(target, source)


async def test_a_burst_of_new_authors_is_named_from_one_listing(chat, rig, monkeypatch):
    monkeypatch.setattr("unbraid.adapters.slack.people._BRIEF_SECONDS", 30)
    room, crowd = chat.channel("all"), [chat.person(f"P{number}") for number in range(60)]
    chat.stalled.add("users.info")
    said = [chat.say(room, person, "congratulations") for person in crowd]
    assert (await rig.heard(said[-1])).name == "P59"
    chat.stalled.clear()
    assert chat.calls["users.info"] <= 10
