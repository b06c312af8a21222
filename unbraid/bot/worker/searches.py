"""The worker's part in a search: what the query means."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Protocol

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import Store, loading, meanings
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.meanings import Meaning, Request
from unbraid.bot.telemetry import metrics
from unbraid.bot.worker.engine_thread import EngineThread
from unbraid.core.search import question_query
from unbraid.core.search.meaning import MeaningEncoder, query_vector

_POLL_SECONDS = 0.1
_OFFER_SECONDS = 15


class SearchEngine(Protocol):
    """What a search needs of the engine."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def encoder(self) -> MeaningEncoder: ...


async def serve_searches(store: Store, engine: SearchEngine, thread: EngineThread) -> None:
    """Answer requests until cancelled. The worker's own loop reports the troubles of Redis."""
    offered_until = 0.0
    while True:
        try:
            with suppress(*STORE_ERRORS):
                if offered_until - time.monotonic() < _OFFER_SECONDS / 2:
                    await meanings.offer(store, _OFFER_SECONDS)
                    offered_until = time.monotonic() + _OFFER_SECONDS
                while taken := await meanings.take(store):
                    ticket, request = taken
                    text = await _text_of(store, request)
                    meaning = await thread.run(partial(_meaning_of, text, engine))
                    await meanings.answer(store, ticket, meaning)
        except Exception as error:
            metrics.report("worker", error, "a search goes by its words alone")
        await asyncio.sleep(_POLL_SECONDS)


async def _text_of(store: Store, request: Request) -> str:
    """A question that was erased meanwhile has none."""
    if not request.question:
        return request.text
    stored = await loading.read_messages(store, Channel.parse(request.channel), [request.question])
    return "".join(question_query(question).text for question in stored.values())


def _meaning_of(text: str, engine: SearchEngine) -> Meaning:
    encoder = engine.encoder
    values = query_vector(encoder, text).tolist()
    return Meaning(tuple(values), encoder.name, engine.fingerprint, encoder.meaning_start)
