"""A Redis that comes back without its last writes."""

from contextlib import aclosing

import pytest

from tests.bot.memory import GENERAL, SPACE, eventually, running_bot
from tests.servers import servers
from unbraid.bot.contract.events import SpaceConnected
from unbraid.bot.store import connect, loading, queue
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state


@pytest.fixture(autouse=True)
def _watch_closely(monkeypatch):
    monkeypatch.setattr("unbraid.bot.runtime.gateway._WATCH_SECONDS", 0.02)


async def test_acknowledged_events_that_redis_lost_are_made_up_for(tmp_path, engine, settings):
    async with (
        servers(tmp_path, 1, "--appendfsync", "always") as (server,),
        aclosing(await connect(server.url)) as store,
        running_bot(store, engine, settings) as bot,
    ):
        await bot.gateway.receive(SpaceConnected(SPACE))
        deleted = await bot.say("ann", "from before the horizon", ago=5000)
        await bot.two_talks()
        await bot.ask("")
        sizes = server.file_sizes()
        said = await bot.say("dan", "said in the last second")
        await bot.delete(deleted)
        server.kill(back_to=sizes)
        server.start()
        await eventually(server.is_ready)

        async def is_right():
            return list(await loading.read_messages(store, GENERAL, [said.id, deleted.id])) == [
                said.id
            ]

        await eventually(is_right)


async def test_a_job_whose_start_redis_lost_does_not_keep_its_channel_out_of_the_queue(tmp_path):
    async with (
        servers(tmp_path, 1, "--appendfsync", "always") as (server,),
        aclosing(await connect(server.url)) as store,
    ):
        await queue.reclaim(store, "worker", 1, 1000)
        await queue.announce(store, {GENERAL: queue.Backlog(work=True)})
        sizes = server.file_sizes()
        jobs = await queue.take(store, "worker", 1)
        server.kill(back_to=sizes)
        server.start()
        await eventually(server.is_ready)
        await queue.finish(store, jobs)
        await queue.announce(store, {GENERAL: queue.Backlog(work=True)})
        assert [job.channel for job in await queue.take(store, "worker", 2)] == [GENERAL]


@pytest.mark.parametrize("settings", [{"lease_seconds": 1}], indirect=True)
async def test_work_under_a_lease_that_nobody_holds_is_queued_again_after_a_gap(bot):
    """On a cluster, a channel's node can lose the end of a job that the queue has dropped."""
    await bot.two_talks()
    await bot.ask("")
    await bot.store.call("SET", key(GENERAL, "lease"), "nobody")
    await bot.say("dan", "Where are the backups stored?")
    before = await read_state(bot.store, GENERAL)
    await bot.gateway.receive(SpaceConnected(SPACE))

    async def is_dropped():
        state = await read_state(bot.store, GENERAL)
        return state.read_until > before.read_until and not (await queue.lag(bot.store))[0]

    async def is_settled():
        await bot.scheduler.keep_up()
        return (await read_state(bot.store, GENERAL)).settled == before.version

    await eventually(is_dropped)
    await bot.store.call("DEL", key(GENERAL, "lease"))
    await eventually(is_settled)
