"""What `unbraid doctor` checks of Redis."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any

from redis.asyncio import RedisCluster

from unbraid.adapters.findings import Finding
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import connect
from unbraid.bot.store.connection import STORE_ERRORS, explain, key
from unbraid.core.errors import UnbraidError


def check_redis(settings: Settings) -> list[Finding]:
    """Try the server that the settings name, or else the private one."""
    if settings.redis_url:
        return asyncio.run(_check_server(settings.redis_url.get_secret_value()))
    try:
        with private_redis(settings.data_dir) as url:
            findings = asyncio.run(_check_server(url))
    except UnbraidError as error:
        if not isinstance(error.__context__, BlockingIOError):
            raise
        return [
            Finding(
                "ok", "Redis", f"a running Unbraid holds the private server in {settings.data_dir}"
            )
        ]
    return [
        *findings,
        Finding("ok", "Data folder", f"the private Redis keeps its files in {settings.data_dir}"),
    ]


async def _check_server(url: str) -> list[Finding]:
    async with aclosing(await connect(url)) as store:
        try:
            await store.call(
                "EVAL", "return redis.call('SET', KEYS[1], 1, 'PX', 1)", 1, key("doctor", "probe")
            )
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
        yield Finding(
            "warn",
            "Redis persistence",
            f"the append-only file is off, so {risk}: set `appendonly yes`",
        )
    if any(
        node.get("maxmemory") and node.get("maxmemory_policy") != "noeviction" for node in nodes
    ):
        yield Finding(
            "fail",
            "Redis eviction",
            "a full Redis would drop keys: set `maxmemory-policy noeviction`",
        )
