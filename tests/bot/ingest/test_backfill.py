from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, OTHER, SPACE, eventually, everything_in, made_up_messages
from unbraid.bot.contract.events import (
    Channel,
    CredentialRevoked,
    Posted,
    Revision,
    Space,
    SpaceConnected,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import GoneError, PlatformError, StoreUnavailableError
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import loading
from unbraid.bot.store.state import read_state, set_state


async def holds(bot, present=(), absent=()):
    async def check():
        held = await everything_in(bot.store)
        return all(each in held for each in present) and not any(each in held for each in absent)

    await eventually(check)


async def test_after_downtime_the_gap_is_read_with_its_edits_and_deletions(bot):
    question, answer, _, other = await bot.two_talks()
    await bot.ask("")
    await bot.say("dan", "said while the bot was down", thread=question.id, live=False)
    await bot.edit(answer, "edited while the bot was down", live=False)
    await bot.delete(other, live=False)
    await bot.gateway.receive(SpaceConnected(SPACE))
    await holds(bot, ["said while", "edited while"], ["vault rotate", "invoice export"])
    await bot.gateway.receive(Posted(GENERAL, Revision(other)))
    assert "invoice export" not in await everything_in(bot.store)
    assert not bot.platform.posts


async def test_history_that_breaks_off_deletes_nothing_and_is_admitted(bot):
    for each in made_up_messages(0, 50):
        bot.platform.messages[GENERAL][each.id] = Revision(each)
        await bot.gateway.receive(Posted(GENERAL, Revision(each)))
    bot.platform.faults["history page"].append(PlatformError("500"))
    text = await bot.read("")
    assert "could not be read" in text
    assert "(50 messages" in text


@pytest.mark.parametrize("settings", [{"backfill_messages": 20}], indirect=True)
async def test_a_backfill_stops_at_its_limit_and_admits_the_gap(bot):
    bot.platform.messages[GENERAL] = {each.id: Revision(each) for each in made_up_messages(0, 70)}
    text = await bot.read("")
    assert "(20 messages" in text
    assert "missing or incomplete before" in text


async def test_what_the_bot_left_while_it_was_down_is_purged(bot):
    await bot.two_talks()
    await bot.say("dan", "said in the other channel", channel=OTHER)
    del bot.platform.messages[GENERAL]
    await bot.gateway.receive(SpaceConnected(SPACE))
    await holds(bot, ["other channel"], ["deploy key"])
    bot.platform.faults["channels"].append(GoneError("removed"))
    await bot.gateway.receive(SpaceConnected(SPACE))
    await holds(bot, absent=["other channel"])


async def test_a_late_edit_does_not_undo_a_newer_one_nor_a_late_post_a_deletion(bot):
    question, _, _, other = await bot.two_talks()
    await bot.edit(question, "the newest words")
    await bot.delete(other)
    older = Revision(replace(question, text="older words"), now() - timedelta(minutes=1))
    for revision in (older, Revision(question), Revision(other), Revision(other, now())):
        await bot.gateway.receive(Posted(GENERAL, revision))
    held = await loading.read_messages(bot.store, GENERAL, [question.id, other.id])
    assert [each.text for each in held.values()] == ["the newest words"]


async def test_a_deleted_thread_takes_its_replies_and_no_others(bot):
    question, *_ = await bot.two_talks()
    await bot.say("dan", "inside the thread", thread=question.id)
    await bot.gateway.receive(ThreadDeleted(GENERAL, question.id))
    assert "inside the thread" not in await everything_in(bot.store)
    assert await loading.count_since(bot.store, GENERAL, EPOCH) == 4


async def test_any_text_is_stored_as_it_came(bot):
    odd = await bot.say(
        '名前 "x"', "nul \x00, emoji 🧵, עברית, \\u0041 and\nlines", author_name="Zoë"
    )
    broken = await bot.say("ann", "half a pair \ud83e")
    await bot.say("ann", "ann joined", system=True)
    held = await loading.read_messages(bot.store, GENERAL, [odd.id, broken.id])
    assert list(held.values()) == [odd, replace(broken, text="half a pair ?")]
    assert await loading.count_since(bot.store, GENERAL, EPOCH) == 2


@pytest.mark.parametrize(
    ("setting", "broken", "logged"),
    [("maxmemory", 1, "Redis is full"), ("min-replicas-to-write", 1, "Redis is read-only")],
)
async def test_a_redis_that_takes_no_writes_pushes_back_and_the_gap_is_backfilled(
    bot, caplog, monkeypatch, setting, broken, logged
):
    monkeypatch.setattr("unbraid.bot.telemetry.metrics._last_logged", {})
    old = await bot.say("ann", "deleted long after it was said", ago=5000)
    await bot.two_talks()
    await bot.ask("")
    await bot.store.client.config_set(setting, broken)
    try:
        with pytest.raises(StoreUnavailableError):
            await bot.say("dan", "said while Redis was refusing")
        with pytest.raises(StoreUnavailableError):
            await bot.delete(old)
        text = await bot.read("")
        assert "deploy key" in text
        assert "may be missing" in text
    finally:
        await bot.store.client.config_set(setting, 0)
    await holds(bot, ["said while"], ["deleted long after"])
    assert logged in caplog.text
    assert "said while" not in caplog.text


@pytest.mark.parametrize("settings", [{"backfill_messages": 20}], indirect=True)
async def test_a_backfill_that_stops_at_its_limit_has_the_threads_of_its_period(bot):
    for minutes in range(45, 0, -1):
        newest = await bot.say("ann", f"line {minutes}", ago=minutes, live=False)
    for number in range(10):
        await bot.say("bob", f"reply {number}", thread=newest.id, live=False)
    await bot.ask("2h")
    await holds(bot, [f"reply {number}" for number in range(10)], ["line 45"])
    state = await read_state(bot.store, GENERAL)
    assert timedelta(minutes=20) <= now() - state.read_from < timedelta(minutes=25)


async def test_changes_to_old_messages_during_a_gap_are_found_before_an_answer(bot):
    edited = await bot.say("ann", "Where is the old spreadsheet?", ago=3 * 24 * 60)
    deleted = await bot.say("bob", "Who has the secret roadmap?", ago=5 * 24 * 60)
    await bot.ask("7d")
    await bot.edit(edited, "Where is the new spreadsheet?", live=False)
    await bot.delete(deleted, live=False)
    await bot.gateway.receive(SpaceConnected(SPACE))
    text = await bot.read("7d")
    assert "new spreadsheet" in text
    assert "roadmap" not in text


async def test_in_a_long_channel_they_are_checked_on_demand_and_then_all(
    bot, settings, monkeypatch
):
    monkeypatch.setattr("unbraid.bot.ingest.backfill.COMPARED_AT_ONCE", 2)
    first = await bot.say("ann", "the first old message", ago=5 * 24 * 60)
    second = await bot.say("ann", "the second old message", ago=4 * 24 * 60)
    await bot.two_talks()
    await bot.ask("7d")
    for message in (first, second):
        await bot.delete(message, live=False)

    restarted = Backfill(bot.store, bot.platform, settings)
    await restarted.ensure(GENERAL)
    assert not await restarted.confirm(GENERAL, [first])
    await holds(bot, ["second old"], ["first old"])
    await bot.gateway.receive(SpaceConnected(SPACE))
    await holds(bot, ["deploy key"], ["second old"])


async def test_messages_without_events_are_noticed_until_an_event_comes(bot, monkeypatch):
    monkeypatch.setattr("unbraid.bot.ingest.backfill.EVENT_DELAY", timedelta())
    monkeypatch.setattr("unbraid.bot.ingest.backfill._FRESH_FOR", timedelta())
    await bot.two_talks()
    await bot.ask("")
    assert not (await read_state(bot.store, GENERAL)).events_missing_since

    unheard = await bot.say("dan", "Is the cafeteria open on public holidays?", live=False)
    assert await bot.gateway.catch_up(GENERAL, [Revision(unheard)]) == 1
    assert (await read_state(bot.store, GENERAL)).events_missing_since == unheard.time
    await bot.say("eve", "Who can approve my travel budget for March?", live=False)
    assert "travel budget" in await bot.read("")

    await bot.say("ann", "an event at last")
    assert not (await read_state(bot.store, GENERAL)).events_missing_since
    unheard = await bot.say("dan", "missed again", live=False)
    await bot.ask("20d")
    assert (await read_state(bot.store, GENERAL)).events_missing_since == unheard.time


@pytest.mark.parametrize("settings", [{"retention_days": 2}], indirect=True)
async def test_what_expired_while_the_clock_was_ahead_is_read_again(bot):
    await bot.two_talks()
    await bot.ask("")
    bot.ahead = timedelta(days=10)
    await bot.scheduler.keep_up()
    await set_state(bot.store, GENERAL, read_until=bot.clock())
    assert "deploy key" not in await everything_in(bot.store)
    assert "deploy key" in await bot.read("")


async def test_a_revoked_token_purges_its_own_space_and_no_other(bot):
    elsewhere = Channel(Space("memory", "T2"), "LOBBY")
    bot.platform.messages[elsewhere] = {}
    await bot.gateway.receive(SpaceConnected(SPACE, "first"))
    await bot.gateway.receive(SpaceConnected(elsewhere.space, "second"))
    await bot.two_talks()
    await bot.say("dan", "said in another workspace", channel=elsewhere)
    await bot.ask("")
    await bot.gateway.receive(CredentialRevoked("memory", "first"))
    await holds(bot, ["another workspace"], ["deploy key"])
