import asyncio
from contextlib import aclosing

import pytest
from redis.exceptions import ClusterError

from tests.bot.memory import GENERAL
from tests.servers import servers
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import now
from unbraid.bot.store import connect, ingest, scripts
from unbraid.bot.store.keys import key
from unbraid.core.message import Message


def said(message_id):
    return [Revision(Message(message_id, now(), "ann", f"words of {message_id}"))]


class Move:
    """The move of the channel's slot from one node to the other, a step at a time."""

    def __init__(self, nodes):
        self.slot = nodes[0].ask("CLUSTER", "KEYSLOT", key(GENERAL, "state"))
        self.old, self.new = nodes if self.keys_on(nodes[0]) else nodes[::-1]

    def keys_on(self, node):
        return node.ask("CLUSTER", "GETKEYSINSLOT", self.slot, 100)

    def begin(self):
        self.new.ask("CLUSTER", "SETSLOT", self.slot, "IMPORTING", self.old.ask("CLUSTER", "MYID"))
        self.old.ask("CLUSTER", "SETSLOT", self.slot, "MIGRATING", self.new.ask("CLUSTER", "MYID"))

    def carry(self, names):
        password = self.new.url.split(":")[2].split("@")[0]
        address = ("127.0.0.1", self.new.port, "", 0, 60_000, "AUTH", password)
        assert not names or self.old.ask("MIGRATE", *address, "KEYS", *names) == b"OK"

    def finish(self):
        self.carry(self.keys_on(self.old))
        for node in (self.new, self.old):
            node.ask("CLUSTER", "SETSLOT", self.slot, "NODE", self.new.ask("CLUSTER", "MYID"))


async def test_a_script_waits_while_its_slot_moves_and_never_runs_on_half_the_keys(
    tmp_path, monkeypatch
):
    async with servers(tmp_path, 2) as nodes, aclosing(await connect(nodes[0].url)) as store:
        await ingest.put(store, GENERAL, said("1"), 30)
        move = Move(nodes)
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
        erasing = asyncio.create_task(ingest.turn_off(store, GENERAL))
        await asyncio.sleep(0.2)
        assert not erasing.done()
        move.finish()
        await erasing
        assert not move.keys_on(move.old)
        assert not await store.call("EXISTS", key(GENERAL, "messages"))


def test_a_key_that_is_not_declared_cannot_be_named():
    with pytest.raises(KeyError):
        key(GENERAL, "undeclared")
