"""The outbox, which sends every public post once and corrects it when what it quotes changes.

A channel's new posts go out one at a time, oldest first. Its corrections wait neither for those
nor for one another, so a slow post or a rate limit never keeps erased words on show elsewhere.
"""

import asyncio
import secrets
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import (
    GoneError,
    Platform,
    PlatformError,
    RateLimitedError,
    RefusedError,
)
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import CLOCK_SLACK, now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.publishing.delivery import Delivery, DeliveryParts, OvertakenError
from unbraid.bot.publishing.sources import personal_sources, planned_sources
from unbraid.bot.publishing.suggestions import with_suggestion
from unbraid.bot.store import Store, greetings, items, posts, queue, schedules, timetables
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.leases import Lease, renewing
from unbraid.bot.store.posts import DuePost, Post
from unbraid.bot.store.state import read_state, set_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.pages.replies import Suggestion
from unbraid.bot.views.presenter import Presenter

# How long the messages of a digest's last moments get to arrive.
LAST_EVENTS = timedelta(seconds=3)

_POLL_SECONDS = 0.2
_MAX_CHANNELS = 32
_MAX_CORRECTIONS = 4
_WAIT_FOR_WORKER = timedelta(minutes=10)
_WAIT_FOR_HISTORY_SECONDS = 20
# Anything but a digest is of no use if it comes much later than it was asked for.
_TOO_LATE = timedelta(minutes=10)
_LONGEST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE_IF_REFUSED = timedelta(hours=1)


