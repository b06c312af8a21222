"""The connection to one Redis or to a cluster, the names of keys, and the scripts."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import AuthenticationError, NoScriptError, RedisClusterException, RedisError, ResponseError

from unbraid.bot.events import Channel, Space
from unbraid.core.errors import UnbraidError

FORMAT = 1
STORE_ERRORS = (RedisError, RedisClusterException)

_FORMAT_KEY = "unbraid:format"
_MAX_CALLS = 32
_OLDEST_REDIS = (6, 2)

Argument = str | bytes | int | float


def key(owner: Channel | Space | str, name: str) -> str:
    """An owner's keys share a hash tag, so that one script can change them all on a cluster."""
    return f"unbraid:{{{owner}}}:{name}"


@cache
def _script(name: str) -> tuple[str, str]:
    folder = files(__package__) / "lua"
    source = (folder / "common.lua").read_text("utf-8") + (folder / f"{name}.lua").read_text("utf-8")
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
        answers = [await self.call("INFO", "server", target_nodes=node) for node in self.client.get_primaries()]
        return {str(answer.get("run_id")) for answer in answers}

    async def aclose(self) -> None:
        await self.client.aclose()


async def connect(url: str) -> Store:
    """Connect, finding out whether it is a cluster, and refuse data that this release cannot read."""
    options: dict[str, Any] = {"protocol": 2, "socket_timeout": 10, "retry": Retry(ConstantBackoff(0.05), 2)}
    try:
        address = urlsplit(url).netloc.rpartition("@")[2] or urlsplit(url).path
        store = Store(Redis.from_url(url, **options))
    except (ValueError, TypeError):
        raise UnbraidError("REDIS_URL is not a Redis URL: write redis://[:password@]host:port or rediss://…") from None
    try:
        info = await store.client.info()
        if tuple(int(part) for part in str(info["redis_version"]).split(".")[:2]) < _OLDEST_REDIS:
            raise UnbraidError(f"Redis at {address} is version {info['redis_version']}: Unbraid needs 6.2 or later")
        if info.get("cluster_enabled"):
            await store.aclose()
            store = Store(RedisCluster.from_url(url, require_full_coverage=False, **options))
        await _check_format(store)
    except BaseException as error:
        await store.aclose()
        if isinstance(error, AuthenticationError):
            raise UnbraidError(f"Redis at {address} refused the login: check the password in REDIS_URL") from None
        if isinstance(error, (*STORE_ERRORS, OSError, TypeError)):
            raise UnbraidError(f"cannot reach Redis at {address} ({error}): start it, or correct REDIS_URL") from None
        raise
    return store


async def _check_format(store: Store) -> None:
    found = await store.call("GET", _FORMAT_KEY)
    if found is None:
        with suppress(ResponseError):  # Full or read-only: the service says so, and the next start marks it.
            await store.call("SETNX", _FORMAT_KEY, FORMAT)
    elif not found.isdigit() or int(found) > FORMAT:
        raise UnbraidError(
            f"Redis holds data of format {found.decode(errors='replace')}, and this release reads up to {FORMAT}: "
            "upgrade Unbraid (the data is untouched)"
        )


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
