"""The faults that strike processes and connections.

The stand-ins' own `Faults` strike events and calls.
"""

import asyncio
import logging
import os
import random
import resource
import signal
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from benchmarks.service.installation import Installation, RedisKind
from benchmarks.service.processes import Process
from tests.servers import Server, SlotMove
from tests.standins import StandIn, until
from unbraid.bot.contract.events import Channel
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.keys import key

log = logging.getLogger(__name__)

LEASE_SECONDS = 3
_OF_PROCESSES = ("kill worker", "kill gateway", "kill scheduler", "pause worker", "hang worker")
_OF_ANY = ("fill redis", "drop sockets")
KINDS: dict[RedisKind, tuple[str, ...]] = {
    "single": (*_OF_PROCESSES, *_OF_ANY, "restart redis"),
    "replicated": (*_OF_PROCESSES, *_OF_ANY, "restart redis", "fail-over redis"),
    "cluster": (*_OF_PROCESSES, *_OF_ANY, "restart redis", "reshard redis"),
    "private": (*_OF_ANY, "kill redis", "kill run"),
}
_OUTLIVED = "ended during its job"


class Mishaps:
    """Each strikes a target that is up, and ends when the target may come back.

    `struck` counts them.
    """

    def __init__(
        self,
        installation: Installation,
        chats: Sequence[StandIn],
        channels: Sequence[Channel],
        seed: int,
    ):
        self._installation = installation
        self._chats = chats
        self._channels = channels
        self._seed = seed
        self._one_at_a_time = defaultdict(asyncio.Lock)
        self.struck = Counter()

    async def strike(self, kind: str, number: int, begun: asyncio.Event) -> None:
        """`begun` is set once the target is there to be struck, and messages should flow on."""
        verb, target = kind.split()
        rng = random.Random(f"{self._seed} {kind} {number}")
        async with self._one_at_a_time[target]:
            if target == "redis":
                begun.set()
                await self._strike_redis(verb, rng)
            elif target != "sockets":
                process = rng.choice(self._installation.of(target))
                await until(process.is_ready, f"a {target} to start", patience=120)
                begun.set()
                strikes = {"kill": self._kill, "pause": self._pause, "hang": self._hang}
                await strikes[verb](process, rng)
            else:
                await until(
                    lambda: all(chat.connected for chat in self._chats), "the gateways to connect"
                )
                begun.set()
                self._drop_sockets(forget_sessions=number % 2 == 0)
        self.struck[kind] += 1
        log.info("%s: over", kind)

    async def _kill(self, process: Process, rng: random.Random) -> None:
        await asyncio.sleep(rng.uniform(0.2, 1))
        process.kill()

    async def _pause(self, worker: Process, _: random.Random) -> None:
        """Stop a worker for twice its lease, until it is caught in a job and says so."""
        before = worker.output.count(_OUTLIVED)
        for _ in range(3):
            with suppress(TimeoutError):
                await until(self._is_a_lease_held, patience=LEASE_SECONDS)
            worker.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(2 * LEASE_SECONDS)
            worker.process.send_signal(signal.SIGCONT)
            with suppress(TimeoutError):
                await until(
                    lambda: worker.output.count(_OUTLIVED) > before, patience=2 * LEASE_SECONDS
                )
                self.struck["lease outlived"] += 1
                return

    async def _hang(self, worker: Process, _: random.Random) -> None:
        """Its engine never returns. Once it says so it gets SIGTERM, as from a supervisor."""
        worker.process.send_signal(signal.SIGUSR1)
        await until(lambda: "the engine hangs" in worker.output, patience=30 * LEASE_SECONDS)
        await asyncio.to_thread(worker.stop)

    async def _is_a_lease_held(self) -> bool:
        with suppress(*STORE_ERRORS):
            for channel in self._channels:
                if await self._installation.store.call("EXISTS", key(channel, "lease")):
                    return True
        return False

    async def _strike_redis(self, verb: str, rng: random.Random) -> None:
        strikes = {
            "restart": self._restart_redis,
            "fail-over": self._fail_over,
            "reshard": self._reshard,
            "fill": self._fill_disk,
            "kill": self._kill_redis,
        }
        await strikes[verb](rng)

    async def _fail_over(self, rng: random.Random) -> None:
        pair = self._installation.pair
        await until(pair.replica.is_following, "the replica to follow")
        await asyncio.sleep(rng.uniform(0.3, 1))
        pair.fail_over()
        await until(pair.replica.is_following, "the old primary to follow")

    async def _reshard(self, rng: random.Random) -> None:
        """Three channels move to another node, each with half its keys there for a second."""
        for channel in rng.sample(self._channels, min(3, len(self._channels))):
            move = SlotMove(self._installation.nodes, key(channel, "state"))
            move.begin()
            move.carry(move.keys_on(move.old)[::2])
            await asyncio.sleep(1)
            move.finish()

    async def _fill_disk(self, rng: random.Random) -> None:
        """For three seconds, a server's files cannot grow."""
        process = await self._redis_process(rng)
        _, most = resource.prlimit(process, resource.RLIMIT_FSIZE)
        resource.prlimit(process, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(process, resource.RLIMIT_FSIZE, (1, most))
        await asyncio.sleep(3)
        with suppress(ProcessLookupError):  # The private one ends, and is started again.
            resource.prlimit(process, resource.RLIMIT_FSIZE, (most, most))

    async def _kill_redis(self, rng: random.Random) -> None:
        os.kill(await self._redis_process(rng), signal.SIGKILL)

    async def _redis_process(self, rng: random.Random) -> int:
        if self._installation.nodes:
            return self._some_primary(rng).process.pid

        async def private_process() -> int | None:
            with suppress(*STORE_ERRORS):
                return (await self._installation.store.call("INFO"))["process_id"]
            return None

        return await until(private_process, "the private Redis to answer")

    def _some_primary(self, rng: random.Random) -> Server:
        pair = self._installation.pair
        return pair.primary if pair else rng.choice(self._installation.nodes)

    async def _restart_redis(self, rng: random.Random) -> None:
        """As after a power cut, it comes back without its last confirmed writes."""
        node = self._some_primary(rng)
        sizes = node.file_sizes()
        await asyncio.sleep(rng.uniform(0.3, 1))
        node.kill(back_to=sizes)
        await asyncio.sleep(rng.uniform(0.2, 2))
        node.start()
        await until(node.is_ready, "Redis to come back")

    def _drop_sockets(self, *, forget_sessions: bool) -> None:
        for chat in self._chats:
            if chat.name == "discord" and forget_sessions:
                chat.gateway.expire()
            chat.drop_sockets()
