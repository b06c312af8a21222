"""What `unbraid doctor` checks of Redis."""

import asyncio
import shutil
from contextlib import aclosing
from hashlib import sha1
from pathlib import Path

from redis.exceptions import NoPermissionError, ResponseError

from unbraid.adapters.findings import Finding, some
from unbraid.bot.runtime.redis_keeper import connect_when_ready
from unbraid.bot.runtime.redis_server import CUT_SHORT, FolderInUseError, PrivateRedis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect
from unbraid.bot.store.connection import STORE_ERRORS, explain
from unbraid.bot.store.keys import key
from unbraid.core.errors import UnbraidError

# Each command that the service uses, on one key, which each line leaves empty.
PROBES = (
    "SET KEY 1; SETNX KEY 1; GET KEY; INCR KEY; EXISTS KEY; EXPIRE KEY 9; PERSIST KEY;"
    " PEXPIRE KEY 9000; DEL KEY",
    "HSET KEY a 1; HINCRBY KEY a 1; HGET KEY a; HMGET KEY a; HGETALL KEY; HEXISTS KEY a; HLEN KEY;"
    " HSETNX KEY a 1; TYPE KEY; HVALS KEY; HSCAN KEY 0; HDEL KEY a; UNLINK KEY",
    "SADD KEY a; SCARD KEY; SISMEMBER KEY a; SMEMBERS KEY; SRANDMEMBER KEY; SSCAN KEY 0;"
    " SREM KEY a",
    "ZADD KEY 1 a; ZSCORE KEY a; ZMSCORE KEY a; ZRANK KEY a; ZCARD KEY; ZCOUNT KEY 0 1;"
    " ZSCAN KEY 0; ZRANGE KEY 0 1; ZREVRANGE KEY 0 1; ZRANGEBYLEX KEY - +; ZREVRANGEBYLEX KEY + -;"
    " ZRANGEBYSCORE KEY 0 1; ZREVRANGEBYSCORE KEY 1 0; ZUNIONSTORE KEY 1 KEY; ZINCRBY KEY 1 a;"
    " ZPOPMIN KEY; ZREM KEY a; ZREMRANGEBYLEX KEY - +; ZREMRANGEBYSCORE KEY 0 1;"
    " ZREMRANGEBYRANK KEY 0 0",
    "XADD KEY 1-1 a 1; XGROUP CREATE KEY g 0; XREADGROUP GROUP g c STREAMS KEY >; XLEN KEY;"
    " XRANGE KEY - +; XPENDING KEY g; XCLAIM KEY g c 0 1-1; XINFO CONSUMERS KEY g;"
    " XACK KEY g 1-1; XDEL KEY 1-1; XGROUP DELCONSUMER KEY g c; DEL KEY",
)
_PROBE_KEY = key("doctor", "probe")
_PROBE_SCRIPT = "return redis.call('DEL', KEYS[1])"
_SPARE_BYTES = 1_000_000


def check_redis(settings: Settings) -> list[Finding]:
    """Try the server that the settings name, or else the private one."""
    if settings.redis_url:
        return asyncio.run(_check_url(settings.redis_url.get_secret_value()))
    server = PrivateRedis(settings.data_dir)
    try:
        with server.running():
            findings = asyncio.run(_check_private(server))
    except FolderInUseError:
        findings = asyncio.run(_check_running(server))
    if server.was_cut_short:
        findings.append(Finding("warn", "Private Redis", CUT_SHORT))
    return [*findings, _check_room(server.folder)]


async def _check_private(server: PrivateRedis) -> list[Finding]:
    try:
        async with aclosing(await connect_when_ready(server, migrate=False)) as store:
            findings = await _check_store(store)
        server.is_ready()  # If a write ended it, this says why.
    except UnbraidError as error:
        return [Finding("fail", "Redis", str(error))]
    return findings


async def _check_running(server: PrivateRedis) -> list[Finding]:
    holder = f"a running Unbraid holds the private server in {server.folder}"
    try:
        findings = await _check_url(server.url)
    except UnbraidError as error:
        return [Finding("fail", "Redis", f"{holder}, and its log may say more: {error}")]
    if any(finding.level == "fail" for finding in findings):
        return findings
    return [Finding("ok", "Redis", holder), *findings]


def _check_room(folder: Path) -> Finding:
    """A few small writes may still fit on a full disk."""
    free = shutil.disk_usage(folder).free
    if free < _SPARE_BYTES:
        return Finding("fail", "Data folder", f"the disk of {folder} is full: make room")
    text = f"the private Redis keeps its files in {folder}, with {free / 1e6:,.0f} MB free"
    return Finding("ok", "Data folder", text)


async def _check_url(url: str) -> list[Finding]:
    async with aclosing(await connect(url, migrate=False)) as store:
        return await _check_store(store)


async def _check_store(store: Store) -> list[Finding]:
    try:
        refused = await _refused_commands(store)
        nodes = await store.describe_primaries()
    except STORE_ERRORS as error:
        return [Finding("fail", "Redis", explain(error))]
    if refused:
        cure = "grant them on the keys `unbraid:*`, as docs/storage.md shows"
        return [Finding("fail", "Redis", f"it refuses {some(refused, 12)}: {cure}")]

    cluster = f", in a cluster of {len(nodes)}" if len(nodes) > 1 else ""
    works = Finding("ok", "Redis", f"version {nodes[0]['redis_version']} takes writes{cluster}")
    if any(node.get("aof_last_bgrewrite_status") == "err" for node in nodes):
        problem = "the last rewrite of the append-only file failed: make room on Redis's disk"
        return [works, Finding("fail", "Redis persistence", problem)]
    if not all(node.get("aof_enabled") for node in nodes):
        risk = "there is no append-only file, so opt-outs last only as well as the provider says"
        return [works, Finding("warn", "Redis persistence", risk)]
    return [works, Finding("ok", "Redis persistence", "`appendonly yes` is set")]


async def _refused_commands(store: Store) -> list[str]:
    """The commands that an ACL forbids, or that were renamed away."""
    digest = sha1(_PROBE_SCRIPT.encode(), usedforsecurity=False).hexdigest()
    commands = [["SCRIPT LOAD", _PROBE_SCRIPT], ["EVALSHA", digest, "1", _PROBE_KEY]]
    for command in ";".join(PROBES).split(";"):
        commands.append([_PROBE_KEY if word == "KEY" else word for word in command.split()])

    refused: list[str] = []
    for name, *arguments in commands:
        try:
            await store.call(name, *arguments)
        except ResponseError as error:
            if isinstance(error, NoPermissionError) or "unknown command" in str(error):
                refused.append(name)
            elif not refused:  # A refusal may upset the commands after it.
                raise
    return list(dict.fromkeys(refused))
