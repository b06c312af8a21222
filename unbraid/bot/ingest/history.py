"""Comparing the store with the platform: a channel's history from a time on, or given messages."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import now, stamp
from unbraid.bot.ingest.ticks import with_ticks_judged
from unbraid.bot.store import Store, ingest, queue, reactions, reading, removal
from unbraid.core.message import Message

# A message this close to the start of a reading may fall on either side of it at the platform.
EDGE = timedelta(seconds=1)


@dataclass(slots=True)
class HistoryResult:
    """What a reading of history found.

    Attributes:
        complete_from: The store now has every message after this time.
        times: The times of the messages that history had.
    """

    complete_from: datetime
    times: list[datetime] = field(default_factory=list)


class HistoryReader:
    """Stores what is new or edited, and removes what the platform no longer has."""

    def __init__(self, store: Store, platform: Platform, settings: ServiceSettings) -> None:
        self._store = store
        self._platform = platform
        self._settings = settings

    async def read(self, channel: Channel, start: datetime) -> HistoryResult:
        """Read from a time on, or as far back as the limit on new messages allows.

        A reading that stops at the limit may have reached none of the threads, so the period that
        it did reach is read again, to the end.
        """
        result = HistoryResult(now())
        stopped_at = await self._compare(channel, start, result.times)
        if stopped_at is None:
            result.complete_from = start
        elif await self._compare(channel, stopped_at, result.times) is None:
            result.complete_from = stopped_at
        return result

    async def check(self, channel: Channel, start: datetime) -> None:
        """Find edits and deletions from a time on, and store no message that is not yet held."""
        await self._compare(channel, start, [], only_held=True)

    async def confirm(self, channel: Channel, messages: Sequence[Message]) -> bool:
        """Whether stored messages are as the platform has them. If not, they are now."""
        if not messages:
            return True
        asked = now()
        current = await self._platform.fetch(channel, messages)
        await self.put(channel, current, asked)
        expected = {message.id: message for message in messages}
        gone = expected.keys() - {revision.message.id for revision in current}
        await ingest.delete(self._store, channel, sorted(gone), missing=True)
        if await reading.read_messages(self._store, channel, list(expected)) == expected:
            return True
        await queue.announce_backlog(self._store, channel)
        return False

    async def _compare(
        self, channel: Channel, start: datetime, times: list[datetime], *, only_held: bool = False
    ) -> datetime | None:
        """Go through history once. If it stops at the limit, give the time that it reached."""
        # These were all posted before history is asked, so it lacks only those that were deleted.
        thread_of = await reading.threads_since(self._store, channel, start + EDGE)
        threads = {thread for thread in thread_of.values() if thread}
        awaited = await removal.awaited_times(self._store, channel)
        edge = stamp(start + EDGE)
        unseen = {*thread_of, *(message for message, time in awaited.items() if time > edge)}

        added, asked = 0, now()
        reached = asked
        async with aclosing(self._platform.history(channel, start, threads)) as pages:
            async for page in pages:
                wanted = []
                for revision in page:
                    message = revision.message
                    unseen.discard(message.id)
                    if not message.in_thread:
                        reached = min(reached, message.time)
                    if not message.system and (message.id in thread_of or not only_held):
                        wanted.append(revision)
                        times.append(message.time)
                added += await self.put(channel, wanted, asked)
                if added >= self._settings.backfill_messages:
                    await queue.announce_backlog(self._store, channel)
                    return reached

        await ingest.delete(self._store, channel, sorted(unseen), missing=True)
        if awaited:
            await removal.stop_awaiting(self._store, channel, edge)
        await queue.announce_backlog(self._store, channel)
        return None

    async def put(self, channel: Channel, revisions: Sequence[Revision], asked: datetime) -> int:
        """Store what the platform gave when it was `asked`, and count the new messages."""
        days = self._settings.retention_days
        added, _ = await ingest.put(self._store, channel, revisions, days, from_history=True)
        messages = [revision.message for revision in revisions]
        messages = await with_ticks_judged(self._store, self._platform, channel, messages)
        await reactions.replace_reactions(self._store, channel, messages, asked)
        return added
