"""Reminders through refusals, floods and an upgrade."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, body_of
from tests.bot.store.test_format import THEN, bot_after_upgrade, load_format
from unbraid.bot.contract.events import Posted, Revision
from unbraid.bot.contract.platform import PlatformError, RefusedError
from unbraid.bot.contract.schedule import REMINDER
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.store import reminded, schedules
from unbraid.core.message import Message


async def after_an_hour(bot):
    bot.ahead += timedelta(hours=1)
    await bot.scheduler.fire_digests()
    return [body_of(post.view) for post in await bot.flushed()]


@pytest.fixture(autouse=True)
def _no_wait_for_last_events(monkeypatch):
    monkeypatch.setattr("unbraid.bot.publishing.outbox.LAST_EVENTS", timedelta())


@pytest.mark.parametrize("fault", [RefusedError("not allowed"), PlatformError("no answer")])
async def test_a_question_is_named_once_although_a_reminder_failed(bot, fault):
    await bot.say("cat", "Why does the invoice export time out for large accounts?", ago=600)
    await bot.ask("remind 4h")
    bot.platform.faults["post"].append(fault)
    for _ in range(3):
        posted = await after_an_hour(bot)
    assert ["invoice" in text for text in posted] == [True]


async def test_a_flood_of_questions_is_spread_over_hours(bot, monkeypatch):
    monkeypatch.setattr("unbraid.bot.views.pages.reminder.PAGE_ITEMS", 1)
    for number in range(7):
        text, thread = f"How do I reset printer {number}?", f"gone{number}"
        await bot.say(f"asker{number}", text, ago=3000 - 300 * number, thread=thread)
    await bot.ask("remind 4h")
    first = await after_an_hour(bot)
    assert (len(first), "in the next hour" in first[-1]) == (5, True)
    for number, text in enumerate(await after_an_hour(bot)):
        assert f"printer {number}" in text
    assert number == 6


@pytest.mark.parametrize("settings", [{"retention_days": 20_000}], indirect=True)
async def test_format_2s_marks_are_dated_and_its_reminders_not_repeated(
    store, redis_url, engine, settings
):
    await load_format(store, 2)
    schedule = await schedules.read_schedule(store, GENERAL, REMINDER)
    fired = replace(schedule, since=THEN + timedelta(hours=4))
    await schedules.save_schedule(store, GENERAL, fired)
    async with bot_after_upgrade(redis_url, engine, settings) as bot:
        waiting = await bot.read("unanswered 3650d")
        assert "sandbox" not in waiting
        unnamed = []
        async for found in reminded.unreminded(store, GENERAL, EPOCH, NEVER):
            unnamed += [item.record.id for item in found]
        waiting_ids = [item for _, item in await reminded.waiting_on_us(store, GENERAL, NEVER)]
        assert ("31" in waiting_ids, "31" in unnamed) == (True, False)

        asker = bot.platform.messages[GENERAL]["14"].message.author
        back = Message("99", THEN + timedelta(days=1), asker, "It is broken again", reply_to="14")
        await bot.gateway.receive(Posted(GENERAL, Revision(back)))
        assert "sandbox" in await bot.read("unanswered 3650d")
