"""What a restart reads, and what answers say meanwhile."""

import asyncio

import pytest

from tests.scenarios.stage import Team
from tests.standins import ago, until
from unbraid.bot.ingest.after_gaps import AfterGaps

THREAD_CALLS = {"slack": "conversations.replies", "discord": "GET /channels/{channel}/messages"}


async def test_downtime_longer_than_one_reading_is_admitted_until_it_is_read(
    chat, idle_bot, monkeypatch
):
    bot, team, may_go_on = idle_bot, Team(chat), asyncio.Event()
    fill_gap = AfterGaps._fill_gap

    async def fill_gap_later(chores, channel):
        await may_go_on.wait()
        await fill_gap(chores, channel)

    async def ask(text):
        return (await chat.command(team.room, team.dee, text)).text

    async def is_whole():
        return "still reading" not in await ask("unanswered")

    monkeypatch.setattr(AfterGaps, "_fill_gap", fill_gap_later)
    bot.configure(backfill_messages=100)
    chat.page_size = 100
    await bot.start()
    assert "invoice" in await ask("unanswered")
    await bot.stop()
    chat.react(team.open, team.cy, "✅")
    chat.say(team.room, team.bo, "Who can renew the wiki certificate?")
    await asyncio.sleep(0.01)
    for _ in range(130):
        chat.say(team.room, team.dee, "ok")
    await bot.start()
    for command in ("unanswered", "queue", "list 1h", "catchup 1d", "search wiki", "stats"):
        assert "still reading" in await ask(command), command

    await bot.stop()
    may_go_on.set()
    await bot.start()
    await until(is_whole)
    queue = await ask("unanswered")
    assert "wiki certificate" in queue
    assert "invoice" not in queue
    assert "incomplete" not in await ask("list 3d")


@pytest.mark.parametrize(
    ("chat", "is_forum"),
    [("slack", False), ("discord", False), ("discord", True)],
    indirect=["chat"],
)
async def test_a_restart_reads_only_the_threads_that_changed_and_then_finds_edits(
    chat, idle_bot, is_forum, monkeypatch
):
    bot, may_check = idle_bot, asyncio.Event()
    check_older = AfterGaps._check_older

    async def check_later(chores, channel):
        await may_check.wait()
        await check_older(chores, channel)

    monkeypatch.setattr(AfterGaps, "_check_older", check_later)
    monkeypatch.setattr("unbraid.bot.ingest.history._THREAD_SECONDS", 0)
    room, ada, bo = chat.channel("help", forum=is_forum), chat.person("Ada"), chat.person("Bo")
    replies = []
    for number in range(40):
        text, at = f"Why does pot {number} leak?", ago(hours=60 - number)
        if is_forum:
            first = chat.open_post(room, ada, text, "see the title", at=at)
        else:
            first = chat.say(room, ada, text, at=at)
        replies.append(chat.say(room, bo, f"Try sealant{number}x", thread=first, at=at))
    await bot.start()
    await chat.command(room, ada, "status")
    await until(lambda: bot.is_read(room))
    await bot.stop()
    chat.say(room, ada, "said during downtime", thread=replies[0].thread)
    chat.delete(replies[1])
    chat.edit(replies[2], "Try wax")
    chat.calls.clear()
    await bot.start()
    await until(lambda: bot.is_read(room))

    assert chat.calls[THREAD_CALLS[chat.name]] <= 13
    assert await bot.holds("said during downtime")
    assert not await bot.holds("sealant1x")
    assert await bot.holds("sealant39x")
    may_check.set()
    await bot.erases("sealant2x")
    assert await bot.holds("sealant3x")
