"""Digests of several channels, by direct message, of open questions, and with entries dropped."""

import pytest

from tests.scenarios.stage import in_an_hour
from tests.servers import servers
from tests.standins import ago, until


def ask_in(chat, name, people, subject, **traits):
    room = chat.channel(name, people, **traits)
    question = f"Why does the {subject} job fail every night?"
    return chat.say(room, people[0], question, at=ago(minutes=30))


@pytest.fixture
async def redis_url(request, redis_url, tmp_path):
    if getattr(request, "param", None) != "cluster":
        yield redis_url
        return
    async with servers(tmp_path, 3) as nodes:
        yield nodes[0].url


@pytest.mark.parametrize("redis_url", ["single", "cluster"], indirect=True)
async def test_a_digest_of_several_channels_follows_a_deletion_in_any(chat, bot, team):
    backup = ask_in(chat, "ops", [team.bo, team.admin], "backup")
    payroll = ask_in(chat, "board", [team.admin], "payroll", private=True)
    await bot.caught_up()
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()}")
    assert "manage" in (await chat.command(team.room, team.ada, "digest include #ops")).text
    assert "#ops" in (await chat.command(team.room, team.admin, "digest include #ops")).text
    refused = await chat.command(team.room, team.admin, "digest include #board")
    assert "cannot be sure" in refused.text

    await bot.pass_time(team.room, hours=3)
    [digest] = chat.posts(team.room)
    assert ". #ops " in digest.screen.text
    assert all(word in digest.screen.text for word in ("backup", "invoice"))
    assert payroll.channel.name not in digest.screen.text
    chat.delete(backup)
    await until(lambda: "backup" not in digest.screen.text)
    assert "invoice" in digest.screen.text


async def test_a_source_that_the_audience_can_no_longer_read_is_left_out(chat, bot, team):
    staff = [team.admin, team.bo]
    ask_in(chat, "board", staff, "payroll", private=True)
    room = ask_in(chat, "leads", staff, "backup", private=True).channel
    await bot.caught_up()
    await chat.command(room, team.admin, f"digest daily {in_an_hour()}")
    await chat.command(room, team.admin, "digest include #board")
    assert "payroll" in (await chat.command(room, team.admin, "digest preview")).text
    chat.join(room, team.ada)
    assert "payroll" not in (await chat.command(room, team.ada, "digest preview")).text
    await bot.pass_time(room, hours=3)
    [digest] = chat.posts(room)
    assert "backup" in digest.screen.text
    assert "payroll" not in digest.screen.text
    assert "left out" in (await chat.command(room, team.admin, "digest list")).text


async def test_a_personal_digest_comes_once_with_what_its_recipient_can_read(chat, bot, team):
    backup = ask_in(chat, "ops", [team.ada], "backup")
    payroll = ask_in(chat, "board", [team.ada, team.bo], "payroll", private=True)
    await bot.caught_up()
    assert "#board" in (await chat.command(team.room, team.ada, f"dm daily {in_an_hour()}")).text
    chat.leave(payroll.channel, team.ada)
    await bot.caught_up()
    chat.faults.force("drop_after_post")
    chat.nonce_seconds = 0
    await bot.pass_time_for_inboxes(hours=3)

    [digest] = chat.direct_messages(team.ada)
    assert list(chat.inboxes) == [team.ada]
    assert all(word in digest.screen.text for word in ("backup", "invoice", "deploy key"))
    assert "payroll" not in digest.screen.text
    chat.delete(backup)
    await until(lambda: "backup" not in digest.screen.text)
    await chat.command(team.room, team.cy, "optout")
    await until(lambda: "invoice" not in digest.screen.text)
    assert "stopped" in (await chat.command(team.room, team.ada, "dm off")).text


async def test_closed_direct_messages_stop_the_digest_and_the_next_command_says_so(chat, bot, team):
    await chat.command(team.room, team.ada, f"dm daily {in_an_hour()}")
    team.ada.closed_inbox = True
    await bot.pass_time_for_inboxes(hours=3)
    assert len(chat.refusals) == 1
    chat.refusals.clear()
    assert "direct message" not in (await chat.command(team.room, team.ada, "status")).text
    await until(lambda: "digest was stopped" in chat.asides[team.ada][-1].text)
    assert chat.direct_messages(team.ada) == []


async def test_a_schedule_can_be_for_open_questions_only(chat, bot, team):
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()}")
    await chat.command(team.room, team.admin, "digest show open")
    await bot.pass_time(team.room, hours=3)
    [digest] = chat.posts(team.room)
    assert "invoice" in digest.screen.text
    assert "deploy key" not in digest.screen.text


async def test_a_manager_drops_an_entry_from_a_preview_and_from_a_post(chat, bot, team):
    chat.say(team.room, team.bo, "Who can renew the wiki certificate?", at=ago(minutes=5))
    await bot.caught_up()
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()}")
    preview = await chat.command(team.room, team.admin, "digest preview")
    assert "3." in (await chat.command(team.room, team.ada, "list")).text
    shorter = await chat.click(preview, "Drop entry 3")
    assert "deploy key" not in shorter.text

    await bot.pass_time(team.room, hours=3)
    [digest] = chat.posts(team.room)
    whole = digest.screen.text
    assert "deploy key" not in whole
    assert "manage" in (await chat.click(digest, "Drop entry 1", by=team.ada)).text
    dropped = await chat.click(digest, "Drop entry 1", by=team.admin)
    await until(lambda: ("invoice" in digest.screen.text) != ("wiki" in digest.screen.text))
    await chat.click(dropped, "Put it back")
    await until(lambda: digest.screen.text == whole)
    assert "deploy key" in (await chat.command(team.room, team.ada, "list")).text
