"""Looking after the private Redis while the service runs.

The server is started again when it ends. Its append-only file, which keeps erased words, is
rewritten at the start, soon after an erasure, every hour, and before a stop.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from pathlib import Path

from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.runtime.redis_server import PrivateRedis
from unbraid.bot.store import Store, connect
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.durability import rewrite_files
from unbraid.bot.telemetry import health, metrics
from unbraid.core.errors import UnbraidError

_SERVER = "private Redis"
_FILE = "private Redis's file"

_WATCH_SECONDS = 0.2
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 8
_STEADY_SECONDS = 60

_REWRITE_SECONDS = 3600
_SHORTEST_REST_SECONDS = 5
_REST_FOR_EACH_SECOND = 20  # However often people delete, rewriting takes a twentieth of the time.
_LAST_REWRITE_SECONDS = 10


@asynccontextmanager
async def private_store(folder: Path) -> AsyncIterator[Store]:
    """A store on a server that runs in `folder` for the length of the block."""
    server = PrivateRedis(folder)
    async with AsyncExitStack() as stack:
        stack.enter_context(server.running())
        store = await stack.enter_async_context(aclosing(await connect_when_ready(server)))
        stack.push_async_callback(_rewrite_before_stop, store)
        tasks = Tasks()
        tasks.start(_keep_running(server, store))
        tasks.start(_keep_rewriting(store))
        stack.push_async_callback(tasks.drain, 0)
        yield store


async def connect_when_ready(server: PrivateRedis, *, migrate: bool = True) -> Store:
    """If the server ends meanwhile, as at the first write to a full disk, the error says why."""
    await _until_ready(server)
    try:
        return await connect(server.url, migrate=migrate)
    except UnbraidError:
        server.is_ready()
        raise


async def _until_ready(server: PrivateRedis) -> None:
    while not server.is_ready():  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def _keep_running(server: PrivateRedis, store: Store) -> None:
    pause = _FIRST_PAUSE_SECONDS
    must_start = False
    while True:
        started = time.monotonic()
        try:
            if must_start:
                server.start()
                await _until_ready(server)
                store.note_erasure()  # Its end may have cut a rewrite short.
            health.report_well(_SERVER)
            while server.is_ready():  # noqa: ASYNC110
                await asyncio.sleep(_WATCH_SECONDS)
        except (UnbraidError, OSError) as error:
            metrics.ERRORS.labels("redis").inc()
            metrics.log.error("%s; starting it again", error)
            health.report_unwell(_SERVER, str(error))
        if time.monotonic() - started > _STEADY_SECONDS:
            pause = _FIRST_PAUSE_SECONDS
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        must_start = True


async def _keep_rewriting(store: Store) -> None:
    while True:
        store.erased.clear()
        started = time.monotonic()
        if await _rewrite(store):
            health.report_well(_FILE)
        else:
            problem = "it could not be rewritten, so erased words stay in it: check its disk"
            metrics.log.warning("%s: %s", _FILE, problem)
            health.report_unwell(_FILE, problem)
            store.note_erasure()
        seconds = time.monotonic() - started
        await asyncio.sleep(max(_SHORTEST_REST_SECONDS, _REST_FOR_EACH_SECOND * seconds))
        with suppress(TimeoutError):
            async with asyncio.timeout(_REWRITE_SECONDS):
                await store.erased.wait()


async def _rewrite_before_stop(store: Store) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LAST_REWRITE_SECONDS):
            if await _rewrite(store):
                return
    metrics.log.warning("%s was not rewritten: erased words stay in it until a start", _FILE)


async def _rewrite(store: Store) -> bool:
    try:
        return await rewrite_files(store)
    except STORE_ERRORS:
        return False
