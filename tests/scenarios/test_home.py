"""Slack's App Home."""

import copy
from datetime import timedelta

import pytest

from tests.standins import ago, until
from unbraid.bot.commands import homes

pytestmark = pytest.mark.parametrize("chat", ["slack"], indirect=True)


@pytest.fixture(autouse=True)
def _quick_watch(monkeypatch):
    monkeypatch.setattr(homes, "_WATCH_SECONDS", 0.05)
    monkeypatch.setattr(homes, "_CLEAR_SECONDS", 0.05)


def part(text, heading, next_heading):
    return text.partition(f"{heading}\n")[2].partition(f"\n{next_heading}\n")[0]


async def test_it_shows_what_is_mine_and_is_current_each_time(chat, bot, team):
    board = chat.channel("board", [team.admin], private=True)
    chat.say(board, team.admin, "Who signs the merger papers?", at=ago(minutes=30))
    await bot.caught_up()
    home = await chat.open_home(team.bo)
    assert "No open questions" in part(home.text, "You owe", "Queue")
    assert "invoice export" in part(home.text, "Queue", "Catch-up")
    assert "invoice export" in part(home.text, "Catch-up", "Your settings")
    assert "merger" not in home.text
    assert "merger" in (await chat.open_home(team.admin)).text

    queue = await chat.click(home, "Queue")
    await chat.click(queue, "invoice", menu="Take it")
    chat.say(team.room, team.ada, "Who can renew the wiki certificate?")
    await bot.caught_up()
    home = await chat.open_home(team.bo)
    assert "invoice export" in part(home.text, "You owe", "Queue")
    missed = part(home.text, "Catch-up", "Your settings")
    assert ("wiki certificate" in missed, "invoice export" in missed) == (True, False)

    opened = await chat.click(home, "invoice", menu="Open from You owe")
    assert not [each for each in opened.screen.controls if "Share" in each.label]
    renamed = await chat.click(opened, "Rename", typed="The last row is lost")
    assert "The last row is lost" in (await chat.click(renamed, "You owe")).text
    caught_up = await chat.click(chat.homes[team.bo], "Catch-up")
    assert "wiki certificate" in caught_up.text
    assert not [each for each in caught_up.screen.controls if "Share" in each.label]
    assert chat.posts(team.room) == []


async def test_its_search_box_and_settings_work(chat, bot, team):
    chat.channel("board", [team.admin], private=True)
    home = await chat.open_home(team.dee)
    found = await chat.pick(home, "Search", "deploy key in:#help")
    assert "deployctl" in found.text
    hidden = await chat.pick(found, "Search", "deploy in:#board")
    unknown = await chat.pick(hidden, "Search", "deploy in:#nowhere")
    assert hidden.text == unknown.text

    panel = await chat.click(unknown, "Settings")
    panel = await chat.click(panel, "Set your digest", typed="whenever")
    assert "You get no digest" in panel.text
    panel = await chat.click(panel, "Set your digest", typed="daily 9am Europe/Berlin")
    assert "09:00" in panel.text
    panel = await chat.click(await chat.click(panel, "only open"), "Show everything")
    assert panel.screen.control("only open")
    panel = await chat.pick(await chat.click(panel, "Stop it"), "Mute", team.room)
    assert "You get no digest" in panel.text
    assert "#help" not in panel.text
    assert "invoice" not in (await chat.open_home(team.dee)).text

    panel = await chat.click(await chat.open_home(team.admin), "Settings")
    panel = await chat.pick(panel, "channel's settings", team.room)
    assert "Suggestions: on" in (await chat.click(panel, "Turn suggestions on")).text


async def test_erased_words_leave_a_question_that_a_home_asks(chat, bot, team):
    opened = await chat.click(await chat.open_home(team.admin), "invoice", menu="Open from Queue")
    assert "invoice" in (await chat.click(opened, "Assign")).text
    chat.delete(team.open)
    await until(lambda: "invoice" not in chat.homes[team.admin].text, patience=20)


@pytest.mark.parametrize("erasure", ["delete", "edit", "optout", "off", "removal"])
async def test_erased_words_leave_a_home_that_nobody_opens(chat, bot, team, erasure):
    home = await chat.open_home(team.bo)
    assert "invoice" in home.text
    if erasure == "delete":
        chat.delete(team.open)
    elif erasure == "edit":
        chat.edit(team.open, "Why does the payroll export drop the last row?")
    elif erasure == "removal":
        chat.leave(team.room, chat.bot)
    else:
        await chat.command(team.room, team.cy if erasure == "optout" else team.admin, erasure)
    await until(lambda: "invoice" not in repr(home.screen.payload) and "You owe" in home.text)


async def test_a_home_that_is_left_is_cleared_even_after_a_restart(chat, bot, team, monkeypatch):
    monkeypatch.setattr(homes, "SHOWN_FOR", timedelta(seconds=1))
    home = await chat.open_home(team.bo)
    await bot.stop()
    await bot.start()
    await until(lambda: "Choose Home" in home.text)
    assert "invoice" in (await chat.click(home, "Home")).text


async def test_an_app_without_the_tab_works_as_before(chat, bot, team):
    chat.manifest = copy.deepcopy(chat.manifest)
    del chat.manifest["features"]["app_home"]["home_tab_enabled"]
    chat.event("app_home_opened", user=team.bo.id, channel="D1", tab="messages")
    assert "invoice" in (await chat.command(team.room, team.bo, "queue")).text
    assert not chat.calls["views.publish"]
