"""One try at one post: send it once, or bring what it shows in line with the store."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import GoneError, Platform, PlatformError, RefusedError
from unbraid.bot.contract.times import now
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.publishing.sources import allowed_sources, planned_sources
from unbraid.bot.store import Store, loading, posts, reviews
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.posts import DuePost, Post
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.builder import Page
from unbraid.bot.views.pages import page_for
from unbraid.bot.views.pages.base import PageType
from unbraid.bot.views.presenter import Presenter

_CLOCK_SKEW = timedelta(minutes=15)
# Tries become hourly, so a deletion waits for about a month for the bot to be let in again.
_TRIES_WHILE_OUT = 30 * 24
_UNTIL_READ = timedelta(seconds=5)
_PLAIN_THREAD_NAME = "Conversation"


class OvertakenError(Exception):
    """The post, what it quotes or the lease changed meanwhile. It stays due for another try."""


@dataclass(frozen=True, slots=True)
class DeliveryParts:
    """The parts of the service that a delivery uses."""

    store: Store
    platform: Platform
    presenter: Presenter
    backfill: Backfill


class Delivery:
    """`post` is the record as this try last read or wrote it."""

    def __init__(self, parts: DeliveryParts, lease: Lease, due: DuePost) -> None:
        self._store = parts.store
        self._platform = parts.platform
        self._presenter = parts.presenter
        self._backfill = parts.backfill
        self._lease = lease
        self.source = lease.channel
        self.target = Channel(lease.channel.space, due.post.target)
        self.post = due.post
        self.changes = due.changes

    @property
    def page_type(self) -> PageType:
        return page_for(self.post.query)

    async def save(self, post: Post | None, *, done: bool = False) -> None:
        """Replace or drop the record. Once `done`, it is due only if it has changed again."""
        changes = self.changes if done else None
        if not await posts.swap(self._store, self.source, self.post, post, done=changes):
            raise OvertakenError
        self.post = post or self.post

    async def recover(self) -> None:
        """Look for a post that the platform accepted without the id being recorded."""
        post = self.post
        # A digest is looked for even at its first try, in case Redis lost its last writes.
        may_exist = post.attempted or self.page_type.is_scheduled
        if post.only_for or post.id is not None or not may_exist:
            return
        after = min(post.created, now()) - _CLOCK_SKEW
        found = await self._platform.find_post(
            self.target, key=post.key, after=after, thread=post.thread
        )
        if found:
            await self.save(replace(post, id=found))

    async def deliver(self) -> None:
        """Send the post, correct it, or take it down if it has nothing left to show."""
        states = await self._read_states()
        sources = await allowed_sources(self._platform, self.source, self.post)
        page = await self._make_page(sources) if sources else None
        if page is None:
            await self.take_down()
            return
        await self._check_with_platform(page)

        # The sources are recorded before the store is checked. So an erasure is seen by the check,
        # or else it finds the record and makes the post due again.
        own_sources = page.sources_in(self.source)
        all_sources = tuple(sorted({*self.post.sources, *own_sources}))
        await self.save(replace(self.post, sources=all_sources, record=page.record))
        await self._register_copies(page, keep_old=True)
        await self._check_with_store(page, _erasures(states))

        if self.post.only_for:
            await self._whisper(page)
            return
        if self.post.id is None:
            await self._send(page)
        else:
            try:
                await self._edit(self.post.id, page)
            except RefusedError:  # As in a locked thread, where deleting is still allowed.
                await self.take_down()
                return
            await self._rename_thread(page.thread_name)
        await self._register_copies(page)
        finished = replace(self.post, sources=own_sources, failures=0, retry_at=None)
        # A mark that the worker had no more to do about will never show, however long it waits.
        was_settled = page.record and all(state.settled >= state.version for state in states)
        awaits_worker = page.provisional and not was_settled
        if awaits_worker:
            finished = replace(finished, retry_at=now() + _UNTIL_READ, retry_of=self.changes)
        await self.save(finished, done=not awaits_worker)

    async def take_down(self) -> None:
        """Delete the post and its record. The thread's name comes last, as it may have to wait."""
        if self.post.id is not None:
            await self._delete(self.post.id)
        await self._rename_thread(_PLAIN_THREAD_NAME)
        metrics.POSTS.labels("removed" if self.post.id else "skipped").inc()
        await self._register_copies(None)
        await self.save(None)

    async def give_up(self, refusal: RefusedError) -> None:
        """End a post that was never made, and keep the reason for whoever asked for it."""
        with suppress(PlatformError):
            await self._rename_thread(_PLAIN_THREAD_NAME)
        await self._register_copies(None)
        await self.page_type.after_refusal(self._store, self.source, self.post)
        if isinstance(refusal, GoneError) and self.target != self.source:
            await self.save(None)
        else:
            await self.save(replace(self.post, problem=str(refusal), sources=()), done=True)

    async def _make_page(self, sources: Sequence[Channel]) -> Page | None:
        record = self.post.record if self.post.attempted or self.post.id else ""
        return await self.page_type.post(self._presenter, self.source, sources, record)

    async def _register_copies(self, page: Page | None, *, keep_old: bool = False) -> None:
        """Tell each other source what the post shows of it, so that a deletion there reaches it."""
        for source in planned_sources(self.source, self.post):
            if source == self.source:
                continue
            shown = set(page.sources_in(source)) if page else set()
            if keep_old and (old := await posts.read_post(self._store, source, self.post.key)):
                shown.update(old.sources)
            await posts.register_copy(self._store, self.source, self.post, source, sorted(shown))

    async def _check_with_platform(self, page: Page) -> None:
        """No event tells of an edit or deletion that was made while the bot was away."""
        is_current = True
        for channel, quoted in page.quoted.items():
            if self.post.id is None:
                is_current &= await self._backfill.confirm(channel, quoted, every=True)
            else:
                with suppress(PlatformError):  # An erasure does not wait for history.
                    is_current &= await self._backfill.confirm(channel, quoted)
        if not is_current:
            raise OvertakenError

    async def _read_states(self) -> list[ChannelState]:
        sources = planned_sources(self.source, self.post)
        return [await read_state(self._store, source) for source in sources]

    async def _check_with_store(self, page: Page, erasures: list[int]) -> None:
        for channel, messages in page.quoted.items():
            quoted = {message.id: message for message in messages}
            if await loading.read_messages(self._store, channel, list(quoted)) != quoted:
                raise OvertakenError
        for channel, version in page.reviews:
            if not await reviews.read_reviews(self._store, channel, [version]):
                raise OvertakenError
        if _erasures(await self._read_states()) != erasures:
            raise OvertakenError

    async def _whisper(self, page: Page) -> None:
        """Nobody can tell whether one arrived, so its record goes first: it is never sent twice."""
        await self._register_copies(None)
        await self.save(None)
        post = self.post
        await self._platform.whisper(self.target, post.only_for, page.view, thread=post.thread)
        metrics.POSTS.labels("posted").inc()

    async def _send(self, page: Page) -> None:
        query, thread = self.post.query, self.post.thread
        if self.page_type.starts_thread and thread is None:
            thread = await self._platform.start_thread(self.target, query.message, page.thread_name)
        await self.save(replace(self.post, attempted=True, thread=thread, shown=_hash_of(page)))
        await self.page_type.before_sending(self._store, self.source, self.post)
        if not await self._lease.renew(self._store):
            raise OvertakenError
        reply_to = query.message if self.page_type.is_reply else None
        sent = await self._platform.post(
            self.target, page.view, key=self.post.key, thread=thread, reply_to=reply_to
        )
        metrics.POSTS.labels("posted").inc()
        await self._record_id(sent)

    async def _record_id(self, sent: str) -> None:
        """If this process stalled past its lease, another may have posted too. The first stays."""
        while current := await posts.read_post(self._store, self.source, self.post.key):
            if current.id not in (None, sent):
                await self._platform.delete(self.target, sent, thread=self.post.thread)
                break
            if await posts.swap(self._store, self.source, current, replace(current, id=sent)):
                self.post = replace(self.post, id=sent)
                return
        raise OvertakenError

    async def _edit(self, post_id: str, page: Page) -> None:
        if _hash_of(page) == self.post.shown:
            return
        # If the edit gets no answer, nobody knows what the post shows.
        await self.save(replace(self.post, shown=""))
        await self._platform.edit(
            self.target, post_id, page.view, key=self.post.key, thread=self.post.thread
        )
        metrics.POSTS.labels("corrected").inc()
        await self.save(replace(self.post, shown=_hash_of(page)))

    async def _delete(self, post_id: str) -> None:
        try:
            await self._platform.delete(self.target, post_id, thread=self.post.thread)
        except GoneError:
            # Either the post is gone, or the bot is out of its channel and may be added again.
            if self.post.failures < _TRIES_WHILE_OUT and not self.target.recipient:
                joined = await self._platform.channels(self.target.space)
                if self.target not in joined:
                    raise
        await self.save(replace(self.post, shown=""))

    async def _rename_thread(self, name: str) -> None:
        if not self.page_type.starts_thread or not self.post.thread:
            return
        try:
            await self._platform.rename_thread(self.target, self.post.thread, name)
        except GoneError:
            return
        except RefusedError as error:
            metrics.report("outbox", error, f"a thread of {self.target} keeps its name")


def _erasures(states: Sequence[ChannelState]) -> list[int]:
    return [state.erasures for state in states]


def _hash_of(page: Page) -> str:
    return hashlib.sha256(repr(page.view).encode()).hexdigest()[:16]
