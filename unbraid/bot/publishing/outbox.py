"""The outbox: every public post is sent from here, once, and corrected here when what it quotes changes."""

import asyncio
import hashlib
import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import GoneError, Platform, RateLimitedError, RefusedError
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store, posts, queue, reading, timetables
from unbraid.bot.store.leases import Lease, renewing
from unbraid.bot.store.posts import Post
from unbraid.bot.store.state import set_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.parts import Page
from unbraid.bot.views.presenter import Presenter

AUDIENCE_REFUSAL = "Unbraid cannot be sure that everyone in that channel can read this one, so it posts nothing there."
# How long the messages of a digest's last moments get to arrive.
LAST_EVENTS = timedelta(seconds=3)

_POLL_SECONDS = 0.2
_MAX_SENDING = 32
_CLOCK_SKEW = timedelta(minutes=5)
_WAIT_FOR_WORKER = timedelta(minutes=10)
# Anything but a digest is of no use if it comes much later than it was asked for.
_TOO_LATE = timedelta(minutes=10)


class _OvertakenError(Exception):
    """The post, what it quotes or the lease changed meanwhile. It stays due, and is taken up afresh."""


class _Delivery:
    """One try at one post, which remembers the record as it last wrote it."""

    def __init__(self, store: Store, platform: Platform, lease: Lease, post: Post) -> None:
        self._store, self._platform, self._lease = store, platform, lease
        self.source, self.target = lease.channel, Channel(lease.channel.space, post.target)
        self.post = post

    async def save(self, post: Post | None, done: int | None = None) -> None:
        if not await posts.swap(self._store, self.source, self.post, post, done=done):
            raise _OvertakenError
        self.post = post or self.post

    async def recover(self) -> None:
        """Look for a post that the platform accepted without the id being recorded."""
        post = self.post
        # A digest is looked for even at its first try, in case Redis lost its last writes.
        if post.id is None and (post.attempted or post.query.kind == "digest"):
            after = post.created - _CLOCK_SKEW
            if found := await self._platform.find_post(
                self.target, key=post.key, after=after, thread=post.thread
            ):
                await self.save(replace(post, id=found))

    async def show(self, page: Page) -> None:
        """Post the page, or put it in place of what the post shows."""
        shown = hashlib.sha256(repr(page.view).encode()).hexdigest()[:16]
        # The sources are recorded before they are checked: a deletion is seen here, or else it finds the record.
        await self.save(
            replace(self.post, sources=tuple(sorted({*self.post.sources, *page.sources})))
        )
        quoted = {message.id: message for message in page.quoted}
        if await reading.read_messages(self._store, self.source, list(quoted)) != quoted:
            raise _OvertakenError
        if self.post.id is None:
            await self._send(page, shown)
        elif shown != self.post.shown:
            post = self.post
            await self.save(replace(post, shown=""))
            await self._platform.edit(
                self.target, post.id or "", page.view, key=post.key, thread=post.thread
            )
            await self._rename_thread(page.thread_name)
            metrics.POSTS.labels("corrected").inc()
        await self.save(
            replace(self.post, sources=page.sources, shown=shown, failures=0, retry_at=None)
        )

    async def _send(self, page: Page, shown: str) -> None:
        query, thread = self.post.query, self.post.thread
        if query.kind == "thread" and thread is None:
            thread = await self._platform.start_thread(self.target, query.message, page.thread_name)
        await self.save(replace(self.post, attempted=True, thread=thread, shown=shown))
        if not await self._lease.renew(self._store):
            raise _OvertakenError
        reply_to = query.message if query.kind == "link" else None
        sent = await self._platform.post(
            self.target, page.view, key=self.post.key, thread=thread, reply_to=reply_to
        )
        metrics.POSTS.labels("posted").inc()
        await self._record(sent)

    async def _record(self, sent: str) -> None:
        """Had this process stalled past its lease, another may have posted too. The first id recorded stays."""
        while current := await posts.read_post(self._store, self.source, self.post.key):
            if current.id not in (None, sent):
                await self._platform.delete(self.target, sent, thread=self.post.thread)
                break
            if await posts.swap(self._store, self.source, current, replace(current, id=sent)):
                self.post = replace(self.post, id=sent)
                return
        raise _OvertakenError

    async def take_down(self) -> None:
        """Delete a post that has nothing left to show."""
        if self.post.id is not None:
            await self._rename_thread("Conversation")
            await self._platform.delete(self.target, self.post.id, thread=self.post.thread)
        metrics.POSTS.labels("removed" if self.post.id else "skipped").inc()
        await self.save(None)

    async def _rename_thread(self, name: str) -> None:
        if self.post.query.kind == "thread" and self.post.thread:
            with suppress(RefusedError):
                await self._platform.rename_thread(self.target, self.post.thread, name)


