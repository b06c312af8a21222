"""The checks behind `unbraid doctor`. One that fails never stops the next."""

import asyncio
import stat
from collections.abc import Callable, Iterator
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any

from redis.asyncio import RedisCluster

from unbraid.adapters.discord import checks as discord_checks
from unbraid.adapters.findings import Finding
from unbraid.adapters.slack import checks as slack_checks
from unbraid.bot.redis_server import private_redis
from unbraid.bot.settings import Settings
from unbraid.bot.store import connect
from unbraid.bot.store.connection import STORE_ERRORS, explain, key
from unbraid.bot.store.records import now
from unbraid.cli.engine import load_engine
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message


def examine(settings: Settings, env_file: Path) -> Iterator[Finding]:
    """Every finding, as soon as it is known."""
    checks: dict[str, Callable[[], list[Finding]]] = {}
    if settings.slack_bot_token or settings.slack_app_token:
        checks["Slack tokens"] = lambda: asyncio.run(slack_checks.check(settings))
    if settings.discord_token:
        checks["Discord token"] = lambda: asyncio.run(discord_checks.check(settings))
    if not checks:
        yield Finding("fail", "Tokens", "none is set: run `unbraid setup slack` or `unbraid setup discord`")
    if env_file.is_file() and stat.S_IMODE(env_file.stat().st_mode) & 0o077:
        yield Finding("warn", str(env_file), f"other users of this machine can read it: run `chmod 600 {env_file}`")
    checks |= {"Redis": partial(_check_redis, settings), "Model": partial(_check_engine, settings)}
    for subject, check in checks.items():
        try:
            yield from check()
        except UnbraidError as error:
            yield Finding("fail", subject, str(error))


def _check_redis(settings: Settings) -> list[Finding]:
    if settings.redis_url:
        return asyncio.run(_check_server(settings.redis_url.get_secret_value()))
    try:
        with private_redis(settings.data_dir) as url:
            findings = asyncio.run(_check_server(url))
    except UnbraidError as error:
        if not isinstance(error.__context__, BlockingIOError):
            raise
        return [Finding("ok", "Redis", f"a running Unbraid holds the private server in {settings.data_dir}")]
    return [*findings, Finding("ok", "Data folder", f"the private Redis keeps its files in {settings.data_dir}")]


async def _check_server(url: str) -> list[Finding]:
    async with aclosing(await connect(url)) as store:
        try:
            await store.call("EVAL", "return redis.call('SET', KEYS[1], 1, 'PX', 1)", 1, key("doctor", "probe"))
            client = store.client
            if isinstance(client, RedisCluster):
                nodes = [await client.info(target_nodes=node) for node in client.get_primaries()]
            else:
                nodes = [await client.info()]
        except STORE_ERRORS as error:
            return [Finding("fail", "Redis", explain(error))]
    cluster = f", in a cluster of {len(nodes)}" if len(nodes) > 1 else ""
    works = Finding("ok", "Redis", f"version {nodes[0]['redis_version']} takes writes{cluster}")
    return [works, *_check_durability(nodes)]


def _check_durability(nodes: list[dict[str, Any]]) -> Iterator[Finding]:
    if all(node.get("aof_enabled") for node in nodes):
        yield Finding("ok", "Redis persistence", "the append-only file is on")
    else:
        risk = "a restart can lose schedules, opt-outs and corrections"
        yield Finding("warn", "Redis persistence", f"the append-only file is off, so {risk}: set `appendonly yes`")
    if any(node.get("maxmemory") and node.get("maxmemory_policy") != "noeviction" for node in nodes):
        yield Finding("fail", "Redis eviction", "a full Redis would drop keys: set `maxmemory-policy noeviction`")


def _check_engine(settings: Settings) -> list[Finding]:
    engine = load_engine(settings)
    engine.untangle([Message("1", now(), "ada", "Is it on?"), Message("2", now(), "bo", "@ada yes", ("ada",))])
    weights = f"the weights in {settings.model}" if settings.model else "the shipped weights"
    no_gpu = ", as torch finds no GPU" if settings.device == "auto" and engine.device.type == "cpu" else ""
    return [
        Finding("ok", "Model", f"{weights} run, with the {settings.encoder} encoder"),
        Finding("ok", "Device", f"{engine.device.type}{no_gpu}"),
    ]
