"""What `search` costs with few kept answers and with ten times as many.

    python -m benchmarks.kept_answers CHAT ... [--sizes 5000 50000]

Each answer is two of the chats' messages, which are used over and over, and takes the path of a
year's history into the store. A real worker, in another process, gives them their vectors.
"""

import argparse
import asyncio
import multiprocessing
import random
import tempfile
import time
from collections.abc import Sequence
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from statistics import median

import unbraid
from tests.bot.memory import GENERAL, Bot, MemoryPlatform, eventually
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect, ingest, kept, older
from unbraid.bot.store.item_records import checksum
from unbraid.bot.store.kept import KeptRecord
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease
from unbraid.core.items import as_range
from unbraid.core.message import Message

_BATCH = 200
_QUERIES = 40
_SETTINGS = Settings.model_construct(commands_per_minute=10_000)


def work(url: str) -> None:
    from unbraid.bot.worker.worker import Worker
    from unbraid.core.engine.engine import Engine

    async def run() -> None:
        await Worker(await connect(url), Engine.load(device="cpu"), _SETTINGS).run()

    asyncio.run(run())


async def fill(store: Store, texts: Sequence[str], numbers: range) -> None:
    """A pair for each number, ten minutes older than the last."""
    lease = Lease("older_lease", GENERAL, "benchmark", 3_600_000)
    await lease.acquire(store)
    for batch in ingest.chunks(numbers, _BATCH):
        pairs = [(_message(texts, 2 * at + 1), _message(texts, 2 * at)) for at in batch]
        await older.offer(
            store, lease, [Revision(one) for pair in pairs for one in pair], now(), now()
        )
        for question, answer in pairs:
            opening, checksums = as_range(question), {question.id: checksum(question)}
            alone = KeptRecord((question.id,), "ask", (opening,), opening, None, checksums, True)
            await kept.keep(store, GENERAL, alone.answered_by(answer), NEVER)
    await store.call("UNLINK", key(GENERAL, "older"))


def _message(texts: Sequence[str], number: int) -> Message:
    posted = now() - timedelta(days=31, minutes=5 * number)
    return Message(f"{number:019}", posted, f"user{number % 500}", texts[-number % len(texts)])


async def measure(url: str, texts: Sequence[str], sizes: Sequence[int]) -> None:
    asked = [text for text in texts if text.endswith("?") and 30 < len(text) < 120]
    queries = [text.replace('"', "") for text in random.Random(0).sample(asked, _QUERIES)]
    async with aclosing(await connect(url)) as store:
        platform = MemoryPlatform()
        bot = Bot(store, platform, Gateway(store, platform, _SETTINGS))
        await ingest.register(store, GENERAL)
        await older.begin(store, GENERAL, now() - timedelta(days=3650), now())
        for size in sizes:
            await fill(store, texts, range(await kept.count(store, GENERAL), size))
            worker = multiprocessing.get_context("spawn").Process(target=work, args=[url])
            worker.start()
            try:
                await _until_encoded(store)
                await _time(bot, queries)
            finally:
                worker.kill()


async def _until_encoded(store: Store) -> None:
    async def is_done() -> bool:
        await asyncio.sleep(2)
        return not await store.call("ZCOUNT", kept_timetable, "-inf", "+inf")

    kept_timetable = key("timetables", kept.FOR_WORKERS.name)
    await kept.announce_kept(store, GENERAL)
    await eventually(is_done, 7200)


async def _time(bot: Bot, queries: Sequence[str]) -> None:
    store, seconds = bot.store, []
    await bot.ask(f"search {queries[0]}")
    before, cpu = await store.call("INFO"), time.process_time()
    for query in queries:
        began = time.perf_counter()
        await bot.ask(f"search {query}")
        seconds.append(time.perf_counter() - began)
    after, cpu = await store.call("INFO"), time.process_time() - cpu
    redis = sum(after[name] - before[name] for name in ("used_cpu_user", "used_cpu_sys"))
    total = await kept.count(store, GENERAL)
    print(
        f"{total:,} kept: search takes a median of {1000 * median(seconds):.0f} ms; of CPU, "
        f"{1000 * cpu / len(queries):.0f} ms in the gateway and {1000 * redis / len(queries):.0f} "
        f"ms in Redis; {after['used_memory'] / total:,.0f} bytes an answer",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", nargs="+", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000])
    options = parser.parse_args()
    messages = [each for path in options.chats for each in unbraid.read_chat(path).messages]
    texts = [message.text for message in messages if message.text.strip() and not message.system]
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        asyncio.run(measure(url, texts, options.sizes))


if __name__ == "__main__":
    main()
