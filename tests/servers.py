"""Redis servers on loopback ports, alone or as a cluster, that can be killed and started again."""

import os
import socket
import subprocess
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import redis

from tests.standins import until
from unbraid.bot.runtime.redis_server import find_server

PASSWORD = "loopback-redis-password"
_SLOTS = 16384


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


class Server:
    """One server with a password and an append-only file."""

    def __init__(self, folder: Path, port: int, *options: object):
        self.folder, self.port = folder, port
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{port}"
        own = (
            "--bind",
            "127.0.0.1",
            "--port",
            port,
            "--requirepass",
            PASSWORD,
            "--dir",
            folder,
            "--save",
            "",
        )
        self._command = [find_server(), *map(str, (*own, "--appendonly", "yes", *options))]
        folder.mkdir()

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)

    def file_sizes(self) -> dict[Path, int]:
        return {path: path.stat().st_size for path in self.folder.rglob("*.aof")}

    def kill(self, back_to: dict[Path, int] | None = None) -> None:
        """With earlier `file_sizes`, all that it wrote since is lost, as in a power cut."""
        self.process.kill()
        self.process.wait()
        for path, size in (back_to or {}).items():
            os.truncate(path, size)

    def ask(self, *command: object):
        """The answer to a command, or None while the server gives none."""
        with suppress(redis.RedisError), redis.Redis.from_url(self.url, protocol=2) as client:
            return client.execute_command(*command)
        return None

    def is_ready(self) -> bool:
        in_cluster = "--cluster-enabled" in self._command
        return bool(self.ask("PING")) and (
            not in_cluster or "state:ok" in str(self.ask("CLUSTER", "INFO"))
        )


@asynccontextmanager
async def servers(folder: Path, count: int = 1, *options: object) -> AsyncIterator[list[Server]]:
    """One server, or a cluster of `count` primaries."""
    ports, nodes = free_ports(2 * count), []
    buses = ports[count:]
    with ExitStack() as stack:
        for port, bus in zip(ports, buses, strict=False):
            cluster = ("--cluster-enabled", "yes", "--cluster-port", bus) if count > 1 else ()
            nodes.append(node := Server(folder / f"redis-{port}", port, *cluster, *options))
            node.start()
            stack.callback(node.kill)
        await until(lambda: all(node.ask("PING") for node in nodes), "Redis to start")
        for at, node in enumerate(nodes if count > 1 else ()):
            node.ask(
                "CLUSTER", "ADDSLOTS", *range(at * _SLOTS // count, (at + 1) * _SLOTS // count)
            )
            node.ask("CLUSTER", "MEET", "127.0.0.1", ports[0], buses[0])
        await until(lambda: all(node.is_ready() for node in nodes), "the cluster to form")
        yield nodes
