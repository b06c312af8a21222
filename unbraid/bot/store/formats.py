"""The version of what Redis holds, and the way from an older version to this one.

`unbraid:format` holds the format's number. During a migration it holds "1+2" instead, for format 1
with two steps done. Older releases refuse that, and this one goes on from the third step.
"""

import asyncio
import logging
import re
from contextlib import suppress

from redis.asyncio.lock import Lock
from redis.exceptions import LockError, ResponseError

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import NEVER
from unbraid.bot.store.connection import Store, explain
from unbraid.bot.store.ingest import channels_of
from unbraid.bot.store.keys import FORMAT_KEY, key
from unbraid.bot.store.migrations import STEPS
from unbraid.bot.store.timetables import UPKEEP
from unbraid.core.errors import UnbraidError

FORMAT = max(STEPS) + 1

_LOCK_SECONDS = 10.0

log = logging.getLogger("unbraid")


async def read_format(store: Store) -> tuple[int, int]:
    """The data's format, and how many steps from it are done. Refuses a newer format."""
    found = await store.call("GET", FORMAT_KEY)
    if found is None:
        return (1 if await all_channels(store) else FORMAT), 0
    text = found.decode(errors="replace")
    parts = re.fullmatch(r"([1-9]\d*)(?:\+(\d+))?", text)
    if parts is None or (int(parts[1]) >= FORMAT and text != str(FORMAT)):
        raise UnbraidError(
            f"Redis holds data of format {text}, and this release reads up to {FORMAT}: "
            "upgrade Unbraid (the data is untouched)"
        )
    return int(parts[1]), int(parts[2] or 0)


async def prepare_format(store: Store) -> None:
    """Bring the data to this release's format, or wait while another process does."""
    version, _ = await read_format(store)
    if version == FORMAT:
        # If Redis is full or read-only, the service says so, and the next start leaves the mark.
        with suppress(ResponseError):
            await store.call("SETNX", FORMAT_KEY, FORMAT)
        return

    log.info("migrating the data in Redis from format %d to %d", version, FORMAT)
    lock = store.client.lock(key("migration", "lock"), timeout=_LOCK_SECONDS, thread_local=False)
    try:
        await lock.acquire()
        try:
            await run_until_first_ends(_migrate(store, lock), _keep(lock))
        finally:
            with suppress(LockError):
                await lock.release()
    except (ResponseError, LockError) as error:
        cause = "Its lock lapsed" if isinstance(error, LockError) else explain(error)
        raise UnbraidError(
            f"the migration of Redis to format {FORMAT} stopped. {cause}. "
            "Nothing is lost, and the next start goes on with it"
        ) from None


async def _keep(lock: Lock) -> None:
    while True:
        await asyncio.sleep(_LOCK_SECONDS / 4)
        await lock.reacquire()


async def _migrate(store: Store, lock: Lock) -> None:
    version, done = await read_format(store)  # Another process may have gone ahead meanwhile.
    while version < FORMAT:
        for number, step in enumerate(STEPS[version][done:], done):
            await lock.reacquire()
            await store.call("SET", FORMAT_KEY, f"{version}+{number}")
            for channel in await all_channels(store):
                await step(store, channel)
        version, done = version + 1, 0
        await lock.reacquire()
        await store.call("SET", FORMAT_KEY, version)


async def all_channels(store: Store) -> list[Channel]:
    """From the store's own lists, as `SCAN` can miss keys while a cluster reshards."""
    channels = {channel for channel, _ in await UPKEEP.due(store, NEVER)}
    for space in {channel.space for channel in channels}:
        channels.update(await channels_of(store, space))
    return sorted(channels, key=str)
