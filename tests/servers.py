"""Redis servers on loopback ports, alone or as a cluster, that can be killed and started again."""

import asyncio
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


def url_of(port: int) -> str:
    return f"redis://:{PASSWORD}@127.0.0.1:{port}"


class Server:
    """One server with a password and an append-only file."""

    def __init__(self, folder: Path, port: int, *options: object):
        self.folder, self.port, self.url = folder, port, url_of(port)
        own = {
            "bind": "127.0.0.1",
            "port": port,
            "requirepass": PASSWORD,
            "masterauth": PASSWORD,
            "repl-diskless-sync-delay": 0,
            "dir": folder,
            "save": "",
            "appendonly": "yes",
        }
        self._command = [find_server()]
        for name, value in own.items():
            self._command += [f"--{name}", str(value)]
        self._command += map(str, options)
        folder.mkdir()

    def start(self) -> None:
        # With SIGXFSZ still ignored, a limit on its files acts as a full disk does.
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.DEVNULL, restore_signals=False
        )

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

    def follow(self, primary: "Server") -> None:
        self.ask("REPLICAOF", "127.0.0.1", primary.port)

    def is_following(self) -> bool:
        return (self.ask("INFO") or {}).get("master_link_status") == "up"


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


class SlotMove:
    """The move of a key's slot to the cluster's next node, a step at a time."""

    def __init__(self, nodes: list[Server], name: str):
        self.slot = nodes[0].ask("CLUSTER", "KEYSLOT", name)
        [holder] = [at for at, node in enumerate(nodes) if node.ask("EXISTS", name) is not None]
        self.old, self.new = nodes[holder], nodes[(holder + 1) % len(nodes)]

    def keys_on(self, node: Server) -> list:
        return node.ask("CLUSTER", "GETKEYSINSLOT", self.slot, 100)

    def begin(self) -> None:
        self.new.ask("CLUSTER", "SETSLOT", self.slot, "IMPORTING", self.old.ask("CLUSTER", "MYID"))
        self.old.ask("CLUSTER", "SETSLOT", self.slot, "MIGRATING", self.new.ask("CLUSTER", "MYID"))

    def carry(self, names: list) -> None:
        address = ("127.0.0.1", self.new.port, "", 0, 60_000, "AUTH", PASSWORD)
        assert not names or self.old.ask("MIGRATE", *address, "KEYS", *names) in (b"OK", b"NOKEY")

    def finish(self) -> None:
        self.carry(self.keys_on(self.old))
        for node in (self.new, self.old):
            node.ask("CLUSTER", "SETSLOT", self.slot, "NODE", self.new.ask("CLUSTER", "MYID"))


class ReplicatedPair:
    """A primary, its replica, and an address that follows the primary, as a managed Redis has."""

    url: str

    def __init__(self, primary: Server, replica: Server):
        self.primary, self.replica = primary, replica

    def fail_over(self) -> None:
        """Swap the two. Connections that are open stay with the old primary."""
        self.primary, self.replica = self.replica, self.primary
        self.primary.ask("REPLICAOF", "NO", "ONE")
        self.replica.follow(self.primary)

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            answers, commands = await asyncio.open_connection("127.0.0.1", self.primary.port)
            await asyncio.gather(_copy(reader, commands), _copy(answers, writer))
        except (OSError, asyncio.CancelledError):
            writer.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
    finally:
        writer.close()


@asynccontextmanager
async def replicated_pair(folder: Path, *options: object) -> AsyncIterator[ReplicatedPair]:
    async with servers(folder, 1, *options) as (first,), servers(folder, 1, *options) as (second,):
        second.follow(first)
        await until(second.is_following, "the replica to follow")
        pair = ReplicatedPair(first, second)
        address = await asyncio.start_server(pair.relay, "127.0.0.1", 0)
        pair.url = url_of(address.sockets[0].getsockname()[1])
        try:
            yield pair
        finally:
            address.close()
