"""Seeing from outside, at little cost, when messages reach Redis and their conversations."""

import asyncio
import time
from collections.abc import Sequence

from benchmarks.service.traffic import Room
from tests.standins import until
from unbraid.bot.store import Store, queue
from unbraid.bot.store.keys import key

_PATIENCE = 600
_HELD = """
local held = {}
for at, key in ipairs(KEYS) do held[at] = redis.call('HEXISTS', key, ARGV[at]) end
return held
"""

Sent = tuple[Room, str]


async def _held(store: Store, name: str, sent: Sequence[Sent]) -> list[int]:
    keys, ids = [key(room.id, name) for room, _ in sent], [id_ for _, id_ in sent]
    return await store.call("EVAL", _HELD, len(sent), *keys, *ids)


async def until_stored(store: Store, sent: Sent) -> None:
    await until(
        lambda: store.call("HEXISTS", key(sent[0].id, "messages"), sent[1]),
        "a message to be stored",
    )


async def until_placed(store: Store, sent: Sequence[Sent]) -> None:
    """Wait until the queue is empty and each channel's last message has its conversation."""
    last = list(dict(sent).items())

    async def is_done() -> bool:
        await asyncio.sleep(0.05)
        return not (await queue.lag(store))[0] and all(await _held(store, "placements", last))

    await until(is_done, "the worker to catch up", _PATIENCE)


class Stopwatch:
    """Times messages from being posted to having a conversation, to within 20 ms."""

    def __init__(self, store: Store):
        self._store = store
        self.waiting: dict[Sent, float] = {}
        self.seconds: list[float] = []

    def start(self, sent: Sent) -> None:
        self.waiting[sent] = time.monotonic()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(0.02)
            if waiting := list(self.waiting):
                for sent, is_placed in zip(
                    waiting, await _held(self._store, "placements", waiting), strict=True
                ):
                    if is_placed:
                        self.seconds.append(time.monotonic() - self.waiting.pop(sent))
