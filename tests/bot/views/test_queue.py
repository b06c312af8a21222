from datetime import timedelta

from tests.bot.memory import GENERAL, MemoryPlatform
from tests.core.items.test_deciding import as_read
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.times import now, stamp
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack
from unbraid.bot.views.presenter import Presenter
from unbraid.bot.views.queue import load_queue
from unbraid.core.message import Message


async def add_questions(store, numbers):
    """As the worker files them, each with a note."""
    records, waits, notes = [], [], []
    for number in numbers:
        asked = Message(f"{number:05}", now() - timedelta(seconds=number), "ann", "Why?")
        item = StoredItem.of(as_read([asked], "unanswered"), {asked.id: asked})
        records += [asked.id, pack(item.to_json())]
        waits += [stamp(asked.time), asked.id]
        notes += [asked.id, pack({"dropped": True})]
    await store.call("HSET", key(GENERAL, "items"), *records)
    await store.call("ZADD", key(GENERAL, "waiting_on_first_reply"), *waits)
    await store.call("HSET", key(GENERAL, "notes"), *notes)


async def bytes_sent(store):
    return (await store.client.info("stats"))["total_net_output_bytes"]


async def test_a_page_costs_the_same_with_ten_times_the_questions_and_notes(store, settings):
    presenter, costs = Presenter(store, MemoryPlatform(), None, settings), []
    for numbers in (range(200), range(200, 2000)):
        await add_questions(store, numbers)
        before = await bytes_sent(store)
        queue = await load_queue(presenter, [GENERAL], Query("queue"), None)
        await presenter.listing(GENERAL, Query("list", now() - timedelta(seconds=5)))
        costs.append(await bytes_sent(store) - before)
        assert (queue.sizes.total(), queue.items[0].id) == (numbers.stop, f"{numbers[-1]:05}")
    assert costs[1] < 1.1 * costs[0]
