"""The gateway: one platform's events into Redis, and its answers and posts out."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from unbraid.bot.commands.homes import Homes
from unbraid.bot.commands.router import CommandRouter
from unbraid.bot.contract.events import (
    Channel,
    ChannelJoined,
    ChannelMoved,
    ChannelRemoved,
    Event,
    Posted,
    Reacted,
    Revision,
    Space,
    SpaceConnected,
    SpaceRemoved,
)
from unbraid.bot.contract.pace import Chore, in_background
from unbraid.bot.contract.platform import Platform, Request, StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks, run_until_first_ends
from unbraid.bot.contract.times import now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.ingest.intake import Intake
from unbraid.bot.ingest.ticks import LiveTicks
from unbraid.bot.publishing.outbox import Outbox
from unbraid.bot.runtime.kept_chores import KeptChores
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, ingest, removal
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry.metrics import log, report
from unbraid.bot.views.witness import WitnessedPresenter

_WATCH_SECONDS = 1.0


class Gateway(CommandRouter):
    """The `Service` that an adapter calls: a router of requests that also takes events."""

    def __init__(self, store: Store, platform: Platform, settings: Settings) -> None:
        self._store, self._platform = store, platform
        self._backfill = Backfill(store, platform, settings)
        presenter = WitnessedPresenter(store, platform, self._backfill, settings)
        self._intake = Intake(store, settings.retention_days, self._backfill.missed)
        self._ticks = LiveTicks(store, platform, self._intake.write)
        self._outbox = Outbox(store, platform, presenter, self._backfill, settings)
        self._kept_chores = KeptChores(presenter, self._backfill)
        self._homes = Homes(store, platform, self.act)
        self._credentials: dict[Space, str] = {}
        super().__init__(store, platform, presenter, self._backfill, settings)

    async def receive(self, event: Event) -> None:
        match event:
            case SpaceConnected():
                log.info("connected to %s", event.space)
                self._backfill.missed(event.space)
                if event.credential:
                    self._credentials[event.space] = event.credential
                    await self._record_credentials()
            case ChannelJoined():
                self._backfill.missed(event.channel)
                with suppress(*STORE_ERRORS):  # The reading of its history does this too.
                    await ingest.register(self._store, event.channel)
            case ChannelMoved():
                self._backfill.forget(event.old)
                await self._intake.write(event)
                self._backfill.missed(event.new)
            case ChannelRemoved(place) | SpaceRemoved(place):
                self._backfill.forget(place)
                await self._intake.write(event)
            case Posted():
                await self._intake.write(event)
                self._backfill.note_message(event.channel, event.revision.message)
            case Reacted():
                await self._ticks.take(event)
            case _:
                await self._intake.write(event)

    async def command(self, request: Request, text: str) -> None:
        with self._homes.watching(request) as watched:
            await super().command(watched, text)

    async def act(self, request: Request, action: str, text: str = "") -> None:
        with self._homes.watching(request) as watched:
            await super().act(watched, action, text)

    async def catch_up(self, channel: Channel, revisions: Sequence[Revision]) -> int:
        try:
            return await self._backfill.take_found(channel, revisions)
        except STORE_ERRORS as error:
            report("intake", error, "messages that were found in history are not stored")
            raise StoreUnavailableError("Redis did not take the messages") from None

    async def run(self) -> None:
        """Serve until cancelled. The connection closes last, as answers and posts need it."""
        tasks = Tasks()
        connection = tasks.start(self._platform.run(self))
        chores = tasks.start(
            run_until_first_ends(
                self._send_posts(),
                self._backfill.run(),
                self._kept_chores.run(),
                self._homes.run(),
                self._intake.retry_removals(),
                self._watch_redis(),
                self._watch_clock(),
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
            await self._ticks.drain()
            await self._intake.drain()

    async def _send_posts(self) -> None:
        with in_background(Chore(waiters=1)):
            await self._outbox.run()

    async def _record_credentials(self) -> None:
        """Those that Redis does not take wait for the next look at it."""
        with suppress(*STORE_ERRORS):
            for space, credential in list(self._credentials.items()):
                await removal.record_credential(self._store, space, credential)
                self._credentials.pop(space, None)

    async def _watch_redis(self) -> None:
        """After a restart or a failover, Redis may lack writes whose events were acknowledged."""
        known: set[str] = set()
        while True:
            with suppress(*STORE_ERRORS):
                current = await self._store.run_ids()
                if known and current - known:
                    log.warning("Redis restarted or failed over; history is read again")
                    self._intake.repeat_deletions()
                    self._backfill.missed_everywhere()
                known = current or known
            await self._record_credentials()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _watch_clock(self) -> None:
        """While the clock was ahead, messages may have been refused or expired as too old."""
        while True:
            before = now()
            await asyncio.sleep(_WATCH_SECONDS)
            if now() < before:
                log.warning("the clock was set back; history is read again")
                self._backfill.missed_everywhere()
