"""Reading a channel's older history once, and handing it to the workers in batches."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.platform import Platform, RefusedError
from unbraid.bot.contract.times import now
from unbraid.bot.ingest.ticks import with_ticks_judged
from unbraid.bot.store import Store, kept, older
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease, renewing
from unbraid.bot.store.state import read_state, set_state

BATCH_MESSAGES = 300
# An answer may come this much later than its question, or this many messages, in another batch.
_OVERLAP = timedelta(hours=12)
_OVERLAP_MESSAGES = 60
_POLL_SECONDS = 0.1


class OlderHistory:
    """It goes from the newest to the oldest, and its progress is in the channel's state."""

    def __init__(self, store: Store, platform: Platform, lease_seconds: float) -> None:
        self._store = store
        self._platform = platform
        self._lease_seconds = lease_seconds

    async def read(self, channel: Channel) -> None:
        """Go on to the end, if a manager asked for that and no other gateway is at it."""
        store = self._store
        if not (await read_state(store, channel)).is_fetching_older:
            return
        lease = Lease("older_lease", channel, secrets.token_hex(8), int(1000 * self._lease_seconds))
        if not await lease.acquire(store):
            later = now() + timedelta(seconds=self._lease_seconds)
            await kept.for_gateways(channel.space.platform).put_by(store, channel, later)
            return
        try:
            async with renewing(store, [lease]):
                await self._read_under(lease)
        except RefusedError as refusal:
            await set_state(store, channel, older_problem=f"It stopped there. {refusal}")
        finally:
            await lease.release(store)
            await store.call("UNLINK", key(channel, "older_edited"))
        if (await read_state(store, channel)).is_fetching_older:
            await kept.announce_kept(store, channel)

    async def _read_under(self, lease: Lease) -> None:
        """It ends early if the reading was stopped or begun anew, or if a batch was withdrawn."""
        channel, asked = lease.channel, now()
        state = await read_state(self._store, channel)
        since, reached = state.older_from, state.older_reached
        if since is None or reached is None:
            return
        later: list[Revision] = []
        pages = self._platform.older_history(channel, since, reached + _OVERLAP)
        async with aclosing(pages):
            batch: list[Revision] = []
            async for page in pages:
                for thread in _threads(await self._judged(channel, page)):
                    batch += thread
                    if len(batch) < BATCH_MESSAGES:
                        continue
                    # Only the last batch may say that the end is reached.
                    oldest = max(thread[0].message.time, since + timedelta(seconds=1))
                    if not await self._hand_over(lease, batch + later, asked, since, oldest):
                        return
                    batch, later = [], _first_outside_threads(batch)
        await self._hand_over(lease, batch + later, asked, since, since)

    async def _judged(self, channel: Channel, page: Sequence[Revision]) -> list[Revision]:
        spoken = [revision for revision in page if not revision.message.system]
        messages = [revision.message for revision in spoken]
        judged = await with_ticks_judged(self._store, self._platform, channel, messages)
        return [replace(each, message=one) for each, one in zip(spoken, judged, strict=True)]

    async def _hand_over(
        self,
        lease: Lease,
        batch: Sequence[Revision],
        asked: datetime,
        since: datetime,
        oldest: datetime,
    ) -> bool:
        """Whether a worker has taken what it keeps of the batch."""
        store, channel = self._store, lease.channel
        state = await read_state(store, channel)
        if state.older_from != since or state.older_reached is None:
            return False
        reached = min(oldest, state.older_reached)
        if not await older.offer(store, lease, batch, asked, reached):
            return False
        while await older.is_waiting(store, channel):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        return (await read_state(store, channel)).older_reached == reached


def _threads(page: Sequence[Revision]) -> Iterator[list[Revision]]:
    """Each message outside threads with the first batchful of its replies, the newest first."""
    by_first: defaultdict[str, list[Revision]] = defaultdict(list)
    for revision in sorted(page, key=lambda each: each.message.time):
        by_first[revision.message.thread or revision.message.id].append(revision)
    for thread in reversed(by_first.values()):
        yield thread[:BATCH_MESSAGES]


def _first_outside_threads(batch: Sequence[Revision]) -> list[Revision]:
    """The oldest messages of a batch that may answer what the next one asks."""
    loose = [revision for revision in batch if not revision.message.thread]
    answered = {revision.message.thread for revision in batch}
    return [each for each in loose if each.message.id not in answered][-_OVERLAP_MESSAGES:]
