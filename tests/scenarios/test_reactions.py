"""Ticks, eyes and the rest."""

import pytest

from tests.scenarios.stage import Team
from tests.standins import ago, until


async def shows(chat, bot, team, words, command="list"):
    await bot.caught_up()
    return words in (await chat.command(team.room, team.dee, command)).text


async def test_a_tick_from_the_asker_or_a_manager_solves_until_it_is_removed(chat, bot, team):
    helper_bot = chat.person("Ticker", bot=True, admin=True)
    for bystander in (team.bo, helper_bot):
        chat.react(team.open, bystander, "✅")
    assert await shows(chat, bot, team, "invoice", "unanswered")
    for person in (team.cy, team.admin):
        chat.react(team.open, person, "✅")
        await bot.caught_up()
        await until(lambda: shows(chat, bot, team, "No open questions", "unanswered"))
        chat.react(team.open, person, "✅")
        await until(lambda: shows(chat, bot, team, "invoice", "unanswered"))


async def test_the_askers_tick_chooses_the_answer(chat, bot, team):
    chat.say(team.room, team.bo, "try `export --all` and check the log", thread=team.open)
    second = chat.say(team.room, team.dee, "the footer overlaps it", thread=team.open)
    chat.react(second, team.ada, "✅")
    assert await shows(chat, bot, team, "Bo: try")
    chat.react(second, team.cy, "✅")
    assert await shows(chat, bot, team, "Dee: the footer overlaps it")
    assert await shows(chat, bot, team, "Solved · Why does the invoice")


async def test_eyes_say_that_someone_is_on_it_until_they_opt_out(chat, bot, team):
    chat.react(team.open, team.admin, "👀")
    assert await shows(chat, bot, team, "Someone is on it")
    assert "You owe" in (await chat.command(team.room, team.admin, "catchup")).text
    await chat.command(team.room, team.admin, "optout")
    assert not await shows(chat, bot, team, "Someone is on it")
    chat.react(team.question, team.admin, "👍")
    await bot.at_rest(team.room)
    assert not await bot.holds(f" {team.admin.id}")


async def test_reactions_raise_an_item_and_make_none(chat, bot, team):
    fans = [chat.person(f"Fan{n}") for n in range(30)]
    before = (await chat.command(team.room, team.dee)).text
    last = team.open if before.index("invoice") > before.index("deploy key") else team.question
    for fan in fans:
        chat.react(last, fan, "👍")
        chat.react(team.greeting, fan, "👍")
    chat.react(team.greeting, team.admin, "✅")
    await bot.caught_up()
    after = (await chat.command(team.room, team.dee)).text
    assert (after.index("invoice") > after.index("deploy key")) == (last is team.question)
    assert "hi all" not in after


async def test_history_gives_the_reactions_that_came_and_went_while_the_bot_was_away(
    chat, idle_bot
):
    team = Team(chat)
    chat.react(team.open, team.admin, "✅")
    await idle_bot.start()
    assert await shows(chat, idle_bot, team, "No open questions", "unanswered")
    await idle_bot.stop()
    with chat.held():
        chat.react(team.open, team.admin, "✅")
    await idle_bot.start()
    assert await shows(chat, idle_bot, team, "invoice", "unanswered")


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_the_order_of_events_does_not_matter(chat, bot, team):
    with chat.held() as events:
        asked = chat.say(
            team.room, team.bo, "Who can renew the wiki certificate?", at=ago(minutes=1)
        )
        chat.react(asked, team.ada, "👀")
        chat.react(asked, team.bo, "✅")
        chat.react(asked, team.bo, "✅")
    for send in reversed(events):
        send()
        await bot.caught_up()
    assert await shows(chat, bot, team, "Someone is on it · Who can renew")


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_a_moderator_who_clears_the_reactions_undoes_them(chat, bot, team):
    chat.react(team.open, team.cy, "✅")
    assert await shows(chat, bot, team, "No open questions", "unanswered")
    chat.clear_reactions(team.open)
    await until(lambda: shows(chat, bot, team, "invoice", "unanswered"))
