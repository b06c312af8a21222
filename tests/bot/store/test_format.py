"""Every release must open the stores that earlier ones wrote of made-up chats. Never remake them.

`format-2.jsonl` has every kind of record, and was stopped with work under way in BUSY.
"""

import asyncio
import base64
import json
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SECRET,
    SPACE,
    MemoryPlatform,
    PublicPost,
    body_of,
    eventually,
    everything_in,
    running_bot,
    text_of,
)
from tests.servers import servers
from unbraid.bot.contract.events import Channel, Deleted, Posted, Revision, Space
from unbraid.bot.contract.platform import RefusedError
from unbraid.bot.contract.times import NEVER
from unbraid.bot.contract.view import notice
from unbraid.bot.store import catch_ups, connect, formats, ingest, posts, schedules
from unbraid.bot.store.keys import FORMAT_KEY, key
from unbraid.bot.store.reactions import unpack_reactions
from unbraid.bot.store.records import unpack_revision
from unbraid.bot.store.state import read_state
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

FORUM, BUSY, LEFT = (Channel(SPACE, name) for name in ("FORUM", "BUSY", "LEFT"))
OLD_BUTTON = "open|GENERAL|4||l.BkQE9rHW0Q.BmNzlzfW0Q.0"
THEN = datetime(2026, 3, 10, 12, tzinfo=UTC)


async def load_format(store, number):
    dump = Path(__file__).with_name(f"format-{number}.jsonl").read_text("utf-8")
    for command in map(json.loads, dump.rstrip().split("\n")):
        parts = [base64.b64decode(p["base64"]) if isinstance(p, dict) else p for p in command]
        await store.call(*parts)


@asynccontextmanager
async def bot_after_upgrade(redis_url, engine, settings):
    """The platform still has the messages and posts, and gives no history to make up for a loss."""
    async with aclosing(await connect(redis_url)) as store:
        platform = MemoryPlatform(made=100)
        platform.faults["history"] += [RefusedError("No history.")] * 1000
        for channel in (GENERAL, OTHER, FORUM, BUSY):
            platform.messages[channel] = {}
            async for record in store.scan(key(channel, "messages")):
                revision = unpack_revision(json.loads(record))
                platform.messages[channel][revision.message.id] = revision
        for listed in await posts.all_posts(store, GENERAL):
            post = await posts.read_post(
                store, Channel(SPACE, listed.owner or "GENERAL"), listed.key
            )
            view = notice("ci secrets sync" if "10" in listed.sources else "Something else")
            platform.posts[post.id] = PublicPost(
                Channel(SPACE, post.target), post.key, view, None, None
            )
        async with running_bot(store, engine, settings, platform) as bot:
            yield bot


@pytest.mark.parametrize("settings", [{"retention_days": 20_000}], indirect=True)
async def test_a_store_of_format_1_goes_on_working(store, redis_url, engine, settings):
    await load_format(store, 1)
    async with bot_after_upgrade(redis_url, engine, settings) as bot:
        status = await bot.read("status")
        assert "Holding 28 messages" in status
        assert "Reply links are on" in status
        assert "on weekdays at 09:00 Europe/Berlin, to #OTHER" in status

        assert "✅ Solved · Slow invoice search (title by" in await bot.read("3650d")
        assert "budget is tight" in body_of(await bot.click(OLD_BUTTON))  # The deleted one's heir.
        assert "direct flights" in await bot.read("search lisbon flights")
        assert "dumplings" in text_of(await bot.show(Message("31", THEN, "maya", "")))

        for message in (
            Message("32", THEN, "ravi", "opted out"),
            Message("4", THEN, "tomas", "was deleted"),
        ):
            await bot.gateway.receive(Posted(GENERAL, Revision(message)))
            assert message.text not in await everything_in(store)

        await bot.gateway.receive(Deleted(GENERAL, ("10",)))
        await eventually(lambda: "ci secrets sync" not in bot.public_text())
        assert "staging deploy fails" in bot.public_text()

        await bot.scheduler.fire_digests()
        digest = await eventually(lambda: bot.platform.posts.get("P101"))
        assert digest.channel == OTHER
        assert "nightly backup job" in text_of(digest.view)


def line_with(words, text):
    return next(line for line in text.splitlines() if words in line)


