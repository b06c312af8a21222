"""How cost grows with a channel's length, in a file and live.

python -m benchmarks.scaling FOLDER      # of chats with 100,200 spoken messages or more
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.speed import one_channel, seconds
from unbraid.bot.contract.events import Channel, Posted, Revision, Space
from unbraid.bot.contract.times import now
from unbraid.bot.ingest.intake import Intake
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.queue import lag
from unbraid.bot.worker.worker import Worker
from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message

SHORT, LONG, LIVE = 1000, 100_000, 100
_SPACE = Space("benchmark", "space")
# A child's peak memory would otherwise count this process's, which it starts as a copy of.
_REPORT_PEAK = """
import atexit, sys
def print_peak():
    print(*(x for x in open("/proc/self/status") if x.startswith("VmHWM")), file=sys.stderr)
atexit.register(print_peak)
from unbraid.cli.main import main
main()
"""


def whole_files(engine: Engine, messages: Sequence[Message]) -> None:
    tenths = [messages[at : at + LONG // 10] for at in range(0, LONG, LONG // 10)]
    tenth = sum(seconds(lambda each=each: engine.untangle(each)) for each in tenths) / 10
    whole = seconds(lambda: engine.untangle(messages[:LONG]))
    print(f"{LONG:,} messages: {whole:.1f} s, {whole / tenth:.1f} times the mean of its tenths")

    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for each in messages[:LONG]:
            row = {
                "id": each.id,
                "time": each.time.isoformat(),
                "author": each.author,
                "text": each.text,
            }
            print(json.dumps(row), file=file, flush=True)
        command = [
            sys.executable,
            "-c",
            _REPORT_PEAK,
            "untangle",
            file.name,
            "--encoder",
            "static",
            "--format",
            "jsonl",
            "-o",
            os.devnull,
        ]
        peak = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()[
            -2
        ]
    print(f"Peak memory of `unbraid untangle` on them: {int(peak) / 1024:.0f} MB")


class Service:
    """The real intake and worker, driven a step at a time."""

    def __init__(self, store: Store, engine: Engine) -> None:
        self._store, self._intake = store, Intake(store, 20_000, lambda channel: None)
        self._worker = Worker(store, engine, Settings())

    async def deliver(self, posts: Sequence[tuple[str, Message]]) -> float:
        """The seconds from the first message's arrival until all are placed."""
        started = time.perf_counter()
        for chunk in chunks(posts):
            events = [
                Posted(Channel(_SPACE, channel), Revision(message)) for channel, message in chunk
            ]
            await asyncio.gather(*map(self._intake.write, events))
        while (await lag(self._store))[0]:
            await self._worker.step()
        return time.perf_counter() - started


async def live(engine: Engine, messages: Sequence[Message], url: str) -> None:
    shift = now() - messages[-1].time
    messages = [replace(each, time=each.time + shift) for each in messages]
    async with aclosing(await connect(url)) as store:
        service = Service(store, engine)
        await service.deliver([("short", each) for each in messages[LONG - SHORT : LONG]])
        await service.deliver([("long", each) for each in messages[:LONG]])
        took: dict[str, list[float]] = {"short": [], "long": []}
        with patch.object(engine, "encode", wraps=engine.encode) as encode:
            for message in messages[LONG : LONG + LIVE]:
                for channel, times in took.items():
                    times.append(await service.deliver([(channel, message)]))
        encoded = sum(len(call.args[0]) for call in encode.call_args_list)
        print(
            "A live message, median: "
            f"{1000 * median(took['short']):.1f} ms after {SHORT:,} messages, "
            f"{1000 * median(took['long']):.1f} ms after {LONG:,}; {encoded} encodings for "
            f"{2 * LIVE} messages"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    messages, engine = one_channel(options.folder, LONG + LIVE), Engine.load(device=options.device)
    if len(messages) < LONG + LIVE:
        parser.error(f"{options.folder} holds only {len(messages):,} spoken messages")
    engine.untangle(messages[:SHORT])
    whole_files(engine, messages)
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        asyncio.run(live(engine, messages, url))


if __name__ == "__main__":
    main()
