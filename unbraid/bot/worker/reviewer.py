"""The language model's own queue. No channel's lease is held here, so nothing waits for it."""

import asyncio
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
from unbraid.bot.worker.language_model import EndpointError, LanguageModel, Reply
from unbraid.core.items.llm.prompt import estimate_tokens
from unbraid.core.items.llm.stretches import Stretch, cut_stretches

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

    def __init__(self, store: Store, settings: ServiceSettings) -> None:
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
        try:
            reply = await self._ask_within_budget(unread.stretches[ready[-1]])
        except EndpointError as error:
            await self._note(str(error))
            return now() + _RETRY
        if reply is None:
            await self._note("Today's budget cannot cover another request")
            return _next_midnight()
        await self._note(reply.problem)
        if ready[-1] in (await self._find_unread(channel)).stretches:
            hashes = unread.latest.hashes
            if backlog := await reviews.save_review(self._store, channel, reply.review, hashes):
                await queue.announce(self._store, {channel: backlog})
        return now() + _RETRY if reply.problem else now()

    async def _find_unread(self, channel: Channel) -> _Unread:
        """What expires today is left out, or each hour's expiry would make a new version."""
        state = await read_state(self._store, channel)
        since = state.oldest_kept(_next_midnight(), self._settings.retention_days)
        latest = await reviews.read_latest(self._store, channel, since, _LATEST_MESSAGES)
        stretches = await asyncio.to_thread(self._cut, latest)
        stored = await reviews.stored_versions(self._store, channel)
        return _Unread(latest, {key: each for key, each in stretches.items() if key not in stored})

    def _cut(self, latest: Latest) -> dict[str, Stretch]:
        stretches = cut_stretches(latest.messages, latest.placements)
        if latest.is_cut_short:
            stretches = stretches[_SHIFTING_STRETCHES:]
        since = now() - timedelta(days=self._settings.backfill_days)
        recent = [each for each in stretches if each.messages[-1].time > since]
        return {stretch.version(self._model.name): stretch for stretch in recent}

    async def _ask_within_budget(self, stretch: Stretch) -> Reply | None:
        """The most that a request can take is set aside first, so that no worker overdraws."""
        day, taken = now(), 0
        most = await asyncio.to_thread(estimate_tokens, stretch) + self._settings.llm_output_tokens
        if await model_queue.spend(self._store, day, most) > self._settings.llm_daily_tokens:
            await model_queue.spend(self._store, day, -most)
            return None
        try:
            reply = await self._model.read(stretch)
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
