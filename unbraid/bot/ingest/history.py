"""Comparing the store with the platform: a channel's history from a time on, or given messages."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache, TTLCache

from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.platform import Platform, ThreadOutline
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import EPOCH, NEVER, now, stamp
from unbraid.bot.ingest.periods import Period
from unbraid.bot.ingest.threads import ThreadChoice
from unbraid.bot.ingest.ticks import with_ticks_judged
from unbraid.bot.store import Store, headings, ingest, keeping, loading, queue, reactions, removal
from unbraid.bot.store.state import read_state
from unbraid.core.message import Message

# A message this close to the start of a reading may fall on either side of it at the platform.
EDGE = timedelta(seconds=1)
# Threads that look unchanged are searched for edits: this many at once, and then one a second.
_THREADS_AT_ONCE = 20
_THREAD_SECONDS = 1.0
_REMEMBERED = 50_000


@dataclass(slots=True)
class HistoryResult:
    """What a reading of history found.

    Attributes:
        complete_from: The store now has every message after this time.
        times: The times of the messages that history had.
        skipped: The held messages of each thread that looked unchanged, and was not read.
    """

    complete_from: datetime
    times: list[datetime] = field(default_factory=list)
    skipped: dict[ThreadOutline, list[str]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Plan:
    """How history is to be read.

    Attributes:
        complete: The period in which the store is known to have every message.
        limit: After this many new messages, the reading stops.
        new_after: Messages up to this time are stored only if they are held already.
        opens_every_thread: Whether even those that look unchanged are read.
    """

    complete: Period | None
    limit: int | None = None
    new_after: datetime = EPOCH
    opens_every_thread: bool = False


class HistoryReader:
    """Stores what is new or edited, and removes what the platform no longer has."""

    def __init__(self, store: Store, platform: Platform, settings: ServiceSettings) -> None:
        self._store = store
        self._platform = platform
        self._retention_days = settings.retention_days
        # When the platform was last asked for each of the messages that it lately gave.
        self._asked: LRUCache[tuple[Channel, str], datetime] = LRUCache(_REMEMBERED)
        # Posts whose first message cannot be held, as when its author opted out.
        self._headless: TTLCache[tuple[Channel, str], bool] = TTLCache(10_000, 600)

    def was_seen(self, channel: Channel, message_id: str, since: datetime) -> bool:
        """Whether the platform is known to have given a message after a time."""
        return since < self._asked.get((channel, message_id), EPOCH) <= now()

    async def read(self, channel: Channel, start: datetime, plan: Plan) -> HistoryResult:
        """Read from a time on, or as far back as the limit on new messages allows.

        A reading that stops at the limit may have reached none of the threads, so the period that
        it did reach is read again, to the end.
        """
        result = HistoryResult(now())
        stopped_at = await self._compare(channel, start, plan, result)
        if stopped_at is None:
            result.complete_from = start
        elif await self._compare(channel, stopped_at, plan, result) is None:
            result.complete_from = stopped_at
        return result

    async def check(self, channel: Channel, start: datetime, plan: Plan, gap: Period) -> None:
        """Find the edits and deletions of a gap in the events, in all messages from a time on."""
        result = await self.read(channel, start, plan)
        opened = 0
        for outline in sorted(result.skipped, key=lambda outline: outline.latest, reverse=True):
            ids = [
                id_ for id_ in result.skipped[outline] if not self.was_seen(channel, id_, gap.end)
            ]
            if ids and (outline.frozen_since or NEVER) > gap.start:
                opened += 1
                await asyncio.sleep(_THREAD_SECONDS if opened > _THREADS_AT_ONCE else 0)
                held = await loading.read_messages(self._store, channel, ids)
                await self.confirm(channel, list(held.values()))

    async def confirm(self, channel: Channel, messages: Sequence[Message]) -> bool:
        """Whether stored messages are as the platform has them. If not, they are now."""
        if not messages:
            return True
        asked = now()
        current = await self._platform.fetch(channel, messages)
        await self.put(channel, current, asked, is_check=True)
        expected = {message.id: message for message in messages}
        gone = expected.keys() - {revision.message.id for revision in current}
        await ingest.delete(self._store, channel, sorted(gone), missing=True)
        await keeping.note_checked(self._store, channel, messages, asked)
        await queue.announce_backlog(self._store, channel)
        return await loading.read_messages(self._store, channel, list(expected)) == expected

    async def complete_posts(self, channel: Channel, posts: Collection[str]) -> None:
        """Read those of a forum's posts whose first message, with its title, is not held."""
        held = await loading.read_messages(self._store, channel, posts, or_kept=False)
        for post in posts:
            if post in held or (channel, post) in self._headless:
                continue
            state, asked = await read_state(self._store, channel), now()
            if state.off:
                return
            oldest = state.oldest_kept(asked, self._retention_days)
            await self.put(channel, await self._platform.read_post(channel, post, oldest), asked)
            await queue.announce_backlog(self._store, channel)
            if not await loading.read_messages(self._store, channel, [post], or_kept=False):
                self._headless[channel, post] = True

    async def put(
        self,
        channel: Channel,
        revisions: Sequence[Revision],
        asked: datetime,
        *,
        is_check: bool = False,
    ) -> int:
        """Store what the platform gave when it was `asked`, and count the new messages."""
        store, days = self._store, self._retention_days
        given, revisions = revisions, await headings.with_headings(store, channel, revisions, days)
        replaced = [one for one, other in zip(given, revisions, strict=True) if one is not other]
        both = [*replaced, *revisions]  # A first message that has expired may still be kept.
        added, _ = await ingest.put(
            store, channel, both, days, from_history=True, is_check=is_check
        )
        messages = [revision.message for revision in revisions]
        messages = await with_ticks_judged(store, self._platform, channel, messages)
        await reactions.replace_reactions(store, channel, messages, asked)
        for message in messages:
            self._asked[channel, message.id] = asked
        return added

    async def _compare(
        self, channel: Channel, start: datetime, plan: Plan, result: HistoryResult
    ) -> datetime | None:
        """Go through history once. If it stops at the limit, give the time that it reached."""
        # These were all posted before history is asked, so it lacks only those that were deleted.
        thread_of = await loading.threads_since(self._store, channel, start + EDGE)
        known = frozenset(filter(None, thread_of.values()))
        threads = set(known)
        awaited = await removal.awaited_times(self._store, channel)
        edge = stamp(start + EDGE)
        unseen = {*thread_of, *(message for message, time in awaited.items() if time > edge)}

        choice = ThreadChoice(self._store, channel, start, thread_of, plan.complete)
        choose = None if plan.opens_every_thread or awaited else choice.choose
        added, asked = 0, now()
        reached = asked
        async with aclosing(self._platform.history(channel, start, known, choose)) as pages:
            async for page in pages:
                wanted = []
                for revision in page:
                    message = revision.message
                    unseen.discard(message.id)
                    threads.add(message.thread or "")
                    if not message.in_thread:
                        reached = min(reached, message.time)
                    is_wanted = message.id in thread_of or message.time > plan.new_after
                    if is_wanted and not message.system:
                        wanted.append(revision)
                        result.times.append(message.time)
                added += await self.put(channel, wanted, asked)
                if plan.limit and added >= plan.limit:
                    await queue.announce_backlog(self._store, channel)
                    return reached

        skipped = defaultdict(list)
        for id_ in unseen:
            if outline := choice.skipped.get(thread_of.get(id_) or ""):
                skipped[outline].append(id_)
        result.skipped = skipped
        await self._drop_missing(channel, unseen.difference(*skipped.values()))
        relabelled = [
            each for each in choice.relabelled if not self.was_seen(channel, each.id, asked - EDGE)
        ]
        await self.confirm(channel, relabelled)
        if self._platform.is_forum(channel):
            await self.complete_posts(channel, threads - {""})
        if awaited:
            await removal.stop_awaiting(self._store, channel, edge)
        await queue.announce_backlog(self._store, channel)
        return None

    async def _drop_missing(self, channel: Channel, ids: set[str]) -> None:
        """History does not have a heading at its own time, so those are asked for."""
        held = await loading.read_messages(self._store, channel, ids, or_kept=False)
        doubtful = [message for message in held.values() if headings.may_be_heading(message)]
        gone = ids - {message.id for message in doubtful}
        await ingest.delete(self._store, channel, sorted(gone), missing=True)
        await self.confirm(channel, doubtful)