class Outbox:
    """Serves the spaces that this process is connected to, one process at a time for a channel."""

    def __init__(
        self,
        store: Store,
        platform: Platform,
        presenter: Presenter,
        backfill: Backfill,
        settings: ServiceSettings,
    ) -> None:
        self._store = store
        self._platform = platform
        self._backfill = backfill
        self._searcher = presenter.searcher
        self._parts = DeliveryParts(store, platform, presenter, backfill)
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._timetable = timetables.outbox(platform.name)
        self._sending: set[Channel] = set()
        self._tasks = Tasks()

    async def run(self) -> None:
        """Send until cancelled, and then finish the posts in hand."""
        try:
            while True:
                try:
                    await self._start_due_channels()
                except Exception as error:
                    metrics.report("outbox", error, "posts wait")
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await self._tasks.drain()

    async def _start_due_channels(self) -> None:
        for channel, seen in await self._timetable.due(self._store, now()):
            if len(self._sending) >= _MAX_CHANNELS:
                return
            if channel not in self._sending and self._platform.serves(channel.space):
                self._sending.add(channel)
                self._tasks.start(self._flush(channel, seen))

    async def _flush(self, channel: Channel, seen: datetime) -> None:
        lease = Lease("sending", channel, secrets.token_hex(8), self._lease_ms)
        try:
            if not await lease.acquire(self._store):
                return
            async with renewing(self._store, [lease]):
                await self._try_due_posts(lease)
            left = await posts.due_posts(self._store, channel)
            next_try = min(map(_next_try, left), default=None)
            await self._timetable.move(self._store, channel, seen, next_try)
            if not left:
                await set_state(self._store, channel, correction_problem=None)
            await lease.release(self._store)
        except Exception as error:
            metrics.report("outbox", error, f"the posts of {channel} wait")
        finally:
            self._sending.discard(channel)

    async def _try_due_posts(self, lease: Lease) -> None:
        """While any post is in hand, those that become due are taken up too."""
        new_posts, corrections = asyncio.Lock(), asyncio.Semaphore(_MAX_CORRECTIONS)
        in_hand: dict[str, asyncio.Task[None]] = {}
        tasks = Tasks()
        try:
            while True:
                for due in await posts.due_posts(self._store, lease.channel):
                    if due.post.key not in in_hand and _next_try(due) <= now():
                        delivery = Delivery(self._parts, lease, due)
                        turn = corrections if due.post.id or due.post.owner else new_posts
                        in_hand[due.post.key] = tasks.start(self._try(delivery, turn))
                if in_hand:
                    await asyncio.wait(in_hand.values(), timeout=5 * _POLL_SECONDS)
                in_hand = {key: task for key, task in in_hand.items() if not task.done()}
                if not in_hand:
                    return
        finally:
            await tasks.drain(0)

    async def _try(self, delivery: Delivery, turn: AbstractAsyncContextManager[None]) -> None:
        try:
            async with turn:
                try:
                    await self._deliver(delivery)
                except OvertakenError:
                    raise
                except Exception as error:
                    await self._handle_failure(delivery, error)
        except OvertakenError:
            return
        except Exception as error:
            metrics.report("outbox", error, f"a post of {delivery.source} waits")

    async def _deliver(self, delivery: Delivery) -> None:
        if delivery.post.owner:
            copy = DuePost(delivery.post, delivery.changes)
            await posts.pass_to_owner(self._store, delivery.source, copy)
            return
        await delivery.recover()
        post = delivery.post
        if post.id:
            for source in planned_sources(delivery.source, post):
                await self._read_after_return(source)
        elif delivery.page_type.is_scheduled:
            if delivery.target.recipient and not post.also:
                also = await personal_sources(self._store, self._platform, delivery.target)
                await delivery.save(replace(post, also=also))
            if not await self._is_current(delivery):
                await _postpone(delivery, timedelta(seconds=2))
                return
        elif now() - post.created > _TOO_LATE:
            await delivery.take_down()
            return
        elif isinstance(delivery.page_type, Suggestion) and not post.query.parent:
            parts = (self._store, self._platform, self._searcher)
            suggestion = await with_suggestion(*parts, delivery.source, post)
            await delivery.save(suggestion)
            if suggestion is None:
                return
        await delivery.deliver()
        if delivery.post.id and not post.id:
            await self._note_problem(delivery, None)

    async def _handle_failure(self, delivery: Delivery, error: Exception) -> None:
        post = delivery.post
        if isinstance(error, RefusedError) and not post.id:
            metrics.report("outbox", error, f"a post of {delivery.source} is given up")
            metrics.POSTS.labels("refused").inc()
            await self._note_problem(delivery, str(error))
            if delivery.target.recipient:
                await self._stop_personal_digest(delivery.target, error)
            await delivery.give_up(error)
            return

        metrics.report("outbox", error, f"a post of {delivery.source} will be tried again")
        pause = timedelta(seconds=2 ** min(post.failures, 12))
        if isinstance(error, RateLimitedError):
            pause = min(timedelta(seconds=error.retry_after), _LONGEST_PAUSE_IF_REFUSED)
        elif isinstance(error, RefusedError):
            pause = min(pause, _LONGEST_PAUSE_IF_REFUSED)
            if not isinstance(error, GoneError):
                await set_state(self._store, delivery.source, correction_problem=str(error))
        else:
            pause = min(pause, _LONGEST_PAUSE)
        await _postpone(delivery, pause, failed=True)

    async def _read_after_return(self, channel: Channel) -> None:
        """Just after the bot is added again, a post would find nothing to show and be deleted."""
        state = await read_state(self._store, channel)
        if state.registered and not state.off and state.read_until is None:
            with suppress(TimeoutError, PlatformError, *STORE_ERRORS):
                async with asyncio.timeout(_WAIT_FOR_HISTORY_SECONDS):
                    await self._backfill.ensure(channel)
                    await queue.settle(self._store, channel)

    async def _is_current(self, delivery: Delivery) -> bool:
        """Whether a digest's period is read and untangled, or has been waited for long enough."""
        post = delivery.post
        if timedelta() <= now() - post.query.until < LAST_EVENTS:
            return False
        sources = planned_sources(delivery.source, post)
        return all(await asyncio.gather(*(self._is_read(source, post) for source in sources)))

    async def _is_read(self, source: Channel, post: Post) -> bool:
        query = post.query
        try:
            async with asyncio.timeout(5):
                with suppress(RefusedError):
                    await self._backfill.ensure(source, query.since)
                await queue.settle(self._store, source)
        except TimeoutError:
            if now() - post.created < _WAIT_FOR_WORKER:
                return False
            if await self._backfill.is_needed(source):
                return False
            progress = await items.read_progress(self._store, source, query.since, query.until)
            return progress.is_current
        return True

    async def _note_problem(self, delivery: Delivery, problem: str | None) -> None:
        if field := delivery.page_type.problem_field:
            await set_state(self._store, delivery.source, **{field: problem})

    async def _stop_personal_digest(self, inbox: Channel, refusal: RefusedError) -> None:
        """Trying closed direct messages again and again can get a bot blocked."""
        notice = f"Your digest was stopped, because it could not be sent. {refusal}"
        await greetings.leave_notice(self._store, inbox.space, inbox.recipient or "", notice)
        await schedules.drop_schedule(self._store, inbox.space.outbox, inbox.id)


async def _postpone(delivery: Delivery, pause: timedelta, *, failed: bool = False) -> None:
    post = delivery.post
    failures = post.failures + 1 if failed else post.failures
    retry = replace(post, failures=failures, retry_at=now() + pause, retry_of=delivery.changes)
    await delivery.save(retry)


def _next_try(due: DuePost) -> datetime:
    """A pause does not hold for a later change, nor if it was set while the clock was ahead."""
    present, retry_at = now(), due.post.retry_at
    if retry_at is None or due.changes != due.post.retry_of:
        return present
    is_possible = retry_at <= present + _LONGEST_PAUSE_IF_REFUSED + CLOCK_SLACK
    return retry_at if is_possible else present
