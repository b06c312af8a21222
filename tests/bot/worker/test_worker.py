import asyncio
import random
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SPACE,
    everything_in,
    grouping,
    made_up_messages,
    running_bot,
)
from tests.bot.working import (
    Aloof,
    Chaotic,
    Watched,
    assert_equals_a_file,
    deliver,
    eventful,
    post,
    work_off,
)
from unbraid.bot.contract.events import Channel, Deleted, Posted, Revision
from unbraid.bot.store import corrections, encoders, ingest, queue, rankings
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease
from unbraid.bot.worker.ranking import rank_jobs
from unbraid.bot.worker.worker import Worker
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, ChannelCache


@pytest.mark.parametrize("seed", range(3))
async def test_any_order_and_batching_of_events_gives_the_grouping_of_a_file(
    store, engine, settings, seed
):
    chance, worker = random.Random(seed), Worker(store, engine, settings)
    events, final = eventful(seed, 120, 20)
    chance.shuffle(events)
    while events:
        size = chance.choice([1, 5, 60])
        batch, events = events[:size], events[size:]
        await asyncio.gather(deliver(store, batch), worker.step())
    await work_off(worker)
    await assert_equals_a_file(store, engine, final)


@pytest.mark.parametrize("seed", range(2))
async def test_changes_deep_in_a_long_channel_reach_all_that_follows_from_them(
    store, settings, seed
):
    engine = Chaotic()
    workers = [Worker(store, engine, settings) for _ in range(2)]
    events, final = eventful(seed, 1800, 3)
    late = [events.pop(random.Random(seed).randrange(500)), *events[1799:]]
    for batch in [events[:1799], *([each] for each in late)]:
        await asyncio.gather(deliver(store, batch), *(each.step() for each in workers))
        await asyncio.gather(*map(work_off, workers))
    await work_off(workers[0])
    await assert_equals_a_file(store, engine, final)

    await ingest.expire(store, GENERAL, final[30].time + timedelta(days=30), 30)
    await work_off(workers[0])
    await assert_equals_a_file(
        store, engine, [each for each in final if each.time > final[30].time]
    )


@pytest.mark.parametrize("kind", ["chaotic", "shipped"])
async def test_the_second_look_follows_each_new_message_and_its_deletion(
    store, engine, settings, kind
):
    engine, messages = (Chaotic() if kind == "chaotic" else engine), made_up_messages(2, 570)
    worker = Worker(store, engine, settings)
    await post(store, messages[:560])
    for message in messages[560:]:
        await post(store, [message])
        await work_off(worker)
    await assert_equals_a_file(store, engine, messages)
    await deliver(store, [Deleted(GENERAL, tuple(each.id for each in messages[-3:]))])
    await work_off(worker)
    await assert_equals_a_file(store, engine, messages[:-3])


async def test_a_native_reply_far_beyond_the_context_follows_its_parent_to_another_conversation(
    store, settings
):
    engine, messages = (
        Aloof(),
        [replace(each, reply_to=None, thread=None) for each in made_up_messages(0, 1300)],
    )
    first, second, last = messages[0], messages[1], messages[-1]
    messages[1], messages[-1] = (
        replace(second, reply_to=first.id),
        replace(last, reply_to=second.id),
    )
    worker = Worker(store, engine, settings)
    await post(store, messages)
    await work_off(worker)
    await corrections.regroup(store, GENERAL, {first.id: "~moved"})
    await queue.announce_backlog(store, GENERAL)
    await work_off(worker)
    assert (first.id, second.id, last.id) in await grouping(store)


async def test_a_live_message_is_encoded_once_and_costs_the_same_in_any_channel(store, settings):
    engine, messages = Watched(Aloof()), made_up_messages(0, 1500)
    worker = Worker(store, engine, settings)
    for batch in (messages[:-1], messages[-1:], messages):
        await post(store, batch)
        await work_off(worker)
    assert sorted(engine.encoded) == [each.id for each in messages]
    ((read, ranked),) = engine.batches[-1]
    assert read - ranked == CONTEXT_BEFORE
    assert ranked == CONTEXT_AFTER + 1


async def test_forgetting_a_person_ranks_only_what_follows_their_messages(store, settings):
    engine, messages = Watched(Aloof()), made_up_messages(0, 2000)
    messages = [replace(each, reply_to=None, thread=None) for each in messages]
    messages[700] = replace(messages[700], author="visitor")
    async with running_bot(store, engine, settings) as bot:
        await post(store, messages)
        await queue.settle(store, GENERAL)
        engine.batches.clear()
        await bot.ask("forget", user="visitor")
        await queue.settle(store, GENERAL)
    ranked = sum(rows for batch in engine.batches for _, rows in batch)
    reach = CONTEXT_BEFORE + 2 * CONTEXT_AFTER
    assert reach <= ranked < reach + 10  # a few share the message's time


