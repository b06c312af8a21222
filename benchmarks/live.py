"""What one new message costs: in a `Stream`, and through Redis and one worker.

python -m benchmarks.live FOLDER [--encoder multilingual]    # 45,000 spoken messages or more
"""

import argparse
import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import unbraid
from benchmarks.scaling import Service
from benchmarks.speed import one_channel, seconds
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.store import connect
from unbraid.bot.worker import reading_plan
from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message

BULK, LIVE = 4000, 300
CHANNELS, HISTORY, ROUNDS = 64, 600, 10


def stream(messages: Sequence[Message], encoder: str) -> None:
    history, later = messages[:BULK], messages[BULK : BULK + LIVE]
    running = unbraid.Stream(encoder=encoder)
    bulk = seconds(lambda: running.extend(history)) / BULK
    live = seconds(lambda: [running.add(each) for each in later]) / LIVE
    print(
        f"Stream.add: {1000 * live:.2f} ms, as much as {live / bulk:.1f} messages "
        f"of {1e6 * bulk:.0f} microseconds in bulk"
    )


async def through_redis(messages: Sequence[Message], url: str, encoder: str) -> None:
    """Each channel in turn gets one message, and the next is sent only when that is placed."""
    size = HISTORY + 2 * ROUNDS
    runs = {}
    for channel in range(CHANNELS):
        run = messages[channel * size : (channel + 1) * size]
        runs[str(channel)] = [
            replace(each, time=now() - (run[-1].time - each.time)) for each in run
        ]
    async with aclosing(await connect(url)) as store:
        service = Service(store, Engine.load(encoder=encoder, device="cpu"))
        await service.deliver(
            [(name, each) for name, run in runs.items() for each in run[:HISTORY]]
        )
        alone = together = 0.0
        for step in range(HISTORY, HISTORY + ROUNDS):
            for name, run in runs.items():
                alone += await service.deliver([(name, run[step])])
        for step in range(HISTORY + ROUNDS, size):
            together += await service.deliver([(name, run[step]) for name, run in runs.items()])
    count = CHANNELS * ROUNDS
    print(
        f"Through Redis, over {CHANNELS} channels: {count / alone:.0f} messages a second one at a "
        f"time, and {count / together:.0f} when every channel has one waiting"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", default="static")
    options = parser.parse_args()
    messages = one_channel(options.folder, 45_000)
    stream(messages, options.encoder)
    # Items are read 20 seconds after a burst. That is left out, by waiting longer.
    with (
        patch.object(reading_plan, "READ_AFTER_SECONDS", 3600),
        tempfile.TemporaryDirectory() as folder,
        private_redis(Path(folder), durable=False) as url,
    ):
        asyncio.run(through_redis(messages, url, options.encoder))


if __name__ == "__main__":
    main()
