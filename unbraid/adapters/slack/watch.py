"""Noticing that Slack has stopped sending events.

Slack turns an app's events off when most deliveries fail for an hour, as during a long outage of
Redis. The socket stays open and commands still come, so only history can tell.
"""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from unbraid.adapters.slack import history, translate
from unbraid.adapters.slack.api import Api, RevokedError
from unbraid.adapters.slack.directory import Directory
from unbraid.bot.contract.events import Channel, ChannelJoined, SpaceConnected
from unbraid.bot.contract.pace import in_background
from unbraid.bot.contract.platform import PlatformError, Service, StoreUnavailableError
from unbraid.bot.telemetry import health

log = logging.getLogger(__name__)

EVENTS_ADVICE = (
    "at https://api.slack.com/apps, under Event Subscriptions, turn on Enable Events and see that "
    "message.channels and message.groups are listed; and stop any other copy with this token"
)

# After so long without an event, history is asked whether there should have been one.
QUIET_SECONDS = 10.0
ROUND_SECONDS = 30.0
_REREAD_SECONDS = 300
_PEEK_SECONDS = 2
_PART = "slack events"


class EventWatch:
    """Peeks at history while no events come, and has it read when they are missing."""

    def __init__(
        self, api: Api, identity: translate.Identity, directory: Directory, service: Service
    ) -> None:
        self._api = api
        self._identity = identity
        self._directory = directory
        self._service = service
        self._last_channel: str | None = None
        self._turn = 0
        self.note_event(None, acknowledged=True)

    def note_event(self, channel_id: str | None, *, acknowledged: bool) -> None:
        """An event came, or a new connection began."""
        self._heard_at = time.monotonic()
        self._heard_time = self._api.now()
        self._last_channel = channel_id or self._last_channel
        self._last_was_refused = not acknowledged
        self._found_missing_at: float | None = None
        self._reread_at: float | None = None
        health.report_well(_PART)

    async def before_request(self, channel_id: str) -> None:
        """Have the channel read again before it is shown, if it may lack events."""
        with suppress(PlatformError, StoreUnavailableError, TimeoutError):
            if self._last_was_refused or self._found_missing_at is not None:
                await self._service.receive(ChannelJoined(self._channel(channel_id)))
            elif self._is_quiet():
                async with asyncio.timeout(_PEEK_SECONDS):
                    await self._peek(channel_id)

    async def run(self) -> None:
        """Watch until cancelled. Raises `RevokedError` if the app turns out to be uninstalled."""
        try:
            while True:
                await asyncio.sleep(ROUND_SECONDS)
                try:
                    with in_background():
                        await self._take_round()
                except RevokedError:
                    raise
                except (PlatformError, StoreUnavailableError):
                    continue
        finally:
            health.report_well(_PART)

    async def _take_round(self) -> None:
        if self._found_missing_at is None:
            if self._is_quiet():
                await self._peek_at_two_channels()
        # An event that was only late has had time to come.
        elif time.monotonic() - self._found_missing_at > QUIET_SECONDS:
            await self._raise_alarm()

    async def _peek_at_two_channels(self) -> None:
        """The one that was busy last, and each of the others in turn."""
        joined = list(await self._directory.channels_now())
        if not joined:
            return
        self._turn += 1
        chosen = {self._last_channel, joined[self._turn % len(joined)]}
        for channel_id in joined:
            if channel_id in chosen:
                await self._peek(channel_id)

    async def _peek(self, channel_id: str) -> None:
        """Only the store knows whether another gateway was sent these messages."""
        asked, heard_at = datetime.now(UTC), self._heard_at
        records = await history.newest_records(self._api, channel_id, self._heard_time)
        revisions = await history.revisions_of(records, self._identity, self._directory, asked)
        channel = self._channel(channel_id)
        if revisions and await self._service.catch_up(channel, revisions):
            if heard_at == self._heard_at:
                self._found_missing_at = time.monotonic()
            await self._service.receive(ChannelJoined(channel))

    async def _raise_alarm(self) -> None:
        if self._reread_at is not None and time.monotonic() - self._reread_at < _REREAD_SECONDS:
            return
        self._reread_at = time.monotonic()
        problem = f"Slack sends no events, though people are posting: {EVENTS_ADVICE}"
        health.report_unwell(_PART, problem)
        log.error("%s. Until then, history is read every %d s", problem, _REREAD_SECONDS)
        await self._service.receive(SpaceConnected(self._identity.space))

    def _is_quiet(self) -> bool:
        return time.monotonic() - self._heard_at > QUIET_SECONDS

    def _channel(self, channel_id: str) -> Channel:
        return Channel(self._identity.space, channel_id)
