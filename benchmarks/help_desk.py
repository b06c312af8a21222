"""What `queue` costs in a small community and in one ten times its size.

    python -m benchmarks.help_desk FOLDER      # of chats, whose messages are used over and over

A gateway and a real worker, in another process, fill a private Redis. The cost is counted in CPU
time and in Redis commands, which other work on the machine does not distort.
"""

import argparse
import asyncio
import gc
import multiprocessing
import tempfile
import time
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import unbraid
from tests.bot.memory import SPACE, Bot, MemoryPlatform, text_of
from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect, ingest, queue
from unbraid.bot.store.state import set_state

CHANNELS = [Channel(SPACE, f"C{number}") for number in range(3)]
SETTINGS = Settings.model_construct(commands_per_minute=10_000)
REPEATS = 9


def work(url: str) -> None:
    from unbraid.bot.worker.worker import Worker
    from unbraid.core.engine.engine import Engine

    async def run() -> None:
        await Worker(await connect(url), Engine.load(device="cpu"), SETTINGS).run()

    asyncio.run(run())


async def fill(store: Store, messages: list[unbraid.Message], size: int) -> None:
    """Each channel gets `size` messages, spread over 25 days."""
    supply, start = cycle(messages), now() - timedelta(days=25)
    for channel in CHANNELS:
        revisions = []
        for number, message in enumerate(islice(supply, size)):
            posted = start + timedelta(days=25) * number / size
            renewed = replace(message, id=f"{number:019}", time=posted, reply_to=None, thread=None)
            revisions.append(Revision(renewed))
        await ingest.put(store, channel, revisions, SETTINGS.retention_days)
    for channel in CHANNELS:
        await queue.settle(store, channel)


async def redis_commands(store: Store) -> int:
    """How many Redis has run, those of scripts included."""
    return int((await store.client.info("stats"))["total_commands_processed"])


async def measure(url: str, messages: list[unbraid.Message], size: int) -> None:
    async with aclosing(await connect(url)) as store:
        await fill(store, messages, size)
        platform = MemoryPlatform(messages={channel: {} for channel in CHANNELS})
        bot = Bot(store, platform, Gateway(store, platform, SETTINGS))
        for channel in CHANNELS:
            await set_state(store, channel, read_from=now() - timedelta(days=30), read_until=now())
        gc.freeze()  # as the service does once it has started
        times, commands = [], []
        for _ in range(REPEATS):
            before, began = await redis_commands(store), time.process_time()
            answer = await bot.ask("queue", channel=CHANNELS[0])
            times.append(1000 * (time.process_time() - began))
            commands.append(await redis_commands(store) - before)
        print(
            f"{size * len(CHANNELS):,} messages: {median(times):.0f} ms of the gateway's CPU, "
            f"{median(commands)} Redis commands. {text_of(answer).splitlines()[1]}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 5000], help="a channel's")
    options = parser.parse_args()
    messages = []
    for file in sorted(options.folder.glob("*.jsonl")):
        messages += [message for message in unbraid.read_chat(file).messages if not message.system]
    for size in options.sizes:
        with (
            tempfile.TemporaryDirectory() as folder,
            private_redis(Path(folder), durable=False) as url,
        ):
            worker = multiprocessing.get_context("spawn").Process(target=work, args=(url,))
            worker.start()
            try:
                asyncio.run(measure(url, messages, size))
            finally:
                worker.kill()


if __name__ == "__main__":
    main()
