import asyncio
from contextlib import aclosing

import pytest
from redis.exceptions import ClusterError

from tests.bot.memory import GENERAL
from tests.servers import SlotMove, servers
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import now
from unbraid.bot.store import connect, ingest, removal, scripts
from unbraid.bot.store.keys import key
from unbraid.core.message import Message


def said(message_id):
    return [Revision(Message(message_id, now(), "ann", f"words of {message_id}"))]


async def test_a_script_waits_while_its_slot_moves_and_never_runs_on_half_the_keys(
    tmp_path, monkeypatch
):
    async with servers(tmp_path, 2) as nodes, aclosing(await connect(nodes[0].url)) as store:
        await ingest.put(store, GENERAL, said("1"), 30)
        move = SlotMove(nodes, key(GENERAL, "state"))
        names = sorted(move.keys_on(move.old))
        move.begin()

        with monkeypatch.context() as impatient:
            impatient.setattr(scripts, "_PAUSES", ())
            for moved in ([], names[:2], names[2:]):
                move.carry(moved)
                with pytest.raises(ClusterError):
                    await ingest.put(store, GENERAL, said("2"), 30)
                assert sorted(move.keys_on(move.old) + move.keys_on(move.new)) == names

        monkeypatch.setattr(scripts, "_PAUSES", [0.05] * 1000)
        erasing = asyncio.create_task(removal.turn_off(store, GENERAL))
        await asyncio.sleep(0.2)
        assert not erasing.done()
        move.finish()
        await erasing
        assert not move.keys_on(move.old)
        assert not await store.call("EXISTS", key(GENERAL, "messages"))


def test_a_key_that_is_not_declared_cannot_be_named():
    with pytest.raises(KeyError):
        key(GENERAL, "undeclared")
