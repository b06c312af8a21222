"""From messages arriving to a digest, and what happens when something is missing."""

import asyncio
from datetime import UTC, datetime

import pytest

from tests.scenarios.stage import Team, addresses, in_an_hour
from tests.standins import ago, until
from tests.standins.replaying import grouping_of, replay
from tests.standins.running import platform_for, settings_for
from unbraid.adapters.files import read_chat
from unbraid.bot.runtime.demo import MADE_UP_CHAT
from unbraid.bot.runtime.service import serve
from unbraid.core.errors import UnbraidError


async def test_messages_arrive_change_and_come_back_as_conversations_and_a_digest(chat, bot, team):
    chat.limits.lifted = False
    mistake = chat.say(
        team.room, team.dee, "Is the password for the vault still hunter2?", at=ago(minutes=200)
    )
    chat.edit(team.open, "Why does the payroll export drop the last row?")
    chat.delete(mistake)
    await bot.caught_up()

    listed = await chat.command(team.room, team.dee)
    for expected in (
        "rotate the deploy key",
        "deployctl rotate --env staging",
        "Solved",
        "3 messages",
        "payroll",
    ):
        assert expected in listed.text
    for unwanted in ("invoice", "hunter2", "hi all"):
        assert unwanted not in listed.text
    assert "Not listed: 1 message" in listed.text
    assert {chat.link(team.question), chat.link(team.open)} <= set(addresses(listed.screen))

    opened = await chat.click(listed, "deploy key")
    assert {chat.link(said) for said in (team.question, team.answer, team.thanks)} == set(
        addresses(opened.screen)
    )
    assert "2. Bo (↩ 1, Ada)" in opened.text

    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()}")
    assert chat.posts(team.room) == []
    await bot.stop()
    await bot.start()
    await bot.pass_time(team.room, hours=3)
    [digest] = chat.posts(team.room)
    assert "deployctl" in digest.screen.text
    assert "payroll" in digest.screen.text.partition("Still unanswered")[2]
    assert not await bot.holds("hunter2")
    assert not await bot.holds("invoice")


async def test_it_works_right_after_being_added_and_says_that_it_is_reading(chat, bot, monkeypatch):
    monkeypatch.setattr("unbraid.adapters.slack.responder.LONG_WAIT_SECONDS", 0.1)
    team = Team(chat, bot=False)
    ancient = chat.say(team.room, team.ada, "Which plan includes the audit log?", at=ago(days=20))
    reply = chat.say(
        team.room,
        team.bo,
        "the Business plan has the audit log since May",
        thread=ancient,
        at=ago(hours=3),
    )
    for minute in range(230):
        chat.say(team.room, team.dee, "ok", at=ago(days=3, minutes=minute))
    chat.stalled.add(chat.history_call)
    chat.join(team.room, chat.bot)

    answer = chat.send_command(team.room, team.ada, "list 5d")
    assert "Reading" in (await until(lambda: answer.screens))[0].text
    chat.stalled.clear()
    await chat.answered(answer)
    assert "(236 messages" in answer.text
    assert "deploy key" in answer.text
    assert "Business plan" in (await chat.shortcut(reply, team.ada)).text


async def test_what_happened_while_it_was_down_is_found_afterwards(chat, bot, team):
    await chat.command(team.room, team.ada)
    await bot.stop()
    with chat.held():
        chat.edit(team.open, "Why does the payroll export drop the last row?")
        chat.delete(team.answer)
        chat.say(
            team.room,
            team.bo,
            "@Cyrus the payroll export needs a trailing newline",
            thread=team.open,
        )
    await bot.start()

    answer = await chat.command(team.room, team.ada)
    assert "trailing newline" in answer.text
    assert not await bot.holds("invoice")
    assert not await bot.holds("deployctl")
    assert chat.posts(team.room) == []


