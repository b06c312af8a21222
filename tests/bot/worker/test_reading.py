"""Stored items follow every change, and equal those of a file."""

import random

import pytest

from tests.bot.memory import GENERAL, everything_in, made_up_messages
from tests.bot.working import Aloof, deliver, eventful, post, work_off
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.store import items, queue
from unbraid.bot.store.keys import key
from unbraid.bot.worker.worker import Worker
from unbraid.core.items import Reader


async def read_now(store, worker):
    await work_off(worker)
    await queue.announce_backlog(store, GENERAL)
    await work_off(worker)


@pytest.mark.parametrize("seed", range(2))
async def test_items_that_were_read_piece_by_piece_equal_a_files(store, engine, settings, seed):
    worker = Worker(store, engine, settings)
    events, final = eventful(seed, 200, 20)
    random.Random(seed).shuffle(events)
    for start in range(0, len(events), 70):
        await deliver(store, events[start : start + 70])
        await read_now(store, worker)

    stored, _ = await items.items_in_period(store, GENERAL, EPOCH, NEVER, 1000)
    expected = Reader.load().read(final, engine.untangle(final))
    assert len(expected) > 5

    def shape(record):
        return record.id, record.messages, record.status, record.title, record.outcome

    assert [shape(item.record) for item in stored] == list(map(shape, expected))


async def test_a_burst_is_read_once_and_only_near_the_change(store, settings, monkeypatch):
    monkeypatch.setattr("unbraid.bot.worker.reading_plan.READ_AFTER_SECONDS", 1000)
    messages, worker = made_up_messages(3, 1000), Worker(store, Aloof(), settings)
    await post(store, messages[:-5])
    await read_now(store, worker)

    sizes, read = [], Reader.read

    def counted(reader, given, *rest, **options):
        sizes.append(len(given))
        return read(reader, given, *rest, **options)

    monkeypatch.setattr(Reader, "read", counted)
    for message in messages[-5:]:
        await post(store, [message])
        await work_off(worker)
    await read_now(store, worker)
    assert len(sizes) == 1
    assert sizes[0] < len(messages) / 2


async def test_items_hold_no_words(store, engine, settings):
    await post(store, made_up_messages(1, 60))
    await read_now(store, Worker(store, engine, settings))
    assert await store.call("HLEN", key(GENERAL, "items"))
    await store.call("DEL", key(GENERAL, "messages"))
    assert "how do I" not in await everything_in(store)
