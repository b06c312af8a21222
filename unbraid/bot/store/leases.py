"""Leases, which let one process at a time do one kind of work on a channel."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store


@dataclass(frozen=True, slots=True)
class Lease:
    """The sole right to do one kind of work on a channel, for as long as it is renewed."""

    name: str
    channel: Channel
    token: str
    milliseconds: int

    async def acquire(self, store: Store) -> bool:
        return await self._run(store, "acquire", self.milliseconds)

    async def renew(self, store: Store) -> bool:
        return await self._run(store, "renew", self.milliseconds)

    async def release(self, store: Store) -> None:
        await self._run(store, "renew", 0)

    async def _run(self, store: Store, script: str, milliseconds: int) -> bool:
        done = await scripts.run(store, script, self.channel, self.name, self.token, milliseconds)
        return bool(done)


@asynccontextmanager
async def renewing(store: Store, leases: list[Lease]) -> AsyncIterator[None]:
    """Keep leases alive for as long as this process is."""

    async def renew() -> None:
        while leases:
            await asyncio.sleep(leases[0].milliseconds / 3000)
            await asyncio.gather(*(lease.renew(store) for lease in leases), return_exceptions=True)

    tasks = Tasks()
    tasks.start(renew())
    try:
        yield
    finally:
        await tasks.drain(0)