async def test_late_repeated_and_reordered_events_undo_nothing(chat, bot, team):
    await chat.command(team.room, team.ada)
    with chat.held() as events:
        said = chat.say(team.room, team.bo, "Where are the first backups stored?")
        chat.preview(said)
        chat.edit(said, "Where are the second backups stored?")
        await asyncio.sleep(0.002)  # Two edits of one person never share a millisecond.
        chat.edit(said, "Where are the third backups stored?")
        chat.delete(chat.say(team.room, team.bo, "Who has the regrettable spreadsheet?"))
    for deliver in [*reversed(events), *events[:3], events[-2]]:
        deliver()
        await bot.caught_up()

    assert "third backups" in (await chat.shortcut(said, team.ada)).text
    assert [
        await bot.holds(text) for text in ("first backups", "second backups", "regrettable")
    ] == [False] * 3


async def test_a_forward_keeps_its_text(chat, bot, team):
    forward = chat.say(
        team.room, team.bo, "", forward="The billing database is out of disk space since noon"
    )
    await bot.caught_up()
    assert "out of disk space" in (await chat.shortcut(forward, team.ada)).text


async def test_an_empty_channel_a_blank_message_and_a_channel_without_the_bot_get_clear_answers(
    chat, bot
):
    ada = chat.person("Ada")
    room, without = chat.channel("empty", [ada]), chat.channel("without", [ada], bot=False)
    assert "No messages" in (await chat.command(room, ada)).text
    assert "Nothing to tell" in (await chat.command(room, ada, "digest preview")).text

    blank = chat.say(room, ada, "")
    await bot.caught_up()
    assert "Not listed: 1 message" in (await chat.command(room, ada)).text
    assert "(no text)" in (await chat.shortcut(blank, ada)).text
    assert {"slack": "/invite", "discord": "View Channel"}[chat.name] in (
        await chat.command(without, ada)
    ).text


async def test_a_bad_token_or_an_unreachable_redis_stops_the_service_with_one_line(
    chat, redis_url, engine, tmp_path
):
    token = next(name for name in chat.environment if name.endswith("TOKEN"))
    faults = {
        token: {token.lower(): "wrong"},
        "cannot reach Redis": {"redis_url": f"unix://{tmp_path}/absent.sock"},
    }
    for cause, fault in faults.items():
        settings = settings_for(chat, **{"redis_url": redis_url} | fault)
        with pytest.raises(UnbraidError, match=cause) as raised:
            await serve(settings, platforms=[platform_for(chat, settings)], engine=engine)
        assert "\n" not in str(raised.value)
    chat.refusals.clear()


async def test_the_grouping_survives_a_storm_of_faults(chat, bot):
    chat.acknowledge_within = 1.0
    if chat.name == "slack":
        chat.sockets.retry_delays = (0.0, 1.0, 5.0, 10.0)
    chat.faults.repeat_event = chat.faults.delay_event = 0.3
    chat.faults.force("drop_socket")
    room, messages = await replay(chat, "team", read_chat(MADE_UP_CHAT).messages)
    chat.faults.repeat_event = chat.faults.delay_event = 0
    expected = grouping_of(bot.engine.untangle(messages))

    async def agrees():
        return await bot.grouping(room) == expected

    await until(agrees)
    assert (
        min(chat.faults.fired[name] for name in ("repeat_event", "delay_event", "drop_socket")) > 0
    )


async def test_the_last_of_two_edits_in_one_second_stands_although_only_history_tells_of_it(
    chat, bot
):
    await bot.start()
    said = chat.say(room := chat.channel("help"), chat.person("Ada"), "the original wording")
    await bot.at_rest(room)
    await until(lambda: datetime.now(UTC).microsecond < 500_000)
    with chat.held() as events:
        chat.edit(said, "the first edit")
        chat.edit(said, "the second edit")
    events[0]()
    await until(lambda: bot.holds("the first edit"))
    await bot.stop()
    await until(lambda: ago(seconds=1) > said.edited)
    await bot.start()
    await bot.erases("the first edit")
    events[0]()
    await bot.at_rest(room)
    assert await bot.holds("the second edit")
