from contextlib import suppress
from dataclasses import replace

import pytest
from redis import Redis
from redis.exceptions import ConnectionError as RedisConnectionError

from tests.bot.memory import GENERAL, OTHER, grouping, made_up_messages
from tests.bot.working import Chaotic, Watched, assert_equals_a_file, deliver, post, work_off
from unbraid.bot.contract.events import Posted, Revision
from unbraid.bot.store import loading, queue, rankings
from unbraid.bot.store.keys import key
from unbraid.bot.worker.worker import Worker
from unbraid.core.errors import UnbraidError


class Death(BaseException):
    """Like SIGKILL, it passes every handler and leaves the worker's notes in Redis."""


class Troubled(Chaotic):
    """An engine that calls `trouble` with the texts of each pass."""

    def __init__(self, trouble):
        self._trouble = trouble

    def rank(self, spans):
        self._trouble([each.decode() for span in spans for each in span.encodings])
        return super().rank(spans)


def die_of_poison(texts):
    if "poison" in texts:
        raise Death


def poisoned(count, *positions):
    return [
        replace(each, text="poison") if at in positions else each
        for at, each in enumerate(made_up_messages(0, count))
    ]


async def supervise(store, engine, settings, most=30):
    """Start a new worker after each that ends, as if its leases had run out, and count those."""
    for ended in range(most):
        with suppress(Death, UnbraidError, RedisConnectionError):
            await work_off(Worker(store, engine, settings))
            return ended
        for channel in (GENERAL, OTHER):
            await store.call("DEL", key(channel, "lease"))
            await queue.announce_backlog(store, channel)
    return most


async def aside(store):
    return {each.decode() for each in await store.call("SMEMBERS", key(GENERAL, "aside"))}


async def test_a_message_that_crashes_the_engine_is_set_aside_until_it_is_edited(
    store, engine, settings, caplog
):
    messages, worker = made_up_messages(0, 6), Worker(store, Watched(engine), settings)
    await post(store, [*messages[:3], replace(messages[3], text="poison pill"), *messages[4:]])
    await post(store, messages, OTHER)
    await work_off(worker)
    assert await loading.count_set_aside(store, GENERAL) == 1
    assert sum(map(len, await grouping(store))) == 6
    await assert_equals_a_file(store, engine, messages, OTHER)
    assert f"message {messages[3].id} in {GENERAL} crashes the engine" in caplog.text
    assert "pill" not in caplog.text

    await deliver(store, [Posted(GENERAL, Revision(messages[3], messages[5].time))])
    await work_off(worker)
    assert await loading.count_set_aside(store, GENERAL) == 0
    await assert_equals_a_file(store, engine, messages)


async def test_messages_that_kill_workers_are_set_aside_and_cost_another_channel_nothing(
    store, settings
):
    engine, messages, sound = (
        Troubled(die_of_poison),
        poisoned(8, 1, 2, 4, 6),
        made_up_messages(1, 8),
    )
    await post(store, messages)
    await post(store, sound, OTHER)
    # One death in the batch, two in the channel alone, and two for each message.
    assert await supervise(store, engine, settings) == 1 + 2 + 2 * 4
    assert await aside(store) == {each.id for each in messages if each.text == "poison"}
    assert sum(map(len, await grouping(store))) == 8
    await assert_equals_a_file(store, engine, sound, OTHER)
    assert not await store.call("EXISTS", key(GENERAL, "trials"))


async def test_a_sound_message_outlives_a_worker_that_was_killed_while_trying_it(store, settings):
    messages = poisoned(6, 4)
    restarts = [[messages[1].text]]

    def trouble(texts):
        die_of_poison(texts)
        if texts in restarts:
            restarts.clear()
            raise Death

    await post(store, messages)
    await supervise(store, Troubled(trouble), settings)
    assert not restarts
    assert await aside(store) == {messages[4].id}


async def test_deaths_count_no_more_against_a_message_once_it_is_edited(store, settings):
    engine, messages = Troubled(die_of_poison), poisoned(4, 2)
    await post(store, messages)
    await supervise(store, engine, settings, most=5)
    messages[2] = replace(messages[2], text="mended")
    await deliver(store, [Posted(GENERAL, Revision(messages[2], messages[3].time))])
    assert await supervise(store, engine, settings) == 0
    await assert_equals_a_file(store, engine, messages)


@pytest.mark.parametrize("poison", [(), (4,)])
async def test_leases_lost_again_and_again_are_held_against_no_message(
    store, redis_url, settings, poison
):
    messages, stalls = poisoned(6, *poison), list(range(20))

    def stall(texts):
        if "poison" in texts:
            raise ValueError
        if stalls and messages[1].text in texts:
            stalls.pop()
            with Redis.from_url(redis_url) as client:
                client.delete(key(GENERAL, "lease"))

    await post(store, messages)
    await work_off(Worker(store, Troubled(stall), settings))
    assert not stalls
    assert await aside(store) == {messages[at].id for at in poison}
    if not poison:
        await assert_equals_a_file(store, Chaotic(), messages)


async def test_turns_that_redis_cuts_short_are_held_against_no_message(
    store, settings, monkeypatch
):
    engine, messages = Chaotic(), made_up_messages(0, 6)

    async def away(*_):
        raise RedisConnectionError

    await post(store, messages)
    with monkeypatch.context() as outage:
        outage.setattr(rankings, "commit", away)
        assert await supervise(store, engine, settings, most=12) == 12
    await work_off(Worker(store, engine, settings))
    await assert_equals_a_file(store, engine, messages)


async def test_a_message_that_leaves_the_engine_broken_takes_no_other_with_it(store, settings):
    messages, broken = poisoned(6, 1), []

    def trouble(texts):
        if broken or "poison" in texts:
            broken.append(True)
            raise RuntimeError

    await post(store, messages)
    while await supervise(store, Troubled(trouble), settings, most=1):
        broken.clear()
    assert await aside(store) == {messages[1].id}


async def test_messages_that_kill_only_together_stay_unlinked_and_are_still_shown(
    store, settings, caplog
):
    def trouble(texts):
        if texts.count("poison") > 1:
            raise Death

    await post(store, poisoned(6, 1, 3))
    assert await supervise(store, Troubled(trouble), settings) == 5
    assert "6 messages in memory:T1:GENERAL crash the engine and stay unlinked" in caplog.text
    assert sum(map(len, await grouping(store))) == 6


async def test_an_engine_that_fails_on_everything_stops_the_worker_and_sets_nothing_aside(
    store, settings
):
    engine = Chaotic()
    engine.rank = lambda spans: 1 / 0
    await post(store, made_up_messages(0, 4))
    with pytest.raises(UnbraidError, match="fails on any message"):
        await Worker(store, engine, settings).run()
    assert await loading.count_set_aside(store, GENERAL) == 0
