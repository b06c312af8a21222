"""A gateway asks a worker how near some messages are to a query in meaning.

Nobody waits long for that, and a request that is lost costs only the order of one answer. So these
are short-lived keys beside the workers' queue, and a search does not wait behind a backfill.
"""

import asyncio
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from redis.exceptions import ResponseError

from unbraid.bot.contract.events import Channel
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack_fields, unpack_fields

PATIENCE_SECONDS = 4
_OWNER = "searches"
_KEPT_SECONDS = 10
_POLL_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class MeaningRequest:
    """A query's words, and for each hit its channel and the ids of its messages."""

    id: str
    text: str
    groups: Sequence[tuple[str, Sequence[str]]]


async def ask(
    store: Store, text: str, groups: Sequence[tuple[Channel, Sequence[str]]]
) -> list[float] | None:
    """Each group's cosine with the text, or None if no worker answers in time."""
    if not await store.call("EXISTS", key(_OWNER, "served")):
        return None
    named = [(str(channel), ids) for channel, ids in groups]
    request = MeaningRequest(secrets.token_hex(8), text, named)
    asked, answered = key(_OWNER, "asked", request.id), key(_OWNER, "answered", request.id)
    with suppress(TimeoutError, ResponseError):  # A full or read-only Redis can still answer.
        await store.call("SET", asked, pack_fields(request), "EX", _KEPT_SECONDS)
        await store.call("RPUSH", key(_OWNER, "waiting"), request.id)
        await store.call("EXPIRE", key(_OWNER, "waiting"), _KEPT_SECONDS)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (answer := await store.call("GETDEL", answered)):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        cosines: list[float] = json.loads(answer)
        return cosines
    return None


async def offer(store: Store, seconds: int) -> None:
    """Say that a worker will take requests for so long."""
    await store.call("SET", key(_OWNER, "served"), 1, "EX", seconds)


async def take(store: Store) -> MeaningRequest | None:
    """The oldest request that anybody still waits for."""
    while request_id := await store.call("LPOP", key(_OWNER, "waiting")):
        if record := await store.call("GETDEL", key(_OWNER, "asked", request_id.decode())):
            return unpack_fields(MeaningRequest, record)
    return None


async def read_encodings(
    store: Store, request: MeaningRequest, fingerprint: str
) -> list[list[bytes]]:
    """Each group's encodings, less those that are missing or that another engine made."""
    ids: dict[str, list[str]] = {}
    for name, own in request.groups:
        ids.setdefault(name, []).extend(own)
    found = {}
    for name, wanted in ids.items():
        channel = Channel.parse(name)
        if await store.call("HGET", key(channel, "state"), "engine") == fingerprint.encode():
            encodings = await store.call("HMGET", key(channel, "encodings"), *wanted)
            found[name] = dict(zip(wanted, encodings, strict=True))
    return [list(filter(None, map(found.get(name, {}).get, own))) for name, own in request.groups]


async def answer(store: Store, request: MeaningRequest, cosines: Sequence[float]) -> None:
    """Give each group's cosine."""
    name = key(_OWNER, "answered", request.id)
    await store.call("SET", name, json.dumps(cosines), "EX", _KEPT_SECONDS)
