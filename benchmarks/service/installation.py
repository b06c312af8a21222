"""Redis, gateways, workers and schedulers on loopback, for the length of a block."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from benchmarks.service.processes import Process
from tests.servers import ReplicatedPair, Server, replicated_pair, servers
from tests.standins import StandIn, until
from unbraid.bot.runtime.redis_server import PrivateRedis
from unbraid.bot.store import Store, connect

RedisKind = Literal["single", "replicated", "cluster", "private"]

_ROLES = ("gateway", "worker", "scheduler")


@dataclass
class Installation:
    """`crashes` holds the last words of each process that ended of itself while Redis was there."""

    store: Store = field(init=False)
    nodes: list[Server] = field(default_factory=list)
    pair: ReplicatedPair | None = None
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
                    if status >= 0 and not each.was_stopped and "Redis at" not in each.output:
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
    redis: RedisKind = "single",
    without: str | None = None,
) -> AsyncIterator[Installation]:
    """Run `copies` of each role until they are ready. A private Redis has one `unbraid run`.

    Each gateway holds one Discord shard and a Slack socket.
    """
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installation = Installation()
        url = await _start_redis(stack, installation, redis, folder)
        shared = {"UNBRAID_HTTP_PORT": "0", "UNBRAID_DISCORD_SHARD_COUNT": str(copies)}
        shared |= {"UNBRAID_DATA_DIR": str(folder)} if redis == "private" else {"REDIS_URL": url}
        for chat in chats:
            shared |= chat.environment

        for role in ("run",) if redis == "private" else _ROLES:
            for copy in range(copies):
                own = {**shared, "UNBRAID_DISCORD_SHARD_ID": str(copy), **settings}
                process = Process(role, folder / f"{role}-{copy}.log", own, without)
                installation.processes.append(process)
                process.start()
                stack.callback(process.stop if role == "run" else process.kill)
        stack.callback(asyncio.create_task(installation.supervise()).cancel)

        def is_up() -> bool:
            if installation.crashes:
                raise RuntimeError(installation.crashes[0])
            are_ready = all(process.is_ready() for process in installation.processes)
            return are_ready and all(chat.connected for chat in chats)

        await until(is_up, "the processes to start", patience=120)
        installation.store = await stack.enter_async_context(aclosing(await connect(url)))
        yield installation


async def _start_redis(
    stack: AsyncExitStack, installation: Installation, kind: RedisKind, folder: Path
) -> str:
    """Start the servers, unless Unbraid does so itself, and give the URL."""
    if kind == "private":
        return PrivateRedis(folder).url
    # A rewrite would come at no fixed moment, and `mishaps` cuts the end off the file.
    no_rewrites = ("--auto-aof-rewrite-percentage", 0)
    if kind == "replicated":
        pair = await stack.enter_async_context(replicated_pair(folder, *no_rewrites))
        installation.pair, installation.nodes = pair, [pair.primary, pair.replica]
        return pair.url
    count = 3 if kind == "cluster" else 1
    installation.nodes = await stack.enter_async_context(servers(folder, count, *no_rewrites))
    return installation.nodes[0].url
