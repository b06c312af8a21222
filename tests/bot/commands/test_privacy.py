from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, OTHER, SPACE, action, eventually, everything_in
from unbraid.bot.contract.events import (
    Channel,
    ChannelRemoved,
    Posted,
    Revision,
    SpaceConnected,
    SpaceRemoved,
)

DAY = 24 * 60


@pytest.mark.parametrize(
    "command", ["off", "on", "links on", "retention 1", "digest daily 9:00 UTC", "digest off"]
)
async def test_settings_need_a_manager(bot, command):
    await bot.two_talks()
    assert "Only those who manage" in await bot.read(command, user="ann")


async def test_opting_out_erases_a_person_everywhere_and_keeps_them_out(bot):
    question, *_ = await bot.two_talks()
    await bot.two_talks(OTHER)
    await bot.click(action(await bot.show(question), "Rename"), "Bobs title", user="bob")
    await bot.click(action(await bot.ask(""), "Share"))
    assert "vault" in bot.public_text()

    await bot.ask("optout", user="bob")
    new = Channel(SPACE, "NEW")
    bot.platform.messages[new] = {}
    await bot.say("bob", "the vault again", channel=new)
    await bot.say("bob", "the vault once more")
    await bot.ask("forget", user="bob")
    await bot.say("bob", "the vault for the last time")
    await bot.gateway.receive(SpaceConnected(SPACE))
    await bot.ask("")
    await eventually(lambda: "bob" not in bot.public_text().lower())
    assert "deploy key" in bot.public_text()
    held = await everything_in(bot.store)
    assert "vault" not in held
    assert "Bobs title" not in held

    await bot.ask("optin", user="bob")
    await bot.say("bob", "Is the cafeteria open on public holidays?")
    await bot.gateway.receive(SpaceConnected(SPACE))
    await bot.ask("")
    held = await everything_in(bot.store)
    assert "cafeteria" in held
    assert "vault" not in held


async def test_forget_erases_the_past_for_good_and_lets_new_messages_in(bot):
    await bot.two_talks()
    await bot.ask("forget", user="cat")
    await bot.say("cat", "Is the cafeteria open on public holidays?")
    text = await bot.read("30d")
    assert "cafeteria" in text
    assert "invoice" not in text + await everything_in(bot.store)


async def test_a_channel_that_is_off_keeps_nothing_and_never_reads_what_was_said_meanwhile(bot):
    await bot.two_talks()
    await bot.ask("digest daily 9:00 UTC")
    await bot.ask("off")
    await bot.say("ann", "What is the password of the staging database?")
    assert "is off" in await bot.read("")
    assert "staging" not in await bot.read("catchup 1d") + await everything_in(bot.store)

    await bot.ask("on")
    await bot.say("ann", "Is the cafeteria open on public holidays?")
    text = await bot.read("30d")
    assert "cafeteria" in text
    assert "staging" not in text
    assert "No digests" in await bot.read("digest list")


async def test_messages_expire_after_the_retention_period(bot):
    await bot.say("ann", "An ancient message about dinosaurs", ago=31 * DAY)
    await bot.say("ann", "A middling message about castles", ago=10 * DAY)
    await bot.say("ann", "A recent message about rockets", ago=DAY)
    await bot.ask("40d")
    assert "dinosaurs" not in await everything_in(bot.store)
    assert "from 1 to 30" in await bot.read("retention 31")
    await bot.ask("retention 5 days")
    held = await everything_in(bot.store)
    assert "castles" not in held
    assert "rockets" in held
    await bot.ask("retention 30")
    assert "castles" in await bot.read("20d") + await everything_in(bot.store)
    await bot.ask("retention 5")

    bot.ahead = timedelta(days=5)
    await bot.scheduler.keep_up()
    assert "ann" not in (await everything_in(bot.store)).replace("channel", "")


@pytest.mark.parametrize("event", [ChannelRemoved(GENERAL), SpaceRemoved(SPACE)])
async def test_removing_the_bot_purges_and_a_late_event_brings_nothing_back(bot, event):
    question, *_ = await bot.two_talks()
    await bot.ask("digest daily 9:00 UTC")
    await bot.click(action(await bot.ask(""), "Share"))
    await bot.gateway.receive(event)
    await bot.gateway.receive(Posted(GENERAL, Revision(question)))
    assert await bot.store.client.keys(f"*{GENERAL}*") == [f"unbraid:{{{GENERAL}}}:state".encode()]
    assert await bot.store.client.ttl(f"unbraid:{{{GENERAL}}}:state") > 0
