"""The connection to one Redis or to a cluster, the names of keys, and the scripts."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from functools import cache
from importlib.resources import files
from typing import Any

from redis.asyncio import RedisCluster
from redis.exceptions import (
    NoScriptError,
    RedisClusterException,
    RedisError,
    ResponseError,
)

from unbraid.bot.contract.events import Channel, Space

STORE_ERRORS = (RedisError, RedisClusterException)

_MAX_CALLS = 32

Argument = str | bytes | int | float


def key(owner: Channel | Space | str, name: str) -> str:
    """An owner's keys share a hash tag, so that one script can change them all on a cluster."""
    return f"unbraid:{{{owner}}}:{name}"


@cache
def _script(name: str) -> tuple[str, str]:
    folder = files(__package__) / "lua"
    source = (folder / "common.lua").read_text("utf-8") + (folder / f"{name}.lua").read_text(
        "utf-8"
    )
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class Store:
    """A Redis client with a bound on calls in flight."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._slots = asyncio.Semaphore(_MAX_CALLS)

    async def call(self, *command: Argument, **options: Any) -> Any:
        """Run one command."""
        task = asyncio.current_task()
        cancellations = task.cancelling() if task else 0
        try:
            async with self._slots:
                return await self.client.execute_command(*command, **options)
        finally:
            # On Python 3.11 the client's `wait_for` swallows a cancellation that comes just as a write ends or fails.
            if task and task.cancelling() > cancellations:
                raise asyncio.CancelledError

    async def scan(self, name: str) -> AsyncIterator[bytes]:
        """A hash's values, a few at a time."""
        cursor = None
        while cursor != 0:
            cursor, found = await self.call("HSCAN", name, cursor or 0, "COUNT", 500)
            for value in found.values():
                yield value

    async def run(self, script: str, owner: Channel | Space | str, *arguments: Argument) -> Any:
        """Run one of the scripts in `lua/` on an owner's keys."""
        source, digest = _script(script)
        try:
            return await self.call("EVALSHA", digest, 1, key(owner, ""), *arguments)
        except NoScriptError:
            return await self.call("EVAL", source, 1, key(owner, ""), *arguments)

    async def run_ids(self) -> set[str]:
        """The primaries' ids, which change with a restart or a failover."""
        if not isinstance(self.client, RedisCluster):
            return {str((await self.call("INFO", "server")).get("run_id"))}
        answers = [
            await self.call("INFO", "server", target_nodes=node)
            for node in self.client.get_primaries()
        ]
        return {str(answer.get("run_id")) for answer in answers}

    async def aclose(self) -> None:
        await self.client.aclose()


def explain(error: BaseException) -> str:
    """What is wrong with Redis and what to do, in words that hold nothing of the failed command."""
    text = f"{type(error).__name__} {error}"
    if "OutOfMemory" in text or "maxmemory" in text:
        return "Redis is full: raise its maxmemory or shorten the retention"
    if "ReadOnly" in text or "read only" in text or "MISCONF" in text or "NOREPLICAS" in text:
        return "Redis is read-only: point REDIS_URL at the primary, and check its disk"
    if isinstance(error, ResponseError):
        return f"Redis refused a command ({str(error)[:200]})"
    return f"Redis does not answer ({type(error).__name__})"