class Outbox:
    """Sends the posts of the spaces that this process serves, one process at a time for each channel."""

    def __init__(
        self,
        store: Store,
        platform: Platform,
        presenter: Presenter,
        backfill: Backfill,
        settings: ServiceSettings,
    ) -> None:
        self._store, self._platform, self._presenter, self._backfill = (
            store,
            platform,
            presenter,
            backfill,
        )
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._timetable = timetables.outbox(platform.name)
        self._sending: set[Channel] = set()
        self._tasks = Tasks()

    async def run(self) -> None:
        """Send until cancelled, and then finish the posts in hand."""
        try:
            while True:
                try:
                    await self._start_due()
                except Exception as error:
                    metrics.report("outbox", error, "posts wait")
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await self._tasks.drain()

    async def _start_due(self) -> None:
        for channel, seen in await self._timetable.due(self._store, now()):
            if (
                len(self._sending) < _MAX_SENDING
                and channel not in self._sending
                and self._platform.serves(channel.space)
            ):
                self._sending.add(channel)
                self._tasks.start(self._flush(channel, seen))

    async def _flush(self, channel: Channel, seen: datetime) -> None:
        lease = Lease("sending", channel, secrets.token_hex(8), self._lease_ms)
        try:
            if await lease.acquire(self._store):
                async with renewing(self._store, [lease]):
                    for due in await posts.due_posts(self._store, channel):
                        post, count = due.post, due.changes
                        if post.retry_at is None or post.retry_at <= now():
                            with suppress(_OvertakenError):
                                await self._try(
                                    _Delivery(self._store, self._platform, lease, post), count
                                )
                left = [
                    due.post.retry_at or now()
                    for due in await posts.due_posts(self._store, channel)
                ]
                await self._timetable.move(self._store, channel, seen, min(left, default=None))
                await lease.release(self._store)
        except Exception as error:
            metrics.report("outbox", error, f"the posts of {channel} wait")
        finally:
            self._sending.discard(channel)

    async def _try(self, delivery: _Delivery, count: int) -> None:
        try:
            await self._deliver(delivery, count)
        except _OvertakenError:
            raise
        except Exception as error:
            post = delivery.post
            if isinstance(error, GoneError) and post.id:
                await delivery.save(None)
            elif isinstance(error, RefusedError) and not post.id:
                metrics.report("outbox", error, f"a post of {delivery.source} is given up")
                metrics.POSTS.labels("refused").inc()
                await self._note_problem(delivery, str(error))
                is_kept = post.target == delivery.source.id or not isinstance(error, GoneError)
                await delivery.save(
                    replace(post, problem=str(error), sources=()) if is_kept else None, count
                )
            else:
                metrics.report("outbox", error, f"a post of {delivery.source} will be tried again")
                longest = 3600 if isinstance(error, RefusedError) else 60
                pause = (
                    error.retry_after
                    if isinstance(error, RateLimitedError)
                    else min(longest, 2 ** min(post.failures, 12))
                )
                await delivery.save(
                    replace(
                        post, failures=post.failures + 1, retry_at=now() + timedelta(seconds=pause)
                    )
                )

    async def _deliver(self, delivery: _Delivery, count: int) -> None:
        source, target, query = delivery.source, delivery.target, delivery.post.query
        await delivery.recover()
        if delivery.post.id is None:
            if query.kind == "digest" and not await self._is_current(delivery):
                await delivery.save(replace(delivery.post, retry_at=now() + timedelta(seconds=2)))
                return
            if query.kind != "digest" and now() - delivery.post.created > _TOO_LATE:
                await delivery.take_down()
                return
        page = await self._presenter.public(source, query)
        if page and target != source and not await self._platform.audience_within(target, source):
            if delivery.post.id is None:
                raise RefusedError(AUDIENCE_REFUSAL)
            page = None  # A correction could bring new words to people who may no longer read them.
        if page is None:
            await delivery.take_down()
            return
        await delivery.show(page)
        await self._note_problem(delivery, None)
        await delivery.save(delivery.post, count)

    async def _is_current(self, delivery: _Delivery) -> bool:
        """Whether a digest's period is read and untangled, or has been waited for long enough."""
        if timedelta() <= now() - delivery.post.query.until < LAST_EVENTS:
            return False
        try:
            async with asyncio.timeout(5):
                with suppress(RefusedError):
                    await self._backfill.ensure(delivery.source, delivery.post.query.since)
                await queue.settle(self._store, delivery.source)
        except TimeoutError:
            if now() - delivery.post.created < _WAIT_FOR_WORKER or await self._backfill.is_needed(
                delivery.source
            ):
                return False
            query = delivery.post.query
            return not (
                await reading.read_period(self._store, delivery.source, query.since, query.until)
            ).unplaced
        return True

    async def _note_problem(self, delivery: _Delivery, problem: str | None) -> None:
        if delivery.post.query.kind == "digest":
            await set_state(self._store, delivery.source, problem=problem)
