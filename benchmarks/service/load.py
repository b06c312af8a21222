"""The load run: one gateway, Redis and worker under 1,000 channels. Linux only.

    OMP_NUM_THREADS=1 python -m benchmarks.service.load [CHAT ...] [--platform slack]

The chats give the words; without any, they are made up. The channel of rank k gets a share of 1/k
of the traffic.

Waves: the service and the bare engine are given the same messages, and bring all conversations up
to date before the next wave. Rates are messages for each CPU second, and the service's are those of
all its processes and Redis together. The first wave finds the channels empty, so the bare engine's
rate there is its rate on whole files.

Steady: messages arrive at random moments, whatever the service does, and twice a second somebody
asks `/untangle` in one of the 100 busiest channels.

Floods: a storm of reactions and an alerts channel, at each of their sizes. The platform's rate
limits are on for these, so Slack delivers no more than 30,000 events in all.
"""

import argparse
import asyncio
import itertools
import random
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.service import verdict, watching
from benchmarks.service.bare import Bare, cpu_seconds_of
from benchmarks.service.floods import Floods
from benchmarks.service.installation import Installation, installed
from benchmarks.service.processes import cpu_seconds, megabytes, peak_megabytes
from benchmarks.service.traffic import Cast, Room, made_up, script
from benchmarks.service.watching import Sent, Stopwatch
from tests.standins import PLATFORMS, stand_in, until
from unbraid.adapters.files import read_chat
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import loading
from unbraid.bot.store.state import read_state
from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message

_IN_FLIGHT = 250
_TIMED_EACH_SECOND = 20
_ASKS_EACH_SECOND = 2


class Load:
    def __init__(self, installation: Installation, rooms: Sequence[Room], engine: Engine):
        self._installation, self._store, self._rooms, self._bare = (
            installation,
            installation.store,
            rooms,
            Bare(engine),
        )
        self._rng = random.Random(0)
        self._shares = list(itertools.accumulate(1 / rank for rank in range(1, len(rooms) + 1)))

    def _say(self) -> Sent:
        (room,) = self._rng.choices(self._rooms, cum_weights=self._shares)
        return room, room.say().id

    def _cpu(self) -> Counter:
        parts = {each.role: each.process for each in self._installation.processes}
        parts["redis"] = self._installation.nodes[0].process
        return Counter({name: cpu_seconds(process) for name, process in parts.items()})

    async def waves(self, size: int, count: int) -> None:
        cpu, seconds, bare = Counter(), 0.0, 0.0
        for _ in range(count):
            before, start, sent = self._cpu(), time.monotonic(), []
            for at in range(size):
                if at >= 2 * _IN_FLIGHT and at % _IN_FLIGHT == 0:
                    await watching.until_stored(self._store, sent[-_IN_FLIGHT])
                sent.append(self._say())
            await watching.until_placed(self._store, sent)
            cpu, seconds = cpu + (self._cpu() - before), seconds + time.monotonic() - start
            bare += await asyncio.to_thread(
                cpu_seconds_of, partial(self._bare.take, await self._as_stored(sent))
            )
        total = size * count
        print(
            f"{count} x {size:,}: bare {total / bare:.0f}, "
            f"service {total / cpu.total():.0f} messages a CPU second, "
            f"ratio {bare / cpu.total():.2f}; "
            f"by the clock {total / seconds:.0f} a second; {_each(cpu, total)}",
            flush=True,
        )

    async def _as_stored(self, sent: Sequence[Sent]) -> dict[Room, list[Message]]:
        """The bare engine gets the messages as the adapter translated them."""
        ids = defaultdict(list)
        for room, id_ in sent:
            ids[room].append(id_)
        held = {
            room: await loading.read_messages(self._store, room.id, some)
            for room, some in ids.items()
        }
        return {room: [held[room][id_] for id_ in some] for room, some in ids.items()}

    async def compare(self) -> None:
        """The two did the same work only if they came to the same conversations."""
        expected = {
            room: list(placements.values()) for room, placements in self._bare.placements.items()
        }
        amiss = await verdict.placement_faults(self._store, expected)
        print(
            f"{len(expected):,} channels spoke; "
            f"differences from the bare engine: {dict(amiss) or 'none'}"
        )

    async def steady(self, rate: float, seconds: float) -> None:
        stopwatch, before, sent = Stopwatch(self._store), self._cpu(), []
        async with asyncio.TaskGroup() as tasks:
            timing, asking = (
                tasks.create_task(stopwatch.run()),
                tasks.create_task(self._ask(seconds)),
            )
            start = moment = time.monotonic()
            while (moment := moment + self._rng.expovariate(rate)) < start + seconds:
                await asyncio.sleep(moment - time.monotonic())
                sent.append(self._say())
                if self._rng.random() < _TIMED_EACH_SECOND / rate:
                    stopwatch.start(sent[-1])
            cpu = self._cpu() - before
            await watching.until_placed(self._store, sent)
            await until(lambda: not stopwatch.waiting)
            timing.cancel()
        half = len(stopwatch.seconds) // 2
        print(
            f"{rate:g} a second for {seconds:g} s: "
            f"to conversation {_spread(stopwatch.seconds)}, the later half "
            f"{_spread(stopwatch.seconds[half:])}; /untangle {_spread(asking.result())}; "
            f"cores: {', '.join(f'{name} {used / seconds:.2f}' for name, used in cpu.items())}",
            flush=True,
        )

    async def _ask(self, seconds: float) -> list[float]:
        asked = []
        for room in random.Random(1).choices(self._rooms[:100], k=int(seconds * _ASKS_EACH_SECOND)):
            asked.append(asyncio.create_task(room.untangle("")))
            await asyncio.sleep(1 / _ASKS_EACH_SECOND)
        return await asyncio.gather(*asked)


