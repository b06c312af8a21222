"""The language model's own queue. No channel's lease is held here, so nothing waits for it."""

import asyncio
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import now
from unbraid.bot.store import Store, model_queue, queue, reviews
from unbraid.bot.store.reviews import Latest
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import MODEL
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.endpoint import EndpointError
from unbraid.bot.worker.language_model import LanguageModel, Reply
from unbraid.core.items import ItemRecord
from unbraid.core.items.llm.prompt import Prompt
from unbraid.core.items.llm.stretches import Stretch, cut_stretches
from unbraid.core.message import Message, Placement

# The learned reader, which each answer is held against.
FindRecords = Callable[[Sequence[Message], Sequence[Placement]], Awaitable[list[ItemRecord]]]

_LATEST_MESSAGES = 3000
# The first cuts among a long channel's latest messages move with every new one.
_SHIFTING_STRETCHES = 4
_POLL_SECONDS = 1.0
_RETRY = timedelta(minutes=5)
_TURN_SLACK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Unread:
    """A channel's stretches that have no review, by version and oldest first."""

    latest: Latest
    stretches: dict[str, Stretch]


class Reviewer:
    """It asks about one stretch at a time, of each waiting channel in turn."""

    def __init__(self, store: Store, settings: ServiceSettings, find_records: FindRecords) -> None:
        self._find_records = find_records
        self._store = store
        self._settings = settings
        self._model = LanguageModel(settings)

    async def run(self) -> None:
        """Work until cancelled."""
        async with aclosing(self._model):
            while True:
                try:
                    turns = await self.step()
                except Exception as error:
                    metrics.report("language model", error, "the learned reader's items stand")
                    turns = 0
                if not turns:
                    await asyncio.sleep(_POLL_SECONDS)

    async def step(self) -> int:
        """Give each channel that is due a turn, and count them."""
        turns, seconds = 0, self._settings.llm_timeout_seconds + _TURN_SLACK_SECONDS
        for channel, seen in await MODEL.due(self._store, now()):
            if not await model_queue.begin_turn(self._store, channel, seconds):
                continue
            again: datetime | None = now() + _RETRY
            try:
                again = await self._take_turn(channel)
            finally:
                await MODEL.move(self._store, channel, seen, again)
                await model_queue.end_turn(self._store, channel)
            turns += 1
        return turns

    async def _take_turn(self, channel: Channel) -> datetime | None:
        """Read the newest stretch in which the talk has paused, and say when to look again."""
        if not await model_queue.is_wanted(self._store, channel):
            return None
        unread = await self._find_unread(channel)
        ready_at = {
            version: stretch.messages[-1].time + model_queue.MODEL_PAUSE
            for version, stretch in unread.stretches.items()
        }
        ready = [version for version, time in ready_at.items() if time <= now()]
        if not ready:
            return min(ready_at.values(), default=None)
        stretch = unread.stretches[ready[-1]]
        records = await self._learned_records(stretch, unread.latest)
        try:
            reply = await self._ask_within_budget(stretch)
        except EndpointError as error:
            await self._note(str(error))
            return now() + _RETRY
        if reply is None:
            await self._note("Today's budget cannot cover another request")
            return _next_midnight()
        if reply.needs_parts:
            return now()
        reply = self._model.hold_against(reply, stretch, records)
        if reply.disagreed:
            await model_queue.note_disagreement(self._store, channel)
        await self._note(reply.problem)
        if ready[-1] in (await self._find_unread(channel)).stretches:
            hashes = unread.latest.hashes
            if backlog := await reviews.save_review(self._store, channel, reply.review, hashes):
                await queue.announce(self._store, {channel: backlog})
        return now() + _RETRY if reply.problem else now()

    async def _learned_records(self, stretch: Stretch, latest: Latest) -> list[ItemRecord]:
        """The stored items will not do, as an earlier review may have shaped them."""
        placement_of = {placement.id: placement for placement in latest.placements}
        placements = [placement_of[message.id] for message in stretch.messages]
        return await self._find_records(stretch.messages, placements)

    async def _find_unread(self, channel: Channel) -> _Unread:
        """What expires today is left out, or each hour's expiry would make a new version."""
        state = await read_state(self._store, channel)
        since = state.oldest_kept(_next_midnight(), self._settings.retention_days)
        latest = await reviews.read_latest(self._store, channel, since, _LATEST_MESSAGES)
        stored = await reviews.stored_versions(self._store, channel)
        return _Unread(latest, await asyncio.to_thread(self._cut, latest, stored))

    def _cut(self, latest: Latest, stored: Container[str]) -> dict[str, Stretch]:
        stretches = cut_stretches(latest.messages, latest.placements)
        if latest.is_cut_short:
            stretches = stretches[_SHIFTING_STRETCHES:]
        since = now() - timedelta(days=self._settings.backfill_days)
        unread = {}
        for stretch in stretches:
            if stretch.messages[-1].time > since:
                for part in self._model.parts(stretch, stored):
                    unread[part.version(self._model.name)] = part
        return unread

    async def _ask_within_budget(self, stretch: Stretch) -> Reply | None:
        """The most that a request can take is set aside first, so that no worker overdraws."""
        day, taken = now(), 0
        prompt = await asyncio.to_thread(Prompt.of, stretch)
        most = prompt.total_tokens + self._settings.llm_output_tokens
        if await model_queue.spend(self._store, day, most) > self._settings.llm_daily_tokens:
            await model_queue.spend(self._store, day, -most)
            return None
        try:
            reply = await self._model.review(stretch)
            taken = reply.tokens
        finally:
            await model_queue.spend(self._store, day, taken - most)
        return reply

    async def _note(self, problem: str | None) -> None:
        if problem:
            metrics.log.warning("the language model did not read a stretch. %s", problem)
        await model_queue.note_problem(self._store, problem)


def _next_midnight() -> datetime:
    return now().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
