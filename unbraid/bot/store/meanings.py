"""A gateway asks a worker what a query means, and compares that with the stored encodings.

Nobody waits long for it, and with a request that is lost the words alone answer. So these are
short-lived keys beside the workers' queue, and a search does not wait behind a backfill.
"""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

import numpy as np
from redis.exceptions import ResponseError

from unbraid.bot.contract.events import Channel
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack_fields, unpack_fields
from unbraid.bot.store.search_index import Index, Shelf
from unbraid.core.search.meaning import Vector

PATIENCE_SECONDS = 4
_OWNER = "searches"
_KEPT_SECONDS = 10
_POLL_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Request:
    """Typed words, or else a stored question. No erasure would reach a copy of that one's text."""

    text: str = ""
    channel: str = ""
    question: str = ""


@dataclass(frozen=True, slots=True)
class Meaning:
    """A query's vector.

    Attributes:
        encoder: The name of the encoder that made it.
        fingerprint: Its engine's. Only encodings that the same one made compare with it.
        start: Where in such an encoding a message's vector starts, at a signed byte a value.
    """

    values: tuple[float, ...]
    encoder: str
    fingerprint: str
    start: int

    @property
    def vector(self) -> Vector:
        return np.array(self.values, np.float32)


async def ask(store: Store, request: Request) -> Meaning | None:
    """None if no worker answers in time."""
    if not await store.call("EXISTS", key(_OWNER, "served")):
        return None
    ticket = secrets.token_hex(8)
    asked, answered = key(_OWNER, "asked", ticket), key(_OWNER, "answered", ticket)
    with suppress(TimeoutError, ResponseError):  # A full or read-only Redis can still answer.
        await store.call("SET", asked, pack_fields(request), "EX", _KEPT_SECONDS)
        await store.call("RPUSH", key(_OWNER, "waiting"), ticket)
        await store.call("EXPIRE", key(_OWNER, "waiting"), _KEPT_SECONDS)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (record := await store.call("GETDEL", answered)):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        return unpack_fields(Meaning, record)
    return None


async def offer(store: Store, seconds: int) -> None:
    """Say that a worker will take requests for so long."""
    await store.call("SET", key(_OWNER, "served"), 1, "EX", seconds)


async def take(store: Store) -> tuple[str, Request] | None:
    """The oldest request that anybody still waits for, after its ticket."""
    while ticket := await store.call("LPOP", key(_OWNER, "waiting")):
        if record := await store.call("GETDEL", key(_OWNER, "asked", ticket.decode())):
            return ticket.decode(), unpack_fields(Request, record)
    return None


async def answer(store: Store, ticket: str, meaning: Meaning) -> None:
    """Give a request its answer."""
    name = key(_OWNER, "answered", ticket)
    await store.call("SET", name, pack_fields(meaning), "EX", _KEPT_SECONDS)


async def comparable(store: Store, channel: Channel, meaning: Meaning) -> list[Index]:
    """Those of a channel's indexes whose encodings come from the engine that made the meaning."""
    shelves = get_args(Shelf)
    makers = await store.call(
        "HMGET", key(channel, "state"), *(f"{each}engine" for each in shelves)
    )
    pairs = zip(shelves, makers, strict=True)
    return [
        Index(channel, shelf) for shelf, maker in pairs if maker == meaning.fingerprint.encode()
    ]


async def read_vectors(
    store: Store, index: Index, ids: Sequence[str], meaning: Meaning
) -> dict[str, Vector]:
    """Those of the messages' vectors that are stored."""
    encodings = await store.call("HMGET", key(index.channel, f"{index.shelf}encodings"), *ids)
    stop = meaning.start + len(meaning.values)
    vectors = {}
    for message_id, encoding in zip(ids, encodings, strict=True):
        if encoding and len(encoding) >= stop:
            values = np.frombuffer(encoding[meaning.start : stop], np.int8)
            vectors[message_id] = values.astype(np.float32)
    return vectors