def _each(cpu: Counter, messages: int) -> str:
    return "ms a message: " + ", ".join(
        f"{name} {1000 * used / messages:.2f}" for name, used in cpu.items()
    )


def _spread(seconds: Sequence[float]) -> str:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return f"p50 {cuts[49]:.2f} s, p99 {cuts[98]:.2f} s (of {len(seconds)})"


async def run(lines: Sequence[Message], engine: Engine, options: argparse.Namespace) -> None:
    async with stand_in(options.platform, rate_limits=False) as chat:
        cast, step = Cast(chat, lines), len(lines) // options.channels + 1
        rooms = [
            Room(cast, f"room-{at}", script(lines, at * step)) for at in range(options.channels)
        ]
        cheering = {n: Room(cast, f"cheers-{n}", script(lines, 0)) for n in options.reactions}
        alerting = {n: Room(cast, f"alerts-{n}", script(lines, 0)) for n in options.alerts}
        async with installed([chat], {"UNBRAID_ENCODER": engine.encoder.name}) as installation:
            store, load = installation.store, Load(installation, rooms, engine)

            async def is_read() -> bool:
                return bool((await read_state(store, rooms[-1].id)).read_until)

            await until(is_read, "the first reading of history")
            empty = (await store.call("INFO", "memory"))["used_memory"]
            for size, count in options.waves:
                await load.waves(size, count)
            await load.compare()
            for rate in options.rates:
                await load.steady(rate, options.seconds)

            said = [message for room in rooms for message in room.messages.values()]
            used = (await store.call("INFO", "memory"))["used_memory"] - empty
            text = statistics.fmean(len(each.text.encode()) for each in said)
            print(
                f"Redis: {used / len(said):.0f} bytes for each of {len(said):,} messages, "
                f"{text:.0f} of them text"
            )
            for each in installation.processes:
                held, peak = megabytes(each.process), peak_megabytes(each.process)
                print(f"{each.role}: {held:.0f} MB, and {peak:.0f} at its peak with its files")

            floods = Floods(installation, quiet=rooms[0])
            chat.limits.lifted = False
            for size, room in cheering.items():
                await floods.reactions(room, size)
            for size, room in alerting.items():
                await floods.alerts(room, size)


def _wave(text: str) -> tuple[int, int]:
    count, _, size = text.partition("x")
    return int(size), int(count)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chats", nargs="*", type=Path)
    parser.add_argument("--platform", choices=PLATFORMS, default="slack")
    parser.add_argument("--encoder", choices=("static", "multilingual"), default="static")
    parser.add_argument("--channels", type=int, default=1000)
    waves = [(40_000, 1), (5000, 1), (500, 2), (10, 20)]
    parser.add_argument("--waves", type=_wave, nargs="+", default=waves, metavar="COUNTxSIZE")
    parser.add_argument(
        "--rates", type=float, nargs="*", default=[12, 116], help="steady messages a second"
    )
    parser.add_argument("--seconds", type=float, default=60, help="for each steady rate")
    parser.add_argument("--reactions", type=int, nargs="*", default=[200, 2000], metavar="SIZE")
    parser.add_argument("--alerts", type=int, nargs="*", default=[1000, 10_000], metavar="SIZE")
    options, settings = parser.parse_args(), Settings()
    spoken = [
        each for path in options.chats for each in read_chat(path).messages if each.text.strip()
    ]
    lines = [each for each in spoken if not each.system] or made_up(20_000, 0)
    base = settings.multilingual
    engine = Engine.load(
        encoder=options.encoder, model=settings.model, device=settings.device, base=base
    )
    asyncio.run(run(lines, engine, options))


if __name__ == "__main__":
    main()
