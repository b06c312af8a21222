import asyncio
import random
import zlib
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, OTHER, SPACE, everything_in, grouping, made_up_messages, stored_conversations
from unbraid.bot.events import Channel, Deleted, Posted, Revision
from unbraid.bot.inference import infer
from unbraid.bot.intake import Intake
from unbraid.bot.store import ingest, queue, reading, turns
from unbraid.bot.store.state import set_state
from unbraid.bot.store.turns import Lease
from unbraid.bot.worker import CAREFUL_AFTER, Worker
from unbraid.core.errors import UnbraidError
from unbraid.core.grouping import conversations, place_all
from unbraid.core.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, Ranking, Span


class Watched:
    """The engine, with a record of what it is given. It fails on a message that says "poison"."""

    def __init__(self, engine):
        self.engine, self.fingerprint = engine, engine.fingerprint
        self.encoded, self.batches = [], []

    def encode(self, messages):
        self.encoded += [each.id for each in messages]
        return self.engine.encode(messages)

    def rank(self, spans):
        if bad := [each for span in spans for each in span.messages if "poison" in each.text]:
            raise ValueError(f"cannot read {bad[0].text}")
        self.batches.append([(len(span.messages), span.stop - span.start) for span in spans])
        return self.engine.rank(spans)


class Chaotic:
    """An engine whose every ranking hangs on all the context that it may use, so that none left stale goes unseen."""

    fingerprint = "chaotic"

    def encode(self, messages):
        return [each.text.encode() for each in messages]

    def rank(self, spans):
        return [[self._ranking(span, at) for at in range(span.start, span.stop)] for span in spans]

    def _ranking(self, span, at):
        first = max(0, at - CONTEXT_BEFORE)
        value = zlib.crc32(b"".join(span.encodings[first : at + CONTEXT_AFTER + 1]))
        if at == 0 or value % 7 == 0:
            return Ranking(1.0, ())
        return Ranking(0.1, ((span.messages[first + value // 7 % (at - first)].id, 0.9),))

    def untangle(self, messages):
        (rankings,) = self.rank([Span(messages, self.encode(messages), 0, len(messages))])
        return place_all(messages, {each.id: ranking for each, ranking in zip(messages, rankings, strict=True)})


class Aloof(Chaotic):
    """An engine to which every message opens a conversation."""

    def _ranking(self, span, at):
        return Ranking(1.0, ())


async def deliver(store, events):
    intake = Intake(store, 30, lambda channel: None)
    await asyncio.gather(*map(intake.write, events))


async def post(store, messages, channel=GENERAL):
    await deliver(store, [Posted(channel, Revision(each)) for each in messages])


async def work_off(worker):
    while await worker.step():
        pass


async def assert_equals_a_file(store, engine, messages, channel=GENERAL):
    def shape(found):
        return {tuple((each.id, each.parent) for each in one.placements) for one in found}

    stored = await stored_conversations(store, channel)
    assert sorted((each for one in stored for each in one.messages), key=lambda each: each.id) == messages
    assert shape(stored) == shape(conversations(messages, engine.untangle(messages)))


def eventful(seed, count, changes):
    """Posts, edits and deletions, some of them twice, and the messages that they leave."""
    chance, final = random.Random(seed), {each.id: each for each in made_up_messages(seed, count)}
    events = [Posted(GENERAL, Revision(each)) for each in final.values()]
    for at in range(changes):
        message = final[chance.choice(list(final))]
        if chance.random() < 0.5:
            events.append(Deleted(GENERAL, (final.pop(message.id).id,)))
        else:
            final[message.id] = replace(message, text=f"second thoughts on the hotel, number {at}", mentions=())
            events.append(Posted(GENERAL, Revision(final[message.id], message.time + timedelta(seconds=at + 1))))
    return events + chance.sample(events, changes), list(final.values())


@pytest.mark.parametrize("seed", range(3))
async def test_any_order_and_batching_of_events_gives_the_grouping_of_a_file(store, engine, settings, seed):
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
async def test_changes_deep_in_a_long_channel_reach_all_that_follows_from_them(store, settings, seed):
    engine = Chaotic()
    workers = [Worker(store, engine, settings) for _ in range(2)]
    events, final = eventful(seed, 1800, 3)
    late = [events.pop(random.Random(seed).randrange(500)), *events[1799:]]
    for batch in [events[:1799], *([each] for each in late)]:
        await asyncio.gather(deliver(store, batch), *(each.step() for each in workers))
        await asyncio.gather(*map(work_off, workers))
    await work_off(workers[0])
    await assert_equals_a_file(store, engine, final)

    await ingest.expire(store, GENERAL, final[30].time)
    await work_off(workers[0])
    await assert_equals_a_file(store, engine, [each for each in final if each.time > final[30].time])


async def test_a_native_reply_far_beyond_the_context_follows_its_parent_to_another_conversation(store, settings):
    engine, messages = Aloof(), [replace(each, reply_to=None, thread=None) for each in made_up_messages(0, 1300)]
    first, second, last = messages[0], messages[1], messages[-1]
    messages[1], messages[-1] = replace(second, reply_to=first.id), replace(last, reply_to=second.id)
    worker = Worker(store, engine, settings)
    await post(store, messages)
    await work_off(worker)
    await reading.correct(store, GENERAL, {first.id: "~moved"}, {})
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
    assert CONTEXT_AFTER < ranked < CONTEXT_AFTER + 10


async def test_channels_share_a_pass_and_a_backfill_does_not_hold_up_the_others(store, settings):
    engine, small = Watched(Chaotic()), [Channel(SPACE, f"C{at}") for at in range(3)]
    await post(store, made_up_messages(0, 2000))
    for channel in small:
        await post(store, made_up_messages(1, 5), channel)
    await Worker(store, engine, settings).step()
    assert [ranked for _, ranked in engine.batches[0]] == [turns.TURN_MESSAGES, 5, 5, 5]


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
    stale = await turns.claim(store, Lease("lease", GENERAL, "paused", 1), engine.fingerprint)
    await asyncio.sleep(0.01)
    await post(store, messages[20:])
    await work_off(Worker(store, engine, settings))
    assert await turns.commit(store, stale, infer(engine, [stale])[0], None) is None
    await assert_equals_a_file(store, engine, messages)


async def test_a_dead_workers_job_is_taken_over_when_its_lease_ends(store, settings):
    engine, messages = Chaotic(), made_up_messages(0, 30)
    await post(store, messages)
    await queue.reclaim(store, "dead", 1, 1000)
    await queue.take(store, "dead", 1)
    await turns.claim(store, Lease("lease", GENERAL, "dead", 300), engine.fingerprint)
    worker = Worker(store, engine, settings.model_copy(update={"lease_seconds": 0.1}))
    while (await queue.lag(store))[0]:
        await worker.step()
    await assert_equals_a_file(store, engine, messages)


async def test_text_changed_during_inference_is_not_written_back(store, settings):
    engine, (first, second, third) = Chaotic(), made_up_messages(0, 3)
    await post(store, [replace(first, text="hunter2"), replace(second, text="hunter2"), third])
    turn = await turns.claim(store, Lease("lease", GENERAL, "slow", 30_000), engine.fingerprint)
    await deliver(store, [Deleted(GENERAL, (first.id,)), Posted(GENERAL, Revision(second, third.time))])
    await turns.commit(store, turn, infer(engine, [turn])[0], None)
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


async def test_a_message_that_crashes_the_engine_is_set_aside_until_it_is_edited(store, engine, settings, caplog):
    messages, worker = made_up_messages(0, 6), Worker(store, Watched(engine), settings)
    await post(store, [*messages[:3], replace(messages[3], text="poison pill"), *messages[4:]])
    await post(store, messages, OTHER)
    await work_off(worker)
    assert await reading.count_set_aside(store, GENERAL) == 1
    assert sum(map(len, await grouping(store))) == 6
    await assert_equals_a_file(store, engine, messages, OTHER)
    assert f"message {messages[3].id} in {GENERAL} crashes the engine" in caplog.text
    assert "pill" not in caplog.text

    await deliver(store, [Posted(GENERAL, Revision(messages[3], messages[5].time))])
    await work_off(worker)
    assert await reading.count_set_aside(store, GENERAL) == 0
    await assert_equals_a_file(store, engine, messages)


async def test_a_message_that_killed_its_worker_is_never_tried_again(store, settings):
    engine, messages = Watched(Chaotic()), made_up_messages(0, 4)
    engine.engine.encode = lambda batch: [
        b"x" if each.text != messages[2].text else pytest.fail("tried") for each in batch
    ]
    await post(store, messages)
    await set_state(store, GENERAL, attempts=CAREFUL_AFTER + 1, suspect=messages[2].id)
    await work_off(Worker(store, engine, settings))
    assert await reading.count_set_aside(store, GENERAL) == 1
    assert sum(map(len, await grouping(store))) == 4


async def test_an_engine_that_fails_on_everything_stops_the_worker_and_sets_nothing_aside(store, settings):
    engine = Chaotic()
    engine.rank = lambda spans: 1 / 0
    await post(store, made_up_messages(0, 4))
    with pytest.raises(UnbraidError, match="fails on any message"):
        await Worker(store, engine, settings).run()
    assert await reading.count_set_aside(store, GENERAL) == 0
