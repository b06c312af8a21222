from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SPACE,
    MemoryPlatform,
    action,
    eventually,
    everything_in,
    running_bot,
)
from tests.bot.store.test_format import load_format
from tests.servers import servers
from unbraid.bot.contract.events import Space, SpaceConnected, SpaceRemoved
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.store import connect, formats, ingest, posts, schedules
from unbraid.bot.store.backup import Backup, make_backup
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack_fields, unpack_fields
from unbraid.bot.store.restoring import restore
from unbraid.bot.store.state import read_state


async def saved(store):
    return unpack_fields(Backup, pack_fields(await make_backup(store)))


async def rename(bot, message, title, user="boss"):
    await bot.click(action(await bot.show(message, user=user), "Rename"), title, user=user)


async def test_a_lost_store_comes_back_from_a_backup_and_from_history(store, engine, settings):
    platform = MemoryPlatform()
    async with running_bot(store, engine, settings, platform) as bot:
        question, answer, _, other = await bot.two_talks()
        await bot.say("eve", "Where do I find my payslip?")
        await rename(bot, other, "Slow exports")
        for command in ("digest daily 9am", "links on", "retention 20"):
            await bot.ask(command)
        await bot.ask("off", channel=OTHER)
        await bot.ask("optout", user="eve")
        await bot.click(action(await bot.ask("7d"), "Share"))
        await bot.flushed()
        backup = await saved(store)
        await bot.delete(answer, live=False)
    for words in ("deploy key", "vault", "invoice", "payslip"):
        assert words not in pack_fields(backup).decode()

    await store.call("FLUSHALL")
    await formats.prepare_format(store)
    await restore(store, backup, 30)
    async with running_bot(store, engine, settings, platform) as bot:
        await bot.gateway.receive(SpaceConnected(SPACE))
        listed = await bot.read("7d")
        assert "Slow exports" in listed
        assert "deploy key" in listed
        assert "payslip" not in await everything_in(store)
        status = await bot.read("status")
        for setting in ("20 days", "Reply links are on", "daily at 09:00"):
            assert setting in status
        assert (await read_state(store, OTHER)).off
        await eventually(lambda: "vault" not in bot.public_text())
        assert question.text[:20] in bot.public_text()
        assert platform.made == 1


@pytest.mark.parametrize("since", ["optout", "forget", "optout, then removal"])
async def test_a_restore_brings_back_nothing_of_a_person_who_was_erased_since(bot, store, since):
    question, _, _, other = await bot.two_talks()
    await rename(bot, question, "Cats title", user="cat")
    await rename(bot, other, "About the question of cat")
    backup = await saved(store)
    await bot.ask(since.partition(",")[0], user="cat")
    if "removal" in since:
        async with bot.removed(SpaceRemoved(SPACE)):
            pass
        await bot.ask("7d")

    await restore(store, backup, 30)
    assert "deploy key" in await bot.read("7d")
    assert "invoice" not in await bot.read("search invoice export")
    for words in ("Cats title", "About the question"):
        assert words not in await everything_in(store)


@pytest.mark.parametrize("commands", [["off"], ["off", "on"]])
async def test_a_restore_does_not_undo_off(bot, store, commands):
    question, *_ = await bot.two_talks()
    await rename(bot, question, "A title")
    for command in ("digest daily 9am", "links on"):
        await bot.ask(command)
    backup = await saved(store)
    for command in commands:
        await bot.ask(command)
    before = await read_state(store, GENERAL)

    await restore(store, backup, 30)
    after = await read_state(store, GENERAL)
    assert (after.off, after.floor, after.links) == (before.off, before.floor, False)
    assert "A title" not in await everything_in(store)
    assert not await schedules.read_schedules(store, GENERAL)


async def test_a_restore_turns_nothing_on_that_was_turned_off_since(bot, store):
    await bot.two_talks()
    for command in ("digest daily 9am", "remind 4h", "dm daily 9am", "links on", "suggestions on"):
        await bot.ask(command)
    await bot.ask("dm daily 9am", user="cat")
    backup = await saved(store)
    for command in ("digest off", "remind off", "dm off", "links off"):
        await bot.ask(command)
    await store.call("HDEL", key(GENERAL, "state"), "suggests")

    await restore(store, backup, 30)
    state = await read_state(store, GENERAL)
    assert (state.links, state.suggests) == (False, True)
    assert not await schedules.read_schedules(store, GENERAL)
    [personal] = await schedules.read_schedules(store, SPACE.outbox)
    assert personal.target == "@cat"


async def test_an_opt_out_that_the_backup_has_under_an_alias_erases_what_was_read_since(bot, store):
    await bot.two_talks()
    await bot.ask("optout", user="cat")
    async with bot.removed(SpaceRemoved(SPACE)):
        backup = await saved(store)
        await store.call("FLUSHALL")
        await formats.prepare_format(store)
    assert "invoice" in await bot.read("7d")
    await restore(store, backup, 30)
    assert "invoice" not in await everything_in(store)


async def test_every_kind_of_record_goes_to_a_cluster_and_back_and_then_expires(store, tmp_path):
    await load_format(store, 2)
    await formats.prepare_format(store)
    backup = await saved(store)
    async with (
        servers(tmp_path, 2, "--appendfsync", "always") as nodes,
        aclosing(await connect(nodes[0].url)) as cluster,
    ):
        for _ in range(2):
            await restore(cluster, backup, 20_000)
        again = await saved(cluster)
        assert await ingest.cutoff_of(cluster, Space("memory", "T2"), "zoe") == NEVER
        assert replace(again.spaces[0], channels=[], secret="") == replace(
            backup.spaces[0], channels=[], secret=""
        )
        for name in ("notes", "pins", "regroupings"):
            stored = await store.call("HGETALL", key(GENERAL, name))
            assert await cluster.call("HGETALL", key(GENERAL, name)) == stored != {}
        assert {*await posts.all_posts(cluster, GENERAL)} == {
            *await posts.all_posts(store, GENERAL)
        }
        assert all(each.due > now() for each in await schedules.read_schedules(cluster, GENERAL))

        await ingest.expire(cluster, GENERAL, now() + timedelta(days=20_001), 20_000)
        assert not await cluster.call("EXISTS", key(GENERAL, "notes"), key(GENERAL, "pins"))
