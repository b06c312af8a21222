"""What the service relies on from every adapter."""

import asyncio
import logging

import pytest

from tests.adapters.rig import CONTROLS, Rig, new_key
from tests.standins import ago, until
from tests.standins.running import platform_for, settings_for
from unbraid.bot.contract.events import ChannelJoined, ChannelRemoved, Deleted, Posted, SpaceRemoved
from unbraid.bot.contract.platform import GoneError, PlatformError
from unbraid.bot.contract.view import notice
from unbraid.core.errors import UnbraidError


async def test_messages_arrive_as_plain_text_with_ids_names_and_threads(chat, rig):
    ada, bo, ci = chat.person("Ada L"), chat.person("博"), chat.person("CI", bot=True)
    room = chat.channel("help")
    first = chat.say(room, ada, "@博 is a < b && c at https://a.example/?x=1&y=2 ?")
    reply = chat.say(room, bo, "the log", thread=first, file="error.log")
    forward = chat.say(room, ci, "", forward="the disk is full")

    message = await rig.heard(first)
    assert (message.author, message.name, message.time, message.thread) == (
        ada.id,
        "Ada L",
        first.time,
        None,
    )
    assert (message.text, message.mentions) == (
        "@博 is a < b && c at https://a.example/?x=1&y=2 ?",
        (bo.id,),
    )
    in_thread, forwarded = await rig.heard(reply), await rig.heard(forward)
    assert (in_thread.thread, in_thread.text) == (first.id, "the log\n[error.log]")
    assert (forwarded.text, forwarded.reply_to, forwarded.bot) == ("the disk is full", None, True)
    assert {event.channel for event in rig.of(Posted)} == {rig.id(room)}
    assert rig.platform.permalink(rig.id(room), message) == chat.link(first)
    assert rig.platform.permalink(rig.id(room), in_thread) == chat.link(reply)
    assert await rig.history(room, ago(hours=1)) == {
        m.id: m for m in (message, in_thread, forwarded)
    }


async def test_edits_carry_their_order_and_a_preview_is_no_edit(chat, rig):
    said = chat.say(chat.channel("help"), chat.person("Ada"), "one")
    chat.preview(said)
    with chat.held() as events:
        chat.edit(said, "two")
        chat.edit(said, "three")
    for deliver in reversed(events):
        deliver()
    await until(lambda: len(rig.revisions(said)) == 4)

    edits = sorted(
        (r for r in rig.revisions(said) if r.edited), key=lambda revision: revision.edited
    )
    assert [revision.message.text for revision in edits] == ["two", "three"]
    assert [revision.message.text for revision in rig.revisions(said) if not revision.edited] == [
        "one",
        "one",
    ]


