"""Reading a search index, which `lua/prelude/search_index.lua` keeps in step with its messages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

import numpy as np

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.index_terms import TERM_BYTES, hash_term, pack_terms
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key, prefix
from unbraid.bot.store.records import unpack_message
from unbraid.core.message import Message
from unbraid.core.search import Lookup, SearchQuery
from unbraid.core.search.meaning import SKETCH_BYTES, Vector, sketch_nearness
from unbraid.core.search.retrieval import LOOKED_THROUGH, POSTING, numbers_in

# The start of the names of an index's keys.
Shelf = Literal["", "kept_"]

# A search reads the newest so many postings of one term, postings in all, and sketches of an index.
_MOST_OF_A_TERM, _MOST_POSTINGS, _MOST_SKETCHES = 20_000, 100_000, 60_000
_ENTRY = np.dtype([("term", f"V{TERM_BYTES}"), ("posting", POSTING)])
_SKETCH = np.dtype([*_ENTRY.descr, ("signs", "u1", SKETCH_BYTES)])
_INDEXED_AT_ONCE = 50


@dataclass(frozen=True, slots=True)
class Index:
    """That of a channel's messages, or of its kept answers."""

    channel: Channel
    shelf: Shelf = ""


@dataclass(frozen=True, slots=True)
class Found:
    """Some messages, and the items of their conversations."""

    messages: list[Message]
    items: list[StoredItem]


async def look_up(
    store: Store,
    index: Index,
    query: SearchQuery,
    period: tuple[datetime, datetime],
    near: Vector | None = None,
) -> Lookup:
    """What an index holds after one time and up to another. A message's number is its stamp."""
    since, until = (max(0, stamp(time)) for time in period)
    order = key(index.channel, f"{index.shelf}order")
    size = await store.call("ZCOUNT", order, f"({since}", until)
    if not size:
        return Lookup(0, {})
    if not query.terms:
        newest = (until, f"({since}", "WITHSCORES", "LIMIT", 0, LOOKED_THROUGH)
        found = await store.call("ZREVRANGEBYSCORE", order, *newest)
        return Lookup(size, {}, latest=[int(float(score)) for score in found[1::2]])

    term_of: dict[bytes, str] = {}
    for term in query.terms:
        term_of |= {hash_term(term, by_bot=False): term, hash_term(term, by_bot=True): term}
    bounds = (_least_posting(since + 1), _least_posting(until + 1))
    most_of_a_term = min(_MOST_OF_A_TERM, _MOST_POSTINGS // max(1, len(query.words)))
    limits = (most_of_a_term, 0 if near is None else _MOST_SKETCHES)
    arguments = (index.shelf, *bounds, b"".join(term_of), *limits)
    entries, packed_sketches = await scripts.run(store, "look_up", index.channel, *arguments)

    postings: dict[str, bytes] = {}
    for hashed, run in _runs(entries):
        postings[term_of[hashed]] = postings.get(term_of[hashed], b"") + run
    if near is None:
        return Lookup(size, postings)
    sketches = np.frombuffer(packed_sketches, _SKETCH)
    nearness = sketch_nearness(sketches["signs"], near)
    return Lookup(size, postings, described=numbers_in(sketches["posting"]), nearness=nearness)


def _least_posting(number: int) -> bytes:
    return number.to_bytes(8).ljust(POSTING.itemsize, b"\0")


def _runs(joined: bytes) -> list[tuple[bytes, bytes]]:
    """Each term's hash, with its postings."""
    entries = np.frombuffer(joined, _ENTRY)
    terms = entries["term"].view(">u4")
    starts = np.flatnonzero(terms[1:] != terms[:-1]) + 1
    runs = []
    for start, stop in pairwise([0, *starts, len(entries)] if joined else []):
        runs.append((entries["term"][start].tobytes(), entries["posting"][start:stop].tobytes()))
    return runs


async def read_found(store: Store, channel: Channel, numbers: Sequence[int]) -> Found:
    """The messages that postings stand for."""
    records, items = await scripts.run(store, "matches", channel, *numbers)
    messages = [unpack_message(record) for record in json.loads(records)]
    return Found(messages, [StoredItem.from_json(json.loads(item)) for item in items if item])


async def index_again(store: Store, channel: Channel) -> None:
    """Format 2 had other terms, and each one's postings in one string. Format 1 had no index."""
    await store.call("UNLINK", prefix(channel) + "postings")
    for name in ("terms", "index", "sketches"):
        await store.call("UNLINK", key(channel, name))
    arguments: list[str | bytes] = []
    async for record in store.scan(key(channel, "messages")):
        message = unpack_message(json.loads(record))
        arguments += [message.id, pack_terms(message)]
        if len(arguments) == 2 * _INDEXED_AT_ONCE:
            await scripts.run(store, "index", channel, *arguments)
            arguments = []
    await scripts.run(store, "index", channel, *arguments)
    items = [item async for item, _ in store.scan_fields(key(channel, "items"))]
    for chunk in chunks(items, _INDEXED_AT_ONCE):
        await scripts.run(store, "index_items", channel, *chunk)
