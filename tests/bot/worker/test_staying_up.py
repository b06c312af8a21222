"""A worker that is short of memory, hangs, or is kept busy by one message."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, eventually, made_up_messages
from tests.bot.working import Chaotic, assert_equals_a_file, deliver, post, work_off
from unbraid.bot.contract.events import Posted, Revision
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.store import items, queue
from unbraid.bot.store.keys import key
from unbraid.bot.telemetry import health
from unbraid.bot.worker.worker import Worker


class Faltering(Chaotic):
    """An engine that calls `fault` before each ranking."""

    def __init__(self, fault):
        self.fault = fault

    def rank(self, spans):
        self.fault()
        return super().rank(spans)


def run_out_of_memory():
    raise MemoryError


async def test_a_job_that_ran_out_of_memory_is_admitted_and_then_tried_again(store, settings):
    engine, messages = Faltering(run_out_of_memory), made_up_messages(1, 30)
    worker = Worker(store, engine, settings)
    await post(store, messages)
    await work_off(worker)
    assert (await items.read_progress(store, GENERAL, EPOCH, NEVER)).failed == 30

    engine.fault = lambda: None
    await store.call("DEL", key(GENERAL, "resting"))
    await queue.announce_backlog(store, GENERAL)
    await work_off(worker)
    await assert_equals_a_file(store, engine, messages)
    assert (await items.read_progress(store, GENERAL, EPOCH, NEVER)).failed == 0


@pytest.mark.parametrize("settings", [{"lease_seconds": 0.1}], indirect=True)
async def test_a_hung_engine_loses_its_lease_fails_the_health_check_and_can_be_stopped(
    store, settings
):
    release = threading.Event()
    await post(store, made_up_messages(1, 5))
    working = asyncio.create_task(Worker(store, Faltering(release.wait), settings).run())
    await eventually(lambda: "engine" in health.unwell_parts())

    async def has_lapsed():
        return not await store.call("EXISTS", key(GENERAL, "lease"))

    await eventually(has_lapsed)
    working.cancel()
    with suppress(asyncio.CancelledError):
        await working
    release.set()


async def test_edits_of_one_old_message_do_not_starve_new_ones(store, settings):
    *history, newest = made_up_messages(2, 1500)
    worker = Worker(store, Chaotic(), settings)
    await post(store, history)
    await work_off(worker)

    await post(store, [newest])
    for number in range(1, 7):
        edited = replace(history[0], text=f"version {number}")
        revision = Revision(edited, edited.time + timedelta(seconds=number))
        await deliver(store, [Posted(GENERAL, revision)])
        await worker.step()
    assert await store.call("HEXISTS", key(GENERAL, "placements"), newest.id)


async def test_work_is_not_dropped_under_the_lease_of_a_dead_worker_that_has_no_entry(
    store, settings, monkeypatch
):
    monkeypatch.setattr("unbraid.bot.worker.reading_plan.READ_AFTER_SECONDS", 0.05)
    engine, messages = Chaotic(), made_up_messages(1, 5)
    worker = Worker(store, engine, settings)
    await post(store, messages)
    await store.call("SET", key(GENERAL, "lease"), "dead")
    await worker.step()

    await store.call("DEL", key(GENERAL, "lease"))
    await asyncio.sleep(0.1)
    await work_off(worker)
    await assert_equals_a_file(store, engine, messages)