async def test_deleting_a_threads_first_message_is_a_deletion_and_its_replies_stay(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    first, alone = chat.say(room, ada, "first"), chat.say(room, ada, "alone")
    reply = chat.say(room, ada, "reply", thread=first)
    chat.delete(first)
    chat.delete(alone)

    await until(lambda: len(rig.of(Deleted)) == 2)
    assert {event.ids for event in rig.of(Deleted)} == {(first.id,), (alone.id,)}
    assert list(await rig.history(room, ago(hours=1))) == [reply.id]


async def test_history_pages_and_finds_new_replies_to_old_threads(chat):
    room, people = chat.channel("help"), [chat.person(f"P{n}") for n in range(120)]
    old = chat.say(room, people[0], "old", at=ago(days=40))
    chat.say(room, people[1], "old reply", thread=old, at=ago(days=39))
    wanted = [chat.say(room, people[n % 120], f"m{n}", at=ago(minutes=300 - n)) for n in range(250)]
    wanted.append(chat.say(room, people[1], "new reply", thread=old, at=ago(hours=2)))
    chat.say(room, people[2], "joined", notice=True)
    async with Rig(chat).connected() as rig:
        chat.faults.force("too_many_requests")
        found = await rig.history(room, ago(days=1))

    assert {m.id: m.name for m in found.values()} == {said.id: said.author.name for said in wanted}
    assert chat.refusals == []


async def test_joining_leaving_and_removal_are_reported(chat, rig):
    later, doomed = chat.channel("later", bot=False, private=True), chat.channel("doomed")
    await until(lambda: ChannelJoined(rig.id(doomed)) in rig.events)
    assert await rig.platform.channels(rig.space) == [rig.id(doomed)]
    with pytest.raises(GoneError):
        await rig.history(later, ago(hours=1))

    chat.join(later, chat.bot)
    await until(lambda: ChannelJoined(rig.id(later)) in rig.events)
    chat.leave(later, chat.bot)
    chat.delete_channel(doomed)
    await until(
        lambda: {ChannelRemoved(rig.id(later)), ChannelRemoved(rig.id(doomed))} <= set(rig.events)
    )
    chat.uninstall()
    await until(lambda: SpaceRemoved(rig.space) in rig.events)


async def test_commands_clicks_and_forms_are_answered_privately(chat, rig):
    chat.is_progress = lambda screen: screen.text.endswith("…")
    ada, room, news = chat.person("Ada"), chat.channel("help"), chat.channel("news")
    said = chat.say(room, ada, "hello")
    await rig.heard(said)
    await rig.platform.post(rig.id(room), CONTROLS, key=new_key())
    [post] = chat.posts(room)

    answer = await chat.command(room, ada, "digest daily 09:00 Europe/Berlin #news")
    await chat.click(answer, "Second")
    await chat.click(answer, "Rename", typed="A <new> title")
    await chat.click(post, "Next", by=ada)
    await chat.click(post, "Rename", by=ada, typed="x")
    await chat.shortcut(said, ada)

    assert rig.requests[0][1].startswith(f"digest daily 09:00 Europe/Berlin <#{news.id}")
    expected = [
        ("open|2", ""),
        ("rename|1", "A <new> title"),
        ("page|2", ""),
        ("rename|1", "x"),
        (said.id,),
    ]
    assert [call[1:] for call in rig.requests[1:]] == expected
    assert {(call[0].channel, call[0].user) for call in rig.requests} == {(rig.id(room), ada.id)}
    assert (chat.posts(room), post.screen.text.split()) == ([post], ["Controls", "Choose."])
    assert chat.refusals == []


async def test_a_post_is_made_once_found_by_its_key_edited_deleted_and_never_reported(chat, rig):
    room, ada, key = chat.channel("help"), chat.person("Ada"), new_key()
    first = chat.say(room, ada, "first")
    await rig.heard(first)
    channel, platform = rig.id(room), rig.platform
    thread = await platform.start_thread(channel, first.id, "x" * 150)
    assert await platform.start_thread(channel, first.id, "again") == thread
    chat.refusals.clear()

    chat.faults.force("drop_after_post")
    with pytest.raises(PlatformError):
        await platform.post(channel, notice("one"), key=key, thread=thread)
    [post] = chat.posts(room)
    assert post.thread is first
    assert (
        await platform.find_post(channel, key=new_key(), after=ago(hours=1), thread=thread) is None
    )
    await platform.edit(channel, post.id, notice("two"), key=key, thread=thread)
    assert post.screen.text == "two"
    assert await platform.find_post(channel, key=key, after=ago(hours=1), thread=thread) == post.id

    reply = await platform.post(channel, notice("three"), key=(key := new_key()), reply_to=first.id)
    assert await platform.find_post(channel, key=key, after=ago(hours=1)) == reply
    await rig.settle()
    assert {event.revision.message.id for event in rig.of(Posted)}.isdisjoint({post.id, reply})
    assert list(await rig.history(room, ago(hours=1))) == [first.id]
    await platform.delete(channel, reply)
    assert (chat.posts(room), chat.pings, chat.refusals) == ([post], [], [])
    with pytest.raises(GoneError):
        await platform.delete(channel, reply)


async def test_access_follows_membership_and_a_digests_audience_must_be_within_its_sources(
    chat, rig
):
    ada, bo, admin = chat.person("Ada"), chat.person("Bo"), chat.person("Admin", admin=True)
    public, other = chat.channel("public", [ada]), chat.channel("other", [bo])
    pair, alone = (
        chat.channel("pair", [ada, bo], private=True),
        chat.channel("alone", [ada], private=True),
    )
    await rig.settle()
    platform = rig.platform

    assert [await platform.can_read(rig.id(c), bo.id) for c in (public, pair, alone)] == [
        True,
        True,
        False,
    ]
    assert [await platform.can_post(rig.id(c), bo.id) for c in (pair, alone)] == [True, False]
    assert [await platform.can_manage(rig.id(public), p.id) for p in (admin, bo)] == [True, False]
    assert not await platform.can_manage(rig.id(alone), admin.id)
    allowed = [(other, public), (alone, public), (alone, pair), (pair, pair)]
    for target, source in [*allowed, (public, pair), (pair, alone)]:
        assert await rig.is_within(target, source) == ((target, source) in allowed)


async def test_no_message_is_lost_when_the_connection_is_cut(chat, rig):
    chat.acknowledge_within = 1.0
    if chat.name == "slack":
        chat.sockets.retry_delays = (0.0, 2.0, 10.0)
    room, ada = chat.channel("help"), chat.person("Ada")
    said = [chat.say(room, ada, "before")]
    chat.drop_sockets()
    said.append(chat.say(room, ada, "during"))

    assert [(await rig.heard(each)).text for each in said] == ["before", "during"]


@pytest.mark.parametrize("token", ["wrong", "tökén"])
async def test_a_bad_token_is_one_clear_error(chat, token):
    for name in [name for name in chat.environment if name.endswith("TOKEN")]:
        with pytest.raises(UnbraidError, match=rf"{name}.*unbraid setup {chat.name}") as raised:
            await asyncio.wait_for(
                platform_for(chat, settings_for(chat, **{name.lower(): token})).run(Rig(chat)), 30
            )
        assert token not in str(raised.value)


async def test_the_log_holds_no_words_or_tokens_and_no_sdk_silences_it(chat, caplog):
    caplog.set_level(logging.DEBUG)
    async with Rig(chat).connected() as rig:
        room, ada = chat.channel("help"), chat.person("Ada")
        await rig.heard(chat.say(room, ada, "confidential"))
        await chat.command(room, ada, "list confidential")
        logging.getLogger("unbraid.anything").warning("still heard")

    assert "still heard" in caplog.text
    tokens = [value for name, value in chat.environment.items() if name.endswith("TOKEN")]
    assert not any(secret in caplog.text for secret in ("confidential", *tokens))


async def test_older_history_gives_whole_threads_and_far_messages_are_fetched_cheaply(chat):
    chat.limits.lifted, chat.page_size = True, 100
    room, ada = chat.channel("help"), chat.person("Ada")
    said = [chat.say(room, ada, f"m{n}", at=ago(days=400 - n, hours=12)) for n in range(400)]
    reply = chat.say(room, ada, "a late answer", thread=said[200], at=ago(days=2))
    async with Rig(chat).connected() as rig:
        pages = rig.platform.older_history(rig.id(room), ago(days=300), ago(days=30))
        pages = [{each.message.id: each.message for each in page} async for page in pages]
        assert {id_ for page in pages for id_ in page} == {s.id for s in (*said[101:371], reply)}
        assert any({reply.id, said[200].id} <= page.keys() for page in pages)

        known = await rig.history(room, ago(days=500))
        wanted = [known[each.id] for each in (said[0], said[1], said[399], reply)]
        chat.delete(said[1])
        chat.calls.clear()
        found = await rig.platform.fetch(rig.id(room), wanted)
        assert {each.message.id for each in found} == {said[0].id, said[399].id, reply.id}
        assert chat.calls[chat.history_call] <= 3
        assert rig.platform.linked_message(rig.id(room), chat.link(reply)) == reply.id
        assert rig.platform.linked_message(rig.id(room), "https://a.example/1/2") is None
