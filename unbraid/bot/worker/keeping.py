"""A worker's part in kept answers: finding them in older history, and giving them vectors."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.store import Store, keeping, kept, older
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.state import read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.engine_thread import EngineHungError, EngineThread
from unbraid.bot.worker.ranking import Ranker
from unbraid.core.items import Reader
from unbraid.core.items.status import decide_items
from unbraid.core.message import Message

_POLL_SECONDS = 0.5
# If its worker has not finished a step by then, another takes the channel.
_TAKEN_FOR = timedelta(minutes=1)
_ENCODED_AT_ONCE = 200
# A batch that was begun this often, and never ended, may be what kills its workers.
_MOST_ATTEMPTS = 3


class Keeper:
    """Each step is one job for the engine's thread, so the live channels have their turns."""

    def __init__(self, store: Store, engine: Ranker, reader: Reader, thread: EngineThread) -> None:
        self._store = store
        self._engine = engine
        self._reader = reader
        self._thread = thread

    async def run(self) -> None:
        """Work until cancelled. The worker's own loop reports the troubles of Redis."""
        while True:
            try:
                if await self._visit_due():
                    continue
            except STORE_ERRORS:
                pass
            except Exception as error:
                metrics.report("worker", error, "some kept answers are found by their words alone")
            await asyncio.sleep(_POLL_SECONDS)

    async def _visit_due(self) -> bool:
        store, timetable = self._store, kept.FOR_WORKERS
        due = await timetable.due(store, now())
        for channel, seen in due:
            retry_at = now() + _TAKEN_FOR
            if await timetable.move(store, channel, seen, retry_at):
                has_worked = await self._encode(channel) or await self._read_batch(channel)
                await timetable.move(store, channel, retry_at, now() if has_worked else None)
        return bool(due)

    async def _encode(self, channel: Channel) -> bool:
        store, fingerprint = self._store, self._engine.fingerprint
        by_record = await keeping.take_unencoded(store, channel, fingerprint, _ENCODED_AT_ONCE)
        if not by_record:
            return False
        encodings = await self._thread.run(partial(self._engine.encode, [*by_record.values()]))
        await keeping.save_encodings(store, channel, dict(zip(by_record, encodings, strict=True)))
        await kept.for_gateways(channel.space.platform).put(store, channel, now())
        return True

    async def _read_batch(self, channel: Channel) -> bool:
        batch = await older.take(self._store, channel)
        if batch is None:
            return False
        found = None
        if batch.attempts <= _MOST_ATTEMPTS:
            try:
                found = await self._thread.run(partial(self._find_items, batch.messages))
            except EngineHungError:
                raise
            except Exception as error:
                metrics.report("reader", error, f"some older history of {channel} is left out")
        # Those that are stored have their corrections, and were dealt with at the start.
        until = (await read_state(self._store, channel)).older_until or NEVER
        wanted = [item for item in found or () if item.started <= until]
        await keeping.keep_solved(self._store, channel, wanted, batch.asked)
        await older.finish(self._store, channel, batch, failed=found is None)
        return True

    def _find_items(self, messages: Sequence[Message]) -> list[StoredItem]:
        if not messages:
            return []
        placements = self._engine.untangle(messages)
        by_id = {message.id: message for message in messages}
        records = decide_items(self._reader.read(messages, placements), by_id, placements)
        return [StoredItem.of(record, by_id) for record in records]
