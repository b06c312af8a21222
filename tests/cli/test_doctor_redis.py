import asyncio
import os
import shutil

import pytest
import redis
from pydantic import SecretStr

from tests.servers import servers
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store.formats import FORMAT
from unbraid.bot.store.keys import FORMAT_KEY
from unbraid.cli.doctor_redis import check_redis


def said(level, **settings):
    findings = check_redis(Settings.model_construct(**settings))
    return " ".join(finding.text for finding in findings if finding.level == level)


async def failures(url):
    return await asyncio.to_thread(said, "fail", redis_url=SecretStr(url))


@pytest.mark.parametrize(
    ("rule", "refused"),
    [("-@stream", "XADD"), ("-@sortedset", "ZADD"), ("-@scripting", "EVALSHA"), ("-hdel", "HDEL")],
)
async def test_a_command_that_the_user_may_not_run_is_named(tmp_path, rule, refused):
    async with servers(tmp_path) as (server,):
        url = f"redis://bot:word@127.0.0.1:{server.port}"
        granted = ("~unbraid:*", "+@all", "-@dangerous", "+info")
        server.ask("ACL", "SETUSER", "bot", "on", ">word", *granted)
        assert not await failures(url)
        server.ask("SET", FORMAT_KEY, FORMAT)
        server.ask("ACL", "SETUSER", "bot", rule)
        assert refused in await failures(url)


async def test_a_cluster_passes(tmp_path):
    async with servers(tmp_path, 2) as nodes:
        passed = await asyncio.to_thread(said, "ok", redis_url=SecretStr(nodes[0].url))
    assert "in a cluster of 2" in passed


def test_the_server_of_a_running_unbraid_is_tried_too(tmp_path):
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        assert not said("fail", data_dir=tmp_path)
        client.shutdown()
        assert "a running Unbraid" in said("fail", data_dir=tmp_path)


def test_a_full_disk_fails_even_if_a_small_write_fits(tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert "is full" in said("fail", data_dir=tmp_path)


def test_half_a_write_at_the_end_of_the_file_is_told(tmp_path):
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        client.set("last", 1)
    (file,) = (path for path in tmp_path.rglob("*.aof") if b"last" in path.read_bytes())
    os.truncate(file, file.stat().st_size - 3)
    assert "middle of a write" in said("warn", data_dir=tmp_path)
