from datetime import timedelta

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SECRET,
    SPACE,
    Screen,
    action,
    eventually,
    everything_in,
)
from unbraid.bot.contract.events import (
    Channel,
    ChannelMoved,
    ChannelRemoved,
    Posted,
    Revision,
    SpaceConnected,
    SpaceRemoved,
)
from unbraid.bot.contract.platform import Request
from unbraid.bot.contract.times import now
from unbraid.bot.store.keys import key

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
    assert "castles" not in await bot.read("20d") + await everything_in(bot.store)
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
    held = await everything_in(bot.store)
    assert "deploy" not in held
    assert "bob" not in held
    for name in await bot.store.client.keys(f"*{GENERAL}*"):
        assert await bot.store.client.ttl(name) > 0


@pytest.mark.parametrize("removal", [ChannelRemoved(GENERAL), SpaceRemoved(SPACE)])
async def test_every_choice_holds_when_the_bot_is_added_again(bot, removal):
    await bot.say("ann", "An old message about castles", ago=4 * DAY)
    await bot.say("eve", "Said before the channel was off", ago=DAY, channel=OTHER)
    await bot.two_talks()
    await bot.ask("optout", user="bob")
    await bot.ask("forget", user="cat")
    await bot.ask("retention 2")
    await bot.ask("off", channel=OTHER)
    await bot.ask("on", channel=OTHER)
    await bot.ask("off", channel=SECRET)
    await bot.say("ann", "Said off the record", channel=SECRET)

    async with bot.removed(removal):
        await bot.store.call("DEL", key(SPACE, "requests", "bob"))  # It lasts a minute.
        assert ("bob" in await everything_in(bot.store)) == isinstance(removal, ChannelRemoved)
    await bot.say("bob", "the vault again")
    for channel in bot.platform.messages:
        await bot.ask("30d", channel=channel)
    held = await everything_in(bot.store)
    assert "deploy key" in held
    assert not [word for word in ("vault", "invoice", "castles", "Said") if word in held]
    assert "You have opted out" in await bot.read("status", user="bob")

    await bot.ask("optin", user="bob")
    await bot.say("bob", "Is the cafeteria open on public holidays?")
    assert "cafeteria" in await everything_in(bot.store)


async def test_forget_erases_the_latest_messages_although_the_hosts_clock_is_slow(bot):
    await bot.say("bob", "stored, and from the future", ago=-5)
    await bot.ask("forget", user="bob")
    await bot.say("cat", "on its way, and from the future", ago=-6, live=False)
    asked = now() + timedelta(minutes=7)
    await bot.gateway.command(Request(GENERAL, "cat", Screen(), time=asked), "forget")
    await bot.say("cat", "said afterwards", ago=-8)
    await bot.ask("")
    held = await everything_in(bot.store)
    assert "from the future" not in held
    assert "said afterwards" in held


async def test_forget_erases_all_and_corrects_posts_while_redis_is_full(bot):
    await bot.two_talks()
    await bot.two_talks(OTHER)
    await bot.click(action(await bot.ask(""), "Share"))
    await bot.store.client.config_set("maxmemory", 1)
    try:
        assert "are erased" in await bot.read("forget", user="bob")
        assert "vault" not in await everything_in(bot.store)
        await eventually(lambda: "vault" not in bot.public_text())
    finally:
        await bot.store.client.config_set("maxmemory", 0)


async def test_an_erasure_that_fails_in_one_channel_is_admitted_and_finished_soon(bot):
    await bot.two_talks()
    await bot.two_talks(OTHER)
    await bot.store.call("SET", key(GENERAL, "cutoffs"), "of the wrong type")
    assert "still pending" in await bot.read("forget", user="bob")
    assert (await everything_in(bot.store)).count("vault") == 1
    await bot.store.call("DEL", key(GENERAL, "cutoffs"))
    bot.ahead = timedelta(seconds=11)
    await bot.scheduler.keep_up()
    assert "vault" not in await everything_in(bot.store)


async def test_a_channel_keeps_its_choices_posts_and_digests_under_a_new_id(bot):
    new, new_secret = Channel(SPACE, "NEW"), Channel(SPACE, "NEWSECRET")
    question, answer, *_ = await bot.two_talks()
    await bot.click(action(await bot.show(question), "Rename"), "Key rotation")
    await bot.click(action(await bot.ask(""), "Share"))
    await bot.ask("retention 5")
    await bot.ask("digest daily 9:00 UTC")
    await bot.ask("digest daily 9:00 UTC <#GENERAL>", channel=OTHER)
    await bot.ask("off", channel=SECRET)
    await bot.say("ann", "Said off the record", channel=SECRET)

    for move in (ChannelMoved(GENERAL, new), ChannelMoved(SECRET, new_secret)):
        bot.platform.messages[move.new] = bot.platform.messages.pop(move.old)
        await bot.say("dan", "an event that overtakes the move", channel=move.new)
        await bot.gateway.receive(move)
        await bot.gateway.receive(move)

    assert "Key rotation" in await bot.read("", channel=new)
    status = await bot.read("status", channel=new)
    assert "5 messages" in status
    assert "5 days" in status
    assert "to #NEW" in status
    assert "to #NEW" in await bot.read("digest list", channel=OTHER)
    assert "is off" in await bot.read("", channel=new_secret)
    await bot.delete(answer, channel=new)
    assert len(await bot.flushed(new)) == 1
    left = bot.public_text() + await everything_in(bot.store)
    assert "vault" not in left
    assert "off the record" not in left
