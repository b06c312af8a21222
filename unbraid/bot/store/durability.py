"""Knowing that Redis has a choice on its disk, and that it has no erased words there."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import ResponseError

from unbraid.bot.store.connection import Store

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05
# With `appendfsync everysec`, a flush begins this long after the last one at the latest.
_FLUSH_SECONDS = 1.1

_Status = dict[str, Any]


@asynccontextmanager
async def on_disk(store: Store) -> AsyncIterator[None]:
    """End only when a power cut could not undo the block's writes, or raise one of Redis's errors.

    `WAITAOF` would say so, but it came only with Redis 7.2.
    """
    servers = await store.run_ids()
    yield
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            is_written = await _flush(store)
    except TimeoutError:
        is_written = False
    if not is_written or servers - await store.run_ids():
        raise RedisConnectionError("Redis did not put a write on its disk")


async def _flush(store: Store) -> bool:
    settings: list[_Status] = [{}]
    with suppress(ResponseError):  # A managed server has no CONFIG, and flushes every second.
        settings = await store.ask_primaries("CONFIG GET", "*appendfsync*")
    if not any(node.get("aof_enabled") for node in await store.describe_primaries()):
        return True  # The operator gave their word for the provider.
    if any(map(_may_not_flush, settings)):
        return await rewrite_files(store)
    if all(node.get("appendfsync") == "always" for node in settings):
        return True

    await _until(store, _is_flushed)
    await asyncio.sleep(_FLUSH_SECONDS)
    await (
        store.describe_primaries()
    )  # After any command, an idle server begins a flush that is due.
    nodes = await _until(store, _is_flushed)
    return all(node["aof_last_write_status"] == "ok" for node in nodes)


def _may_not_flush(settings: _Status) -> bool:
    return settings.get("appendfsync") == "no" or settings.get("no-appendfsync-on-rewrite") == "yes"


def _is_flushed(node: _Status) -> bool:
    return not node.get("aof_buffer_length") and not node.get("aof_pending_bio_fsync")


async def rewrite_files(store: Store) -> bool:
    """Whether the append-only files now hold just what Redis held during this call."""
    await _until(store, _is_not_rewriting)  # One in hand may have begun too early.
    try:
        await store.ask_primaries("BGREWRITEAOF")
    except ResponseError as error:
        if "already in progress" not in str(error):
            raise
    nodes = await _until(store, _is_not_rewriting)
    return all(node["aof_last_bgrewrite_status"] == "ok" for node in nodes)


def _is_not_rewriting(node: _Status) -> bool:
    return not node["aof_rewrite_in_progress"] and not node["aof_rewrite_scheduled"]


async def _until(store: Store, holds: Callable[[_Status], bool]) -> list[_Status]:
    """The primaries' descriptions, once a condition holds of them all."""
    while not all(map(holds, nodes := await store.describe_primaries())):  # noqa: ASYNC110
        await asyncio.sleep(_POLL_SECONDS)
    return nodes
