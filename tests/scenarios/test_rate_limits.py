"""What is asked of a platform does not grow with its crowds and channels.

`benchmarks/rate_limits.py` runs the same at sizes that take minutes.
"""

import asyncio

import pytest

from tests.scenarios.stage import Team, in_an_hour
from tests.standins import ago, until

on_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
PERSON_CALLS = {"slack": "users.info", "discord": "GET /guilds/{guild}/members/{user}"}


async def test_a_crowd_that_ticks_is_not_looked_up_and_a_manager_in_it_still_counts(chat, idle_bot):
    bot, team = idle_bot, Team(chat)

    async def is_solved():
        return "No open" in (await chat.command(team.room, team.dee, "unanswered")).text

    await bot.start()
    assert not await is_solved()
    crowd = [chat.person(f"Fan{number}") for number in range(150)]
    manager = chat.person("Manager", admin=True)
    chat.calls.clear()
    for person in (*crowd, manager):
        chat.react(team.open, person, "✅")
    await bot.caught_up()
    await until(is_solved)
    await bot.stop()
    await bot.start()
    assert await is_solved()
    assert chat.calls[PERSON_CALLS[chat.name]] < 30


@on_slack
async def test_a_persons_private_channels_are_asked_for_at_once(chat, idle_bot):
    ada = chat.person("Ada")
    rooms = [chat.channel(f"room{number}", [ada], private=True) for number in range(15)]
    closed = chat.channel("closed", private=True)
    chat.say(rooms[-1], ada, "Who has the kiln key?", at=ago(hours=1))
    chat.say(closed, chat.person("Bo"), "Who has the kiln budget?", at=ago(hours=1))
    await idle_bot.start()
    found = (await chat.command(rooms[0], ada, "search kiln")).text
    assert "kiln key" in found
    assert "budget" not in found
    await chat.command(rooms[0], ada, f"dm daily {in_an_hour()}")
    chat.calls["users.conversations"] = 0
    await idle_bot.pass_time_for_inboxes(hours=3)
    [digest] = chat.direct_messages(ada)
    assert "kiln key" in digest.screen.text
    assert chat.calls["conversations.members"] == 0
    assert chat.calls["users.conversations"] <= 6


@on_slack
async def test_background_reading_leaves_a_command_its_part_of_the_rate_limit(
    chat, idle_bot, monkeypatch
):
    chat.limits.lifted = False
    idle_bot.configure(slack_rate_scale=1)
    busy, ada = chat.channel("busy"), chat.person("Ada")
    for number in range(80):
        first = chat.say(busy, ada, f"topic {number}", at=ago(hours=2))
        chat.say(busy, ada, "more", thread=first, at=ago(hours=1))
    await idle_bot.start()
    await until(lambda: chat.calls["conversations.replies"] >= 30)
    await asyncio.sleep(0.3)
    assert chat.calls["conversations.replies"] == 30

    # Even a reading that somebody waits for leaves room for a short one.
    monkeypatch.setattr("unbraid.bot.commands.context.PATIENCE_SECONDS", 2)
    assert "still reading" in (await chat.command(busy, ada, "unanswered")).text
    await until(lambda: chat.calls["conversations.replies"] >= 40)
    monkeypatch.undo()
    team = Team(chat, bot=False)
    chat.say(team.room, team.bo, "Try `export --all`", thread=team.open, at=ago(hours=1))
    chat.join(team.room, chat.bot)
    assert "export --all" in (await chat.command(team.room, team.dee, "list")).text
    assert chat.limits.hits == 0
    assert chat.calls["conversations.replies"] <= 42


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_a_mention_is_answered_after_several_commands(chat, bot, team):
    for _ in range(4):
        await chat.command(team.room, team.ada, "status")
    mention = chat.say(team.room, team.ada, "@Unbraid hello")
    [reply] = await until(lambda: chat.posts(team.room))
    assert reply.reply_to is mention