@pytest.mark.parametrize("settings", [{"retention_days": 20_000}], indirect=True)
async def test_a_store_of_format_2_goes_on_working(store, redis_url, engine, settings):
    await load_format(store, 2)
    await store.call("DEL", key(BUSY, "lease"), key(BUSY, "resting"))  # They lapse in seconds.
    async with bot_after_upgrade(redis_url, engine, settings) as bot:
        status = await bot.read("status")
        for setting in ("Holding 30 messages", "Reply links are on", "Suggestions are on"):
            assert setting in status
        assert "on weekdays at 09:00 Europe/Berlin, to #OTHER, also covering #FORUM" in status
        assert "waited 4 hours" in status

        listed = await bot.read("3650d")
        assert "Solved" in line_with("Slow invoice search (title by amara)", listed)
        assert "Solved" in line_with("sandbox account", listed)
        assert "ci secrets sync" in listed
        assert "Solved" in line_with("export is cut short", await bot.read("3650d", channel=FORUM))
        waiting = await bot.read("unanswered 3650d")
        assert "jonas" in line_with("nightly backup job", waiting)
        assert "font" not in waiting
        assert "direct flights" in await bot.read("search lisbon flights")
        assert "sequential scan" in text_of(await bot.click("open|GENERAL|8||"))
        assert "checklist" not in body_of(await bot.show(Message("3", THEN, "priya", "")))

        assert "signing keys" in await bot.read("3650d", channel=BUSY)
        await ingest.register(store, BUSY)
        assert "being restored" not in await everything_in(store)
        for message in (Message("90", THEN, "ravi", "opted out"), Message("4", THEN, "x", "gone?")):
            await bot.gateway.receive(Posted(GENERAL, Revision(message)))
            assert message.text not in await everything_in(store)

        assert bot.public_text().count("ci secrets sync") >= 6
        await bot.gateway.receive(Deleted(GENERAL, ("10",)))
        await eventually(lambda: "ci secrets sync" not in bot.public_text())
        assert "Slow invoice search" in bot.public_text()


async def test_the_migration_from_format_2_loses_no_choice(store):
    await load_format(store, 2)
    await formats.prepare_format(store)
    assert (await read_state(store, SECRET)).off
    other = await read_state(store, OTHER)
    assert (other.retention, other.managers_correct) == (3, True)
    assert await store.call("HLEN", key(OTHER, "model_readings")) == 1
    assert len(await posts.due_posts(store, OTHER)) == len(await posts.all_posts(store, LEFT)) == 1
    assert await ingest.cutoff_of(store, Space("memory", "T2"), "zoe") == NEVER
    maya = await catch_ups.read_state(store, SPACE, "maya")
    assert (maya.added, maya.muted) == (("FORUM",), ("OTHER",))
    assert await catch_ups.read_mark(store, SPACE, "lena")
    assert [each.target for each in await schedules.read_schedules(store, SPACE.outbox)] == [
        "@maya"
    ]
    cheers = unpack_reactions(await store.call("HGET", key(GENERAL, "reactions"), "22"))
    assert sum(reaction.count for reaction in cheers) == 6


async def test_a_migration_runs_once_on_a_cluster_and_goes_on_after_a_kill(tmp_path, monkeypatch):
    runs, reached = [], asyncio.Event()

    async def early(store, channel):
        runs.append("early")

    async def late(store, channel):
        runs.append("late")
        if not reached.is_set():
            reached.set()
            await asyncio.Future()
        await asyncio.sleep(0.2)

    monkeypatch.setitem(formats.STEPS, 1, (*formats.STEPS[1], early, late))
    async with servers(tmp_path, 2) as nodes, aclosing(await connect(nodes[0].url)) as store:
        await load_format(store, 1)
        killed = asyncio.create_task(formats.prepare_format(store))
        await reached.wait()
        killed.cancel()
        await asyncio.wait([killed])
        await store.call("SET", key("migration", "lock"), "of the dead process", "PX", 200)
        assert not (await store.call("GET", FORMAT_KEY)).isdigit()  # Older releases refuse it.

        await asyncio.gather(*(formats.prepare_format(store) for _ in range(3)))
        assert runs == ["early", "late", "late"]
        assert await store.call("GET", FORMAT_KEY) == b"3"


async def test_the_migration_finds_the_authors_behind_a_post(store):
    await load_format(store, 1)
    (post,) = await posts.all_posts(store, GENERAL)
    await posts.swap(store, GENERAL, post, replace(post, sources=("22",)))
    await store.call("DEL", FORMAT_KEY)
    await formats.prepare_format(store)
    assert (await posts.read_post(store, GENERAL, post.key)).sources == ("22", "@sofia")


@pytest.mark.parametrize("newer", ["4", "3+0", "unknown"])
async def test_data_of_a_newer_format_is_refused_untouched(store, redis_url, newer):
    await load_format(store, 1)
    await store.call("SET", FORMAT_KEY, newer)
    before = await everything_in(store)
    with pytest.raises(UnbraidError, match="upgrade Unbraid"):
        await connect(redis_url)
    assert await everything_in(store) == before


async def test_records_with_unknown_fields_are_swapped_and_keep_them(store):
    await load_format(store, 1)
    for name in ("posts", "schedules"):
        ((field, record),) = (await store.call("HGETALL", key(GENERAL, name))).items()
        await store.call("HSET", key(GENERAL, name), field, b'{"later": 7, ' + record[1:])
    (post,) = await posts.all_posts(store, GENERAL)
    (schedule,) = await schedules.read_schedules(store, GENERAL)

    assert await posts.swap(store, GENERAL, post, replace(post, failures=1))
    assert not await posts.swap(store, GENERAL, post, None)
    await schedules.advance(store, GENERAL, schedule, replace(schedule, due=THEN))
    assert (await schedules.read_schedules(store, GENERAL))[0].due == THEN
    assert (await everything_in(store)).count('"later":7') == 2
