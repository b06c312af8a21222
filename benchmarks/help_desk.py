"""What `queue` and `search` cost in a small community and in one ten times its size.

    python -m benchmarks.help_desk FOLDER      # of chats, whose messages are used over and over

A gateway and a real worker fill a private Redis, which takes about ten minutes. The event loop's
longest stall is measured with the worker in another process.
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
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import set_state

CHANNELS = [Channel(SPACE, f"C{number}") for number in range(30)]
SETTINGS = Settings.model_construct(commands_per_minute=10_000)
COMMANDS = {
    "queue": ["queue"],
    "search": [
        "search peer cannot join channel",
        "search docker container exits after start",
        "search how to upgrade the chaincode version",
        'search "docker compose" error',
        "search network certificate is:answered",
    ],
}
QUEUE_KEYS = ("waiting_on_first_reply", "waiting_on_helpers", "waiting_on_asker")
ADDED_KEYS = {"queue": QUEUE_KEYS, "search": ("index", "terms", "sketches")}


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


async def timed(bot: Bot, command: str) -> tuple[float, float]:
    """The command's time, and the event loop's longest stall during it, in milliseconds."""
    began, longest = time.perf_counter(), 0.0
    asking = asyncio.create_task(bot.ask(command, channel=CHANNELS[0]))
    while not asking.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    assert "\n5. " in text_of(asking.result()), f"{command} shows too few results to compare"
    return 1000 * (time.perf_counter() - began), 1000 * longest


async def measure(url: str, messages: list[unbraid.Message], size: int) -> None:
    async with aclosing(await connect(url)) as store:
        await fill(store, messages, size)
        platform = MemoryPlatform(messages={channel: {} for channel in CHANNELS})
        bot = Bot(store, platform, Gateway(store, platform, SETTINGS))
        for channel in CHANNELS:
            await set_state(store, channel, read_from=now() - timedelta(days=30), read_until=now())
        gc.freeze()  # as the service does once it has started
        for name, commands in COMMANDS.items():
            times, stalls = zip(*[await timed(bot, each) for each in commands * 7], strict=True)
            keys = [key(channel, added) for channel in CHANNELS for added in ADDED_KEYS[name]]
            used = [await store.call("MEMORY", "USAGE", each, "SAMPLES", 0) or 0 for each in keys]
            total = size * len(CHANNELS)
            print(
                f"{total:,} messages, {name}: median {median(times):.0f} ms, longest stall "
                f"{max(stalls):.0f} ms, {sum(used) / total:.0f} bytes a message",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], help="a channel's")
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
