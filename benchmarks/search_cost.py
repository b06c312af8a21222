"""What a search costs at two sizes, and what the index costs in a channel of similar alerts.

    python -m benchmarks.search_cost searches FOLDER    # of chats
    python -m benchmarks.search_cost alerts

Both count CPU time and bytes, which other work on the machine does not distort. For `searches`, a
real worker reads one channel, and Redis copies it to 29 more.
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import unbraid
from tests.bot.memory import SPACE
from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect, ingest, queue
from unbraid.bot.store.keys import declared_for, key
from unbraid.bot.views.search import Scope, Searcher
from unbraid.bot.worker.worker import Worker
from unbraid.core.engine.engine import Engine
from unbraid.core.search import SearchQuery

CHANNELS = [Channel(SPACE, f"C{number}") for number in range(30)]
QUERIES = (
    "peer cannot join channel",
    "docker container exits after start",
    "how to upgrade the chaincode version",
    '"docker compose" error',
    "network certificate is:answered",
    "is:open",
)
DAYS = 30


@asynccontextmanager
async def empty_store() -> AsyncIterator[Store]:
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        async with aclosing(await connect(url)) as store:
            yield store


async def redis_ms(store: Store) -> float:
    info = await store.call("INFO", "cpu")
    return 1000 * (info["used_cpu_sys"] + info["used_cpu_user"])


async def index_bytes(store: Store) -> int:
    names = [key(CHANNELS[0], name) for name in ("index", "terms", "sketches")]
    return sum([await store.call("MEMORY", "USAGE", each, "SAMPLES", 0) or 0 for each in names])


def spread(messages: list[unbraid.Message], size: int) -> list[Revision]:
    """So many of them, over the last 25 days."""
    start, revisions = now() - timedelta(days=25), []
    for number, message in enumerate(islice(cycle(messages), size)):
        posted = start + timedelta(days=25) * number / size
        renewed = replace(message, id=f"{number:019}", time=posted, reply_to=None, thread=None)
        revisions.append(Revision(renewed))
    return revisions


async def searches(engine: Engine, messages: list[unbraid.Message], size: int) -> None:
    async with empty_store() as store:
        working = asyncio.create_task(Worker(store, engine, Settings.model_construct()).run())
        await ingest.put(store, CHANNELS[0], spread(messages, size), DAYS)
        await queue.settle(store, CHANNELS[0])
        for channel in CHANNELS[1:]:
            for name in declared_for("channel"):
                await store.call("COPY", key(CHANNELS[0], name), key(channel, name))

        costs: dict[str, list[float]] = {}
        for words in QUERIES * 5:
            before = 1000 * time.process_time() + await redis_ms(store)
            results = await Searcher(store, DAYS).find(SearchQuery.parse(words), Scope(CHANNELS))
            after = 1000 * time.process_time() + await redis_ms(store)
            assert len(results.groups) >= 5, f"{words} finds too little to compare"
            costs.setdefault(words, []).append(after - before)
        working.cancel()
        await asyncio.wait([working])
        each = await index_bytes(store) / size
        print(f"{size * len(CHANNELS):,} messages, {each:.0f} bytes of index each")
        for words, own in costs.items():
            print(f"  {median(own):4.0f} ms of CPU: {words}", flush=True)


async def alerts(size: int) -> None:
    said = []
    for number in range(997):
        text = f"[FIRING] DiskAlmostFull on db-{number % 40}.prod: /var is {90 + number % 9}% full"
        said.append(unbraid.Message("", now(), "pager", text, bot=True))
    revisions, timed = spread(said, size), 200
    async with empty_store() as store:
        await ingest.put(store, CHANNELS[0], revisions[:-timed], DAYS)
        await store.call("CONFIG", "SET", "appendonly", "yes")
        while (await store.call("INFO", "persistence"))["aof_rewrite_in_progress"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        logged = (await store.call("INFO", "persistence"))["aof_current_size"]
        before = await redis_ms(store)
        for revision in revisions[-timed:]:
            await ingest.put(store, CHANNELS[0], [revision], DAYS)
        adding = (await redis_ms(store) - before) / timed
        written = ((await store.call("INFO", "persistence"))["aof_current_size"] - logged) / timed

        await store.call("CONFIG", "RESETSTAT")
        before = await redis_ms(store)
        await ingest.expire(store, CHANNELS[0], now() + timedelta(days=7), DAYS)
        expiring = await redis_ms(store) - before
        steps = (await store.call("INFO", "commandstats"))["cmdstat_evalsha"]["calls"]
        gone = size - await store.call("HLEN", key(CHANNELS[0], "messages"))
        print(
            f"{size:,} alerts: one more takes {adding:.2f} ms of Redis and writes {written:,.0f} "
            f"bytes; {gone:,} expire in {steps} steps, at {expiring / gone:.2f} ms each",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["searches", "alerts"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    if options.what == "alerts":
        for size in (10_000, 100_000):
            asyncio.run(alerts(size))
        return
    engine, messages = Engine.load(encoder=options.encoder, device="cpu"), []
    for file in sorted(options.folder.glob("*.jsonl")):
        messages += [message for message in unbraid.read_chat(file).messages if not message.system]
    for size in (1000, 10_000):
        asyncio.run(searches(engine, messages, size))


if __name__ == "__main__":
    main()
