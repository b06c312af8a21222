"""The faults that strike processes and connections. The stand-ins' own `Faults` strike events and calls."""

import asyncio
import logging
import random
import signal
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from benchmarks.service.installation import Installation
from benchmarks.service.processes import Process
from tests.standins import StandIn, until
from unbraid.bot.contract.events import Channel
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.keys import key

log = logging.getLogger(__name__)

LEASE_SECONDS = 3
KINDS = (
    "kill worker",
    "kill gateway",
    "kill scheduler",
    "pause worker",
    "restart redis",
    "drop sockets",
)
_OUTLIVED = "ended during its turn"


class Mishaps:
    """Each strikes a target that is up, and ends when the target may come back. `struck` counts them."""

    def __init__(
        self,
        installation: Installation,
        chats: Sequence[StandIn],
        channels: Sequence[Channel],
        seed: int,
    ):
        self._installation, self._chats, self._channels, self._seed = (
            installation,
            chats,
            channels,
            seed,
        )
        self._one_at_a_time = defaultdict(asyncio.Lock)
        self.struck = Counter()

    async def strike(self, kind: str, number: int, begun: asyncio.Event) -> None:
        """`begun` is set once the target is there to be struck, and messages should flow on."""
        verb, target = kind.split()
        rng = random.Random(f"{self._seed} {kind} {number}")
        async with self._one_at_a_time[target]:
            if verb in ("kill", "pause"):
                process = rng.choice(self._installation.of(target))
                await until(process.is_ready, f"a {target} to start")
                begun.set()
                await (self._kill(process, rng) if verb == "kill" else self._pause(process))
            elif verb == "restart":
                begun.set()
                await self._restart_redis(rng)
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

    async def _pause(self, worker: Process) -> None:
        """Stop a worker for twice its lease, until it is caught in mid-turn and says so afterwards."""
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

    async def _is_a_lease_held(self) -> bool:
        with suppress(*STORE_ERRORS):
            for channel in self._channels:
                if await self._installation.store.call("EXISTS", key(channel, "lease")):
                    return True
        return False

    async def _restart_redis(self, rng: random.Random) -> None:
        """As after a power cut or a failover, it comes back without its last writes, which it had confirmed."""
        node = rng.choice(self._installation.nodes)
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
