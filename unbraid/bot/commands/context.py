"""One request, from the check of who asks to the answer."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from unbraid.bot.commands.grammar import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import GoneError, Platform, PlatformError, RefusedError, Request
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.view import ChannelName, Code, Inline, Line, line, notice
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store, ingest, queue
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.presenter import Presenter

PATIENCE_SECONDS = 120
_QUICK_SECONDS = 2


@dataclass(slots=True)
class RequestContext:
    """A request and the parts that answer it.

    `caveats` gathers what the answer must admit; `is_partial` says that asking again may give more.
    """

    request: Request
    store: Store
    platform: Platform
    presenter: Presenter
    backfill: Backfill
    settings: ServiceSettings
    caveats: list[Line] = field(default_factory=list)
    is_partial: bool = False
    _showed_progress: bool = False

    def add_caveat(self, *spans: Inline | str, passing: bool = True) -> None:
        """Add a caveat, whose cause is `passing` unless someone has to mend it."""
        self.caveats.append(line(*spans))
        self.is_partial |= passing

    async def require_reader(self, channel: Channel) -> None:
        """Nothing of a channel is shown without this check, however old the button."""
        if not await self.platform.can_read(channel, self.request.user):
            raise DeclinedError(
                "Unbraid cannot confirm that you can read that channel. If you can, add the bot to it "
                "(on Slack: /invite @Unbraid). It does not work in direct messages."
            )

    async def require_writer(self, channel: Channel) -> None:
        """Those who may not post in a channel may not make the bot post there, or change what it shows."""
        if not await self.platform.can_post(channel, self.request.user):
            raise DeclinedError(
                "That is only for people who can post in ", ChannelName(channel.id), "."
            )

    async def require_manager(self) -> None:
        """Check that the asker may change the channel's settings, and make the channel known."""
        channel = self.request.channel
        await self.require_reader(channel)
        if not await self.platform.can_manage(channel, self.request.user):
            raise DeclinedError(
                "Only those who manage this channel can change that: on Slack an admin or its creator, "
                "on Discord anyone with Manage Channels."
            )
        await ingest.register(self.store, channel)

    async def require_on(self, channel: Channel) -> None:
        """A channel that is off has nothing to show."""
        if (await read_state(self.store, channel)).off:
            raise DeclinedError(
                "Unbraid is off in that channel. A manager can turn it on with ",
                Code("/untangle on"),
                ".",
            )

    async def show_progress(self, text: str) -> None:
        """Say once that work is under way."""
        if not self._showed_progress:
            self._showed_progress = True
            with suppress(PlatformError):
                await self.request.responder.show(notice(text))

    async def bring_up_to_date(self, periods: Sequence[tuple[Channel, datetime | None]]) -> None:
        """Wait, within reason, until the channels are read from those times on and untangled."""
        if any([await self.backfill.is_needed(channel, since) for channel, since in periods]):
            await self.show_progress("Reading the history. The first time can take a minute…")
        work = asyncio.gather(
            *(self._read_and_settle(*pair, alone=len(periods) == 1) for pair in periods)
        )
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                if not (await asyncio.wait([work], timeout=_QUICK_SECONDS))[0]:
                    await self.show_progress("Untangling…")
                await work
        except TimeoutError:
            self.add_caveat(
                "Unbraid is still reading, so this is incomplete. Ask again in a few minutes."
            )
        finally:
            work.cancel()

    async def _read_and_settle(
        self, channel: Channel, since: datetime | None, *, alone: bool
    ) -> None:
        try:
            try:
                await self.backfill.ensure(channel, since)
            except PlatformError as error:
                if alone and isinstance(error, GoneError):
                    raise
                passing = not isinstance(error, RefusedError)
                cause = "Ask again in a moment." if passing else str(error)
                self.add_caveat(
                    "The history of ",
                    ChannelName(channel.id),
                    f" could not be read. {cause}",
                    passing=passing,
                )
            await queue.settle(self.store, channel)
        except STORE_ERRORS as error:
            metrics.report("commands", error, "answers may be out of date")
            self.add_caveat("The latest messages of ", ChannelName(channel.id), " may be missing.")