async def test_channels_share_a_pass_and_a_backfill_does_not_hold_up_the_others(store, settings):
    engine, small = Watched(Chaotic()), [Channel(SPACE, f"C{at}") for at in range(3)]
    await post(store, made_up_messages(0, 2000))
    for channel in small:
        await post(store, made_up_messages(1, 5), channel)
    await Worker(store, engine, settings).step()
    assert [ranked for _, ranked in engine.batches[0]] == [
        rankings.JOB_MESSAGES + CONTEXT_AFTER,
        5,
        5,
        5,
    ]


async def test_a_channel_that_someone_waits_for_goes_ahead_of_the_line(store, settings):
    for channel in [*(Channel(SPACE, f"C{at}") for at in range(40)), GENERAL]:
        await post(store, made_up_messages(1, 2), channel)
    waiting = asyncio.create_task(queue.settle(store, GENERAL))
    while (await queue.lag(store))[0] == 41:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await Worker(store, Chaotic(), settings).step()
    await waiting
    assert (await queue.lag(store))[0] > 20


async def test_a_worker_that_lost_its_lease_cannot_write(store, settings):
    engine, messages = Chaotic(), made_up_messages(0, 30)
    await post(store, messages[:20])
    stale = await rankings.claim(store, Lease("lease", GENERAL, "paused", 1), engine.fingerprint)
    await asyncio.sleep(0.01)
    await post(store, messages[20:])
    await work_off(Worker(store, engine, settings))
    (result,) = rank_jobs(engine, [stale], [ChannelCache()])
    assert await rankings.commit(store, stale, result) is None
    await assert_equals_a_file(store, engine, messages)


async def test_a_dead_workers_job_is_taken_over_when_its_lease_ends(store, settings):
    engine, messages = Chaotic(), made_up_messages(0, 30)
    await post(store, messages)
    await queue.reclaim(store, "dead", 1, 1000)
    await queue.take(store, "dead", 1)
    await rankings.claim(store, Lease("lease", GENERAL, "dead", 300), engine.fingerprint)
    worker = Worker(store, engine, settings.model_copy(update={"lease_seconds": 0.1}))
    while (await queue.lag(store))[0]:
        await worker.step()
    await assert_equals_a_file(store, engine, messages)


async def test_text_changed_during_inference_is_not_written_back(store, settings):
    engine, (first, second, third) = Chaotic(), made_up_messages(0, 3)
    await post(store, [replace(first, text="hunter2"), replace(second, text="hunter2"), third])
    turn = await rankings.claim(store, Lease("lease", GENERAL, "slow", 30_000), engine.fingerprint)
    await deliver(
        store, [Deleted(GENERAL, (first.id,)), Posted(GENERAL, Revision(second, third.time))]
    )
    await rankings.commit(store, turn, rank_jobs(engine, [turn], [ChannelCache()])[0])
    assert "hunter2" not in await everything_in(store)
    await work_off(Worker(store, engine, settings))
    await assert_equals_a_file(store, engine, [second, third])


async def test_new_weights_encode_and_rank_a_channel_again(store, engine, settings):
    messages = made_up_messages(0, 100)
    await post(store, messages[:-1])
    await work_off(Worker(store, Chaotic(), settings))
    await post(store, messages[-1:])
    await work_off(Worker(store, engine, settings))
    await assert_equals_a_file(store, engine, messages)


async def test_a_new_engine_ranks_a_quiet_channel_again_and_only_once(store, engine, settings):
    messages, watched = made_up_messages(0, 100), Watched(engine)
    ids = [each.id for each in messages]
    await post(store, messages)
    await work_off(Worker(store, Chaotic(), settings))

    for _ in range(2):
        running = asyncio.create_task(Worker(store, watched, settings).run())
        for _ in range(100):
            await asyncio.sleep(0.3)
            if await encoders.read_encodings(store, GENERAL, ids, engine.fingerprint):
                break
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
    await assert_equals_a_file(store, engine, messages)
    assert watched.encoded == ids
    assert len(watched.batches) == 1


async def test_a_channel_that_cannot_be_read_keeps_its_job_and_holds_up_no_other(store, settings):
    engine, messages = Chaotic(), made_up_messages(0, 10)
    for channel in (OTHER, GENERAL):
        await post(store, messages, channel)
    await store.call("HSET", key(OTHER, "lease"), "of the wrong", "type")
    await Worker(store, engine, settings).step()
    await assert_equals_a_file(store, engine, messages)

    await store.call("DEL", key(OTHER, "lease"))
    worker = Worker(store, engine, settings.model_copy(update={"lease_seconds": 0.1}))
    while (await queue.lag(store))[0]:
        await worker.step()
    await assert_equals_a_file(store, engine, messages, OTHER)


async def test_a_message_of_the_same_instant_as_the_last_alone_is_stale(store, settings):
    engine, messages = Watched(Aloof()), made_up_messages(0, 50)
    twin = replace(messages[-1], id=f"{messages[-1].id}9")
    async with running_bot(store, engine, settings):
        await post(store, messages)
        await queue.settle(store, GENERAL)
        engine.batches.clear()
        await post(store, [twin])
        await queue.settle(store, GENERAL)
    assert [rows for batch in engine.batches for _, rows in batch] == [CONTEXT_AFTER + 1]
