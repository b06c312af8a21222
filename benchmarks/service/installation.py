"""Redis, gateways, workers and schedulers on loopback, for the length of a block."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.service.processes import Process
from tests.servers import Server, servers
from tests.standins import StandIn, until
from unbraid.bot.store import Store, connect

_ROLES = ("gateway", "worker", "scheduler")


@dataclass
class Installation:
    """`crashes` holds the last words of each process that ended of itself while Redis was there."""

    nodes: list[Server]
    store: Store
    processes: list[Process] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)

    def of(self, role: str) -> list[Process]:
        return [each for each in self.processes if each.role == role]

    @property
    def logs(self) -> str:
        return "".join(each.log.read_text(errors="replace") for each in self.processes)

    async def supervise(self) -> None:
        """Start again whatever ends, as a service manager does."""
        while True:
            await asyncio.sleep(0.5)
            for each in self.processes:
                if (status := each.process.poll()) is not None:
                    if status >= 0 and "Redis at" not in each.output:
                        self.crashes.append(
                            f"{each.role} ended with {status}: {each.output[-500:]}"
                        )
                    each.start()


@asynccontextmanager
async def installed(
    chats: Sequence[StandIn],
    settings: Mapping[str, str],
    *,
    copies: int = 1,
    nodes: int = 1,
    without: str | None = None,
) -> AsyncIterator[Installation]:
    """Run `copies` of each role until they are ready. Each gateway holds one Discord shard and a Slack socket."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A rewrite would come at no fixed moment, and `mishaps` cuts the end off the file.
        started = await stack.enter_async_context(
            servers(folder, nodes, "--auto-aof-rewrite-percentage", 0)
        )
        store = await stack.enter_async_context(aclosing(await connect(started[0].url)))
        installation = Installation(started, store)

        shared = {
            "REDIS_URL": started[0].url,
            "UNBRAID_HTTP_PORT": "0",
            "UNBRAID_DISCORD_SHARD_COUNT": str(copies),
        }
        for chat in chats:
            shared |= chat.environment
        for role in _ROLES:
            for copy in range(copies):
                own = {**shared, "UNBRAID_DISCORD_SHARD_ID": str(copy), **settings}
                installation.processes.append(
                    process := Process(role, folder / f"{role}-{copy}.log", own, without)
                )
                process.start()
                stack.callback(process.kill)
        stack.callback(asyncio.create_task(installation.supervise()).cancel)

        def is_up() -> bool:
            if installation.crashes:
                raise RuntimeError(installation.crashes[0])
            return all(each.is_ready() for each in installation.processes) and all(
                chat.connected for chat in chats
            )

        await until(is_up, "the processes to start", patience=120)
        yield installation
