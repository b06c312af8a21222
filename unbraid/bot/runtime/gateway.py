"""The gateway: one platform's events into Redis, and its answers and posts out."""

import asyncio
from contextlib import suppress

from unbraid.bot.commands.router import CommandRouter
from unbraid.bot.contract.events import (
    ChannelJoined,
    ChannelRemoved,
    Event,
    SpaceConnected,
    SpaceRemoved,
)
from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.tasks import Tasks, run_until_first_ends
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.ingest.intake import Intake
from unbraid.bot.publishing.outbox import Outbox
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry.metrics import log
from unbraid.bot.views.presenter import Presenter

_WATCH_SECONDS = 1.0


class Gateway(CommandRouter):
    """The `Service` that an adapter calls: a desk for requests that also takes events."""

    def __init__(self, store: Store, platform: Platform, settings: Settings) -> None:
        presenter = Presenter(store, platform, settings)
        self._store, self._platform = store, platform
        self._backfill = Backfill(store, platform, settings)
        self._intake = Intake(store, settings.retention_days, self._backfill.missed)
        self._outbox = Outbox(store, platform, presenter, self._backfill, settings)
        super().__init__(store, platform, presenter, self._backfill, settings)

    async def receive(self, event: Event) -> None:
        if isinstance(event, SpaceConnected):
            log.info("connected to %s", event.space)
            self._backfill.missed(event.space)
        elif isinstance(event, ChannelJoined):
            self._backfill.missed(event.channel)
        else:
            if isinstance(event, ChannelRemoved | SpaceRemoved):
                self._backfill.forget(
                    event.channel if isinstance(event, ChannelRemoved) else event.space
                )
            await self._intake.write(event)

    async def run(self) -> None:
        """Serve until cancelled. The connection closes last, since answers and posts in hand still need it."""
        tasks = Tasks()
        connection = tasks.start(self._platform.run(self))
        chores = tasks.start(
            run_until_first_ends(
                self._outbox.run(),
                self._backfill.run(),
                self._intake.retry_removals(),
                self._watch_redis(),
            )
        )
        try:
            done, _ = await asyncio.wait([connection, chores], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            await self.drain()
            chores.cancel()
            await asyncio.wait([chores])
            await tasks.drain(0)
            await self._intake.drain()

    async def _watch_redis(self) -> None:
        """After a restart or a failover, Redis may lack its last writes, whose events were acknowledged."""
        known: set[str] = set()
        while True:
            with suppress(*STORE_ERRORS):
                current = await self._store.run_ids()
                if known and current - known:
                    log.warning(
                        "Redis restarted or failed over; history is read again for what it may lack"
                    )
                    self._intake.repeat_deletions()
                    self._backfill.missed_everywhere()
                known = current or known
            await asyncio.sleep(_WATCH_SECONDS)
