"""A conversation that never ends, as an alerts channel's, is read and shown in parts."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

from tests.bot.memory import GENERAL
from tests.bot.worker.test_reading import read_now
from tests.bot.working import Aloof, deliver, post
from tests.core.items.test_deciding import as_read
from unbraid.bot.contract.events import Deleted
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.store import items
from unbraid.bot.store.keys import key
from unbraid.bot.views.opening import open_item
from unbraid.bot.worker.worker import Worker
from unbraid.core.items import Reader
from unbraid.core.message import Message


async def test_a_change_costs_the_same_however_long_its_conversation(store, settings, monkeypatch):
    start, sizes = now() - timedelta(days=1), []
    thread = [
        Message(
            f"{at:05}", start + timedelta(seconds=at), "ann", "why?" * (at % 10 == 0), thread="t"
        )
        for at in range(2501)
    ]

    def read(given, *_):
        """Each question is an item with the nine messages after it."""
        sizes.append(len(given))
        found = [
            as_read(given[at : at + 10], "unanswered") for at, one in enumerate(given) if one.text
        ]
        return [replace(record, conversation="t") for record in found]

    async def stored():
        found, _ = await items.items_in_period(store, GENERAL, EPOCH, NEVER, 1000)
        return {item.record.id: len(item.record.messages) for item in found}

    monkeypatch.setattr(Reader, "load", lambda *_: SimpleNamespace(read=read, fingerprint="1"))
    worker = Worker(store, Aloof(), settings)
    await post(store, thread[:-1])
    await read_now(store, worker)
    expected = {message.id: 10 for message in thread[:-1:10]}
    assert await stored() == expected
    assert max(sizes) < 1700

    sizes.clear()
    await post(store, thread[-1:])
    await read_now(store, worker)
    assert await stored() == expected | {"02500": 1}
    assert sum(sizes) < 500

    await deliver(store, [Deleted(GENERAL, ("01200",))])
    await read_now(store, worker)
    del expected["01200"]
    assert await stored() == expected | {"02500": 1}
    assert not await store.call("EXISTS", key(GENERAL, "unread_parts"))

    opened = await open_item(store, GENERAL, "01805", EPOCH, NEVER)
    assert (opened.listed.id, len(opened.conversation.messages)) == ("01800", 1001)
