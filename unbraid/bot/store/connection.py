"""The connection to one Redis or to a cluster, and its errors in plain words."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from redis.asyncio import RedisCluster
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisClusterException, RedisError, ResponseError

STORE_ERRORS = (RedisError, RedisClusterException)

MAX_CALLS = 32

Argument = str | bytes | int | float


class Store:
    """A Redis client with a bound on calls in flight, and so on connections to each node.

    Attributes:
        erased: Set after an erasure, for whoever rewrites Redis's files.
    """

    def __init__(self, client: Any, max_calls: int = MAX_CALLS) -> None:
        self.client = client
        self.erased = asyncio.Event()
        self._slots = asyncio.Semaphore(max_calls)

    async def call(self, *command: Argument, **options: Any) -> Any:
        """Run one command."""
        task = asyncio.current_task()
        cancellations = task.cancelling() if task else 0
        try:
            async with self._slots:
                return await self._call_primary(*command, **options)
        finally:
            # On Python 3.11 the client's `wait_for` swallows a cancellation that comes just as a
            # write ends or fails.
            if task and task.cancelling() > cancellations:
                raise asyncio.CancelledError

    async def _call_primary(self, *command: Argument, **options: Any) -> Any:
        """After a failover, an address may lead to the new primary, and open connections do not."""
        try:
            return await self.client.execute_command(*command, **options)
        except ResponseError as error:
            if not _is_from_replica(error):
                raise
        await self._drop_connections()
        return await self.client.execute_command(*command, **options)

    async def _drop_connections(self) -> None:
        if isinstance(self.client, RedisCluster):
            return  # Its nodes redirect a command themselves.
        pool = self.client.connection_pool
        await pool.update_active_connections_for_reconnect()
        await pool.disconnect(inuse_connections=False)

    async def scan(self, name: str) -> AsyncIterator[bytes]:
        """A hash's values, a few at a time."""
        async for _, value in self.scan_fields(name):
            yield value

    async def scan_fields(self, name: str) -> AsyncIterator[tuple[bytes, bytes]]:
        """A hash's fields with their values, a few at a time."""
        cursor = None
        while cursor != 0:
            cursor, found = await self.call("HSCAN", name, cursor or 0, "COUNT", 500)
            for pair in found.items():
                yield pair

    def note_erasure(self) -> None:
        """Say that words were erased, which stay in Redis's files until those are rewritten."""
        self.erased.set()

    async def describe_primaries(self) -> list[dict[str, Any]]:
        """The `INFO` of the server, or of each of a cluster's primaries that answers."""
        return await self.ask_primaries("INFO")

    async def ask_primaries(self, *command: Argument) -> list[Any]:
        """The answer of the server, or of each of a cluster's primaries that can be reached."""
        if not isinstance(self.client, RedisCluster):
            return [await self.call(*command)]
        await self.client.initialize()
        calls = [self.call(*command, target_nodes=node) for node in self.client.get_primaries()]
        answers = []
        for answer in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(answer, ResponseError):
                raise answer
            if not isinstance(answer, BaseException):
                answers.append(answer)
        if not answers:
            raise RedisConnectionError("no primary of the cluster answers")
        return answers

    async def run_ids(self) -> set[str]:
        """The primaries' ids, which change with a restart or a failover."""
        nodes = await self.describe_primaries()
        if any(node.get("role") == "slave" for node in nodes):
            await self._drop_connections()  # A process that only reads would never notice.
        return {str(node.get("run_id")) for node in nodes}

    async def aclose(self) -> None:
        await self.client.aclose()


def _is_from_replica(error: BaseException) -> bool:
    """By its words, as Redis 6.2 gives no code to an error inside a script."""
    return "read only replica" in str(error) or "Link with MASTER is down" in str(error)


def explain(error: BaseException) -> str:
    """What is wrong with Redis and what to do, in words that hold nothing of the failed command."""
    text = f"{type(error).__name__} {error}"
    if "OutOfMemory" in text or "maxmemory" in text:
        return "Redis is full: raise its maxmemory or shorten the retention"
    if "MISCONF" in text:
        return "Redis is read-only, as it cannot write its files: make room on its disk"
    if "NOREPLICAS" in text:
        return "Redis is read-only, as it has fewer replicas than its min-replicas-to-write"
    if _is_from_replica(error):
        return "Redis is read-only, as it is a replica: point REDIS_URL at the primary"
    if "BusyLoading" in text:
        return "Redis is still loading its data: wait until it has finished"
    if "max number of clients" in text:
        return "Redis has no connection to spare: raise its maxclients"
    if isinstance(error, ResponseError):
        return f"Redis refused a command ({str(error)[:200]})"
    # A server at its limit seldom gets its reason through before it hangs up.
    if any(words in text for words in ("closed by server", "reset by peer", "Connection lost")):
        return "Redis hung up: it is stopping, or it has no connection to spare (maxclients)"
    return f"Redis does not answer ({type(error).__name__})"
