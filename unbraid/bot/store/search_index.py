"""Reading the search index, which `lua/prelude/search_index.lua` keeps in step with the messages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import hash_term, pack_terms, unpack_message
from unbraid.core.message import Message


@dataclass(frozen=True, slots=True)
class Found:
    """Some messages, and the items of their conversations."""

    messages: list[Message]
    items: list[StoredItem]


async def read_postings(store: Store, channel: Channel, terms: Sequence[str]) -> list[bytes]:
    """Each term's. A message's number in them is its time, as a stamp."""
    runs = await store.call("HMGET", key(channel, "postings"), *map(hash_term, terms))
    return [run or b"" for run in runs]


async def latest_numbers(
    store: Store, channel: Channel, since: datetime, until: datetime, limit: int
) -> list[int]:
    """The numbers of a period's newest messages."""
    period = (stamp(until), f"({stamp(since)}", "WITHSCORES", "LIMIT", 0, limit)
    found = await store.call("ZREVRANGEBYSCORE", key(channel, "order"), *period)
    return [int(float(score)) for score in found[1::2]]


async def read_found(store: Store, channel: Channel, numbers: Sequence[int]) -> Found:
    """The messages that postings stand for."""
    records, items = await scripts.run(store, "matches", channel, *numbers)
    messages = [unpack_message(record) for record in json.loads(records)]
    return Found(messages, [StoredItem.from_json(json.loads(item)) for item in items if item])


async def index_all(store: Store, channel: Channel) -> None:
    """Index the messages that were stored before there was an index."""
    records = [record async for record in store.scan(key(channel, "messages"))]
    for chunk in chunks(records, 200):
        arguments: list[str | bytes] = []
        for message in map(unpack_message, map(json.loads, chunk)):
            arguments += [message.id, pack_terms(message)]
        await scripts.run(store, "index", channel, *arguments)
