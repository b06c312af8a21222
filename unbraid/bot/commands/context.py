"""One request, and the parts of the service that its handler may use."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from unbraid.bot.commands.declarations import Catalogue
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import GoneError, Platform, PlatformError, RefusedError, Request
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.view import ChannelName, Inline, Line, line, notice
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.reach import find_reach, followed_among
from unbraid.bot.store import Store, catch_ups, model_queue, queue
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.gaps import Gaps, downtime_of, gap_lines
from unbraid.bot.views.presenter import Presenter

PATIENCE_SECONDS = 120
_QUICK_SECONDS = 2


@dataclass(slots=True)
class RequestContext:
    """What every handler is given.

    Attributes:
        request: Who asks, and where.
        channel: The channel that the request is about, on which the declared access is checked.
            A button may be about another channel than the one in which it is clicked.
        caveats: What the answer must admit.
        is_partial: Whether asking again may give more.
    """

    request: Request
    channel: Channel
    store: Store
    platform: Platform
    presenter: Presenter
    backfill: Backfill
    settings: ServiceSettings
    catalogue: Catalogue
    caveats: list[Line] = field(default_factory=list)
    is_partial: bool = False
    _readable: list[Channel] | None = None
    _showed_progress: bool = False

    @property
    def person(self) -> str:
        """The asker's id."""
        return self.request.user

    @property
    def here(self) -> Channel:
        """Where they ask."""
        return self.request.channel

    def usual_start(self, present: datetime) -> datetime:
        """A week ago, or as far back as history is read and kept if that is less."""
        days = min(7, self.settings.backfill_days, self.settings.retention_days)
        return present - timedelta(days=days)

    def add_caveat(self, *words: Inline | str, passing: bool = True) -> None:
        """Admit a gap, whose cause is `passing` unless someone has to mend it."""
        if line(*words) not in self.caveats:
            self.caveats.append(line(*words))
        self.is_partial |= passing

    async def readable_channels(self) -> list[Channel]:
        """The channels that the bot reads, and that the asker can read at this moment."""
        if self._readable is None:
            reach = await find_reach(self.store, self.platform, self.channel.space, self.person)
            if not reach.is_complete:
                self.add_caveat(
                    "Your access to some channels could not be checked, so they are left out."
                )
            self._readable = reach.channels
        return self._readable

    async def unmuted_channels(self) -> list[Channel]:
        """Those of them that the asker has not muted."""
        choices = await catch_ups.read_state(self.store, self.channel.space, self.person)
        return [each for each in await self.readable_channels() if each.id not in choices.muted]

    async def followed_channels(self) -> list[Channel]:
        """Those of them that the asker follows."""
        readable = await self.readable_channels()
        return await followed_among(self.store, self.platform, readable, self.person)

    async def show_progress(self, text: str) -> None:
        """Say once that work is under way."""
        if not self._showed_progress:
            self._showed_progress = True
            with suppress(PlatformError):
                await self.request.responder.show_progress(notice(text))

    async def bring_up_to_date(
        self, periods: Sequence[tuple[Channel, datetime | None]], patience: float | None = None
    ) -> None:
        """Wait, within reason, until the channels are read from those times on and untangled."""
        for channel, since in periods:
            if await self.backfill.is_needed(channel, since):
                await self.show_progress("Reading the history. The first time can take a minute…")
                break
        alone = len(periods) == 1
        work = asyncio.gather(*(self._read_and_settle(*period, alone=alone) for period in periods))
        try:
            async with asyncio.timeout(patience or PATIENCE_SECONDS):
                done, _ = await asyncio.wait([work], timeout=_QUICK_SECONDS)
                if not done:
                    await self.show_progress("Untangling…")
                await work
        except TimeoutError:
            self.add_caveat(
                "Unbraid is still reading, so this is incomplete. Ask again in a few minutes."
            )
        finally:
            work.cancel()
        await self._admit_downtime([channel for channel, _ in periods])

    async def _admit_downtime(self, channels: Sequence[Channel]) -> None:
        gaps = []
        for channel in channels:
            state = await read_state(self.store, channel)
            gaps.append(Gaps(channel.id, downtime=downtime_of(state)))
        for caveat in gap_lines(gaps):
            self.add_caveat(*caveat)

    async def _read_and_settle(
        self, channel: Channel, since: datetime | None, *, alone: bool
    ) -> None:
        try:
            await self._read_history(channel, since, alone=alone)
            await queue.settle(self.store, channel)
            if self.settings.llm_url:
                await model_queue.note_asked(self.store, channel)
        except STORE_ERRORS as error:
            metrics.report("commands", error, "answers may be out of date")
            self.add_caveat("The latest messages of ", ChannelName(channel.id), " may be missing.")

    async def _read_history(self, channel: Channel, since: datetime | None, *, alone: bool) -> None:
        try:
            await self.backfill.ensure(channel, since)
        except PlatformError as error:
            if alone and isinstance(error, GoneError):
                raise
            passing = not isinstance(error, RefusedError)
            advice = "Ask again in a moment." if passing else str(error)
            gap = ("The history of ", ChannelName(channel.id), f" could not be read. {advice}")
            self.add_caveat(*gap, passing=passing)
