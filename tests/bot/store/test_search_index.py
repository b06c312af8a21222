"""The index's layout: exact in any order of changes, and of the same cost at any size."""

import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from tests.bot.memory import GENERAL
from tests.bot.store.indexes import check_index
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import EPOCH, NEVER, now, stamp
from unbraid.bot.store import ingest, search_index
from unbraid.bot.store.keys import key
from unbraid.bot.store.search_index import Index
from unbraid.core.message import Message
from unbraid.core.search import SearchQuery
from unbraid.core.search.retrieval import POSTING, numbers_in

WORDS = ["disk", "full", "host", "backup", "queue", "cache"]


def alerts(count, start, *, bot=True):
    said = []
    for number in range(count):
        time = start + timedelta(seconds=number)
        text = f"disk almost full on db-{number % 40}, see the runbook"
        said.append(Revision(Message(str(stamp(time)), time, "pager", text, bot=bot)))
    return said


async def numbers_under(store, word, since=EPOCH, until=NEVER):
    query = SearchQuery.parse(word)
    found = await search_index.look_up(store, Index(GENERAL), query, (since, until))
    return sorted(numbers_in(np.frombuffer(found.postings.get(word, b""), POSTING)).tolist())


@pytest.mark.parametrize("seed", range(2))
async def test_it_holds_just_what_is_stored_after_any_changes(store, seed):
    chance, start, held = random.Random(seed), now() - timedelta(days=1), {}

    def text():
        return " ".join(chance.sample(WORDS, 3))

    for step in range(8):
        for number in range(60):
            time = start + timedelta(seconds=chance.randrange(300))  # Many share an instant.
            message = Message(f"{step}.{number}", time, "ann", text(), bot=number % 5 == 0)
            held[message.id] = message
        await ingest.put(store, GENERAL, list(map(Revision, held.values()))[-60:], 30)
        for edited in chance.sample(sorted(held), 10):
            held[edited] = replace(held[edited], text=text())
            await ingest.put(store, GENERAL, [Revision(held[edited], now())], 30)
        deleted = [held.pop(each).id for each in chance.sample(sorted(held), 25)]
        await ingest.delete(store, GENERAL, deleted)
        await check_index(store, GENERAL)

        word = chance.choice(WORDS)
        since, until = sorted(start + timedelta(seconds=chance.randrange(300)) for _ in range(2))
        inside = [each for each in held.values() if since < each.time <= until]
        expected = sorted(stamp(each.time) for each in inside if word in each.text)
        assert await numbers_under(store, word, since, until) == expected

    await ingest.delete(store, GENERAL, list(held))
    assert not await store.call("EXISTS", key(GENERAL, "index"), key(GENERAL, "terms"))


async def test_a_message_rewrites_only_small_blocks_however_many_are_like_it(store):
    async def blocks():
        return set(await store.call("ZRANGE", key(GENERAL, "index"), 0, -1))

    said = alerts(1001, now() - timedelta(days=1))
    await ingest.put(store, GENERAL, said[:-1], 30)
    before = await blocks()
    await ingest.put(store, GENERAL, said[-1:], 30)
    added = await blocks()
    await ingest.delete(store, GENERAL, [said[0].message.id])
    assert 0 < sum(map(len, added - before)) < 4000
    assert 0 < sum(map(len, await blocks() - added)) < 4000


async def test_a_search_reads_only_the_newest_of_a_flood_and_all_that_people_said(
    store, monkeypatch
):
    monkeypatch.setattr(search_index, "_MOST_OF_A_TERM", 10)
    [asked] = alerts(1, now() - timedelta(days=2), bot=False)
    flood = alerts(500, now() - timedelta(days=1))
    await ingest.put(store, GENERAL, [asked, *flood], 30)
    numbers = await numbers_under(store, "disk")
    assert len(numbers) < 100
    assert (numbers[0], numbers[-1]) == (stamp(asked.message.time), stamp(flood[-1].message.time))
