"""The worker's part in a search: how near each hit is to the query in meaning."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from unbraid.bot.store import Store, meanings
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.model_thread import ModelThread
from unbraid.bot.worker.ranking import Ranker

_POLL_SECONDS = 0.1
_OFFER_SECONDS = 15


async def serve_searches(store: Store, engine: Ranker, thread: ModelThread) -> None:
    """Answer requests until cancelled. The worker's own loop reports the troubles of Redis."""
    offered_until = 0.0
    while True:
        try:
            with suppress(*STORE_ERRORS):
                if offered_until - time.monotonic() < _OFFER_SECONDS / 2:
                    await meanings.offer(store, _OFFER_SECONDS)
                    offered_until = time.monotonic() + _OFFER_SECONDS
                while request := await meanings.take(store):
                    groups = await meanings.read_encodings(store, request, engine.fingerprint)
                    cosines = await thread.run(partial(engine.similarities, request.text, groups))
                    await meanings.answer(store, request, cosines)
        except Exception as error:
            metrics.report("worker", error, "a search is ranked by its words alone")
        await asyncio.sleep(_POLL_SECONDS)
