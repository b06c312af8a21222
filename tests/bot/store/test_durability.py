import asyncio
from contextlib import aclosing

import pytest

from tests.bot.memory import GENERAL, SPACE, eventually
from tests.servers import servers
from unbraid.bot.contract.times import NEVER
from unbraid.bot.store import connect, durability, ingest, removal
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.keys import key


@pytest.mark.parametrize("choice", ["optout", "off"])
async def test_a_choice_that_a_power_cut_undoes_is_not_confirmed(tmp_path, choice):
    async with (
        servers(tmp_path, 1, "--appendfsync", "everysec") as (server,),
        aclosing(await connect(server.url)) as store,
    ):
        flushed = server.file_sizes()
        if choice == "off":
            work, written = removal.turn_off(store, GENERAL), key(GENERAL, "state")
        else:
            work, written = ingest.opt_out(store, SPACE, "ann", NEVER), key(SPACE, "cutoffs")
        choosing = asyncio.create_task(work)
        await eventually(lambda: server.ask("EXISTS", written))
        server.kill(back_to=flushed)
        server.start()
        with pytest.raises(STORE_ERRORS):
            await choosing


@pytest.mark.parametrize(("nodes", "policy"), [(1, "always"), (1, "no"), (2, "everysec")])
async def test_an_opt_out_is_confirmed_under_each_policy(tmp_path, monkeypatch, nodes, policy):
    if policy != "everysec":
        monkeypatch.setattr(durability, "_FLUSH_SECONDS", 3600)
    async with (
        servers(tmp_path, nodes, "--appendfsync", policy) as (server, *_),
        aclosing(await connect(server.url)) as store,
    ):
        assert await ingest.opt_out(store, SPACE, "ann", NEVER)
        assert server.ask("INFO")["aof_rewrites"] == (policy == "no")
