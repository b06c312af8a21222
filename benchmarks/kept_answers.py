"""What `search` costs with few kept answers and with ten times as many.

    python -m benchmarks.kept_answers CHAT ... [--sizes 5000 50000]

Each answer is two of 1,500 of the chats' messages, which are used over and over and encoded once.
It counts the CPU time of the gateway, the worker and Redis, which other work does not distort.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import median

import unbraid
from benchmarks.search_cost import empty_store, redis_ms
from tests.bot.memory import GENERAL, Bot, MemoryPlatform
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, ingest, keeping, kept, older
from unbraid.bot.store.item_records import checksum
from unbraid.bot.store.kept import KeptRecord
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease
from unbraid.bot.worker.worker import Worker
from unbraid.core.engine.engine import Engine
from unbraid.core.items import as_range
from unbraid.core.message import Message

_BATCH = 200
_QUERIES = 30
_TEXTS = 1500
_SETTINGS = Settings.model_construct(commands_per_minute=10_000)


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


async def encode(store: Store, engine: Engine, encodings: Mapping[str, bytes]) -> None:
    """As a worker would."""
    while taken := await keeping.take_unencoded(store, GENERAL, engine.fingerprint, _BATCH):
        by_record = {record: encodings[message.text] for record, message in taken.items()}
        await keeping.save_encodings(store, GENERAL, by_record)


async def measure(engine: Engine, messages: Sequence[Message], sizes: Sequence[int]) -> None:
    chance = random.Random(0)
    asked = [each.text for each in messages if each.text.endswith("?") and len(each.text) > 30]
    queries = [text[-120:].replace('"', "") for text in chance.sample(asked, _QUERIES)]
    pool = chance.sample(messages, _TEXTS)
    encodings = dict(zip((each.text for each in pool), engine.encode(pool), strict=True))
    async with empty_store() as store:
        platform = MemoryPlatform()
        bot = Bot(store, platform, Gateway(store, platform, _SETTINGS))
        await ingest.register(store, GENERAL)
        await older.begin(store, GENERAL, now() - timedelta(days=3650), now())
        for size in sizes:
            await fill(store, list(encodings), range(await kept.count(store, GENERAL), size))
            await encode(store, engine, encodings)
            working = asyncio.create_task(Worker(store, engine, _SETTINGS).run())
            await bot.ask(f"search {queries[0]}")
            costs = [await _cost(bot, query) for query in queries]
            working.cancel()
            await asyncio.wait([working])
            each = (await store.call("INFO", "memory"))["used_memory"] / size
            print(
                f"{size:,} kept, {each:,.0f} bytes each: a search takes a median of "
                f"{median(costs):.0f} ms of CPU, and at most {max(costs):.0f}",
                flush=True,
            )


async def _cost(bot: Bot, query: str) -> float:
    before = 1000 * time.process_time() + await redis_ms(bot.store)
    await bot.ask(f"search {query}")
    return 1000 * time.process_time() + await redis_ms(bot.store) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", nargs="+", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000])
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    messages = [each for path in options.chats for each in unbraid.read_chat(path).messages]
    spoken = [message for message in messages if message.text.strip() and not message.system]
    asyncio.run(measure(Engine.load(encoder=options.encoder, device="cpu"), spoken, options.sizes))


if __name__ == "__main__":
    main()
