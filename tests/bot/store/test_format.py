"""Every release must open `format-1.jsonl`, a store of the made-up chat. Never remake it."""

import asyncio
import base64
import json
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    PublicPost,
    eventually,
    everything_in,
    running_bot,
    text_of,
)
from tests.servers import servers
from unbraid.bot.contract.events import Deleted, Posted, Revision
from unbraid.bot.contract.platform import RefusedError
from unbraid.bot.contract.view import notice
from unbraid.bot.store import connect, formats, posts, schedules
from unbraid.bot.store.keys import FORMAT_KEY, key
from unbraid.bot.store.records import unpack_revision
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

DUMP = Path(__file__).with_name("format-1.jsonl").read_text("utf-8")
OLD_BUTTON = "open|GENERAL|4||l.BkQE9rHW0Q.BmNzlzfW0Q.0"
THEN = datetime(2026, 3, 10, 12, tzinfo=UTC)


async def load_format_1(store):
    for command in map(json.loads, DUMP.rstrip().split("\n")):
        parts = [base64.b64decode(p["base64"]) if isinstance(p, dict) else p for p in command]
        await store.call(*parts)


@pytest.mark.parametrize("settings", [{"retention_days": 20_000}], indirect=True)
async def test_a_store_of_format_1_goes_on_working(store, redis_url, engine, settings):
    await load_format_1(store)
    async with (
        aclosing(await connect(redis_url)) as opened,
        running_bot(opened, engine, settings) as bot,
    ):
        bot.platform.faults["history"] += [RefusedError("No history.")] * 100
        async for record in opened.scan(key(GENERAL, "messages")):
            revision = unpack_revision(json.loads(record))
            bot.platform.messages[GENERAL][revision.message.id] = revision
        bot.platform.posts["P1"], bot.platform.made = (
            PublicPost(GENERAL, "", notice("ci secrets sync"), None, None),
            1,
        )
        status = await bot.read("status")
        assert "Holding 28 messages" in status
        assert "Reply links are on" in status
        assert "on weekdays at 09:00 Europe/Berlin, to #OTHER" in status

        assert "✅ Solved · Slow invoice search (title by" in await bot.read("3650d")
        assert "Ljubljana it is" in text_of(await bot.click(OLD_BUTTON))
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
        digest = await eventually(lambda: bot.platform.posts.get("P2"))
        assert digest.channel == OTHER
        assert "nightly backup job" in text_of(digest.view)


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
        await load_format_1(store)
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
    await load_format_1(store)
    (post,) = await posts.all_posts(store, GENERAL)
    await posts.swap(store, GENERAL, post, replace(post, sources=("22",)))
    await store.call("DEL", FORMAT_KEY)
    await formats.prepare_format(store)
    assert (await posts.read_post(store, GENERAL, post.key)).sources == ("22", "@sofia")


@pytest.mark.parametrize("newer", ["4", "3+0", "unknown"])
async def test_data_of_a_newer_format_is_refused_untouched(store, redis_url, newer):
    await load_format_1(store)
    await store.call("SET", FORMAT_KEY, newer)
    before = await everything_in(store)
    with pytest.raises(UnbraidError, match="upgrade Unbraid"):
        await connect(redis_url)
    assert await everything_in(store) == before


async def test_records_with_unknown_fields_are_swapped_and_keep_them(store):
    await load_format_1(store)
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
