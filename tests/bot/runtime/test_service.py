import asyncio
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest
import redis
from pydantic import SecretStr

from tests.bot.memory import GENERAL, MemoryPlatform, Screen, eventually, made_up_messages, text_of
from unbraid.bot.contract.events import Posted, Revision
from unbraid.bot.contract.platform import Request
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.service import serve
from unbraid.bot.runtime.settings import Settings
from unbraid.core.errors import UnbraidError


class Connected(MemoryPlatform):
    service = None

    async def run(self, service):
        self.service = service
        await asyncio.Future()


@asynccontextmanager
async def serving(settings, engine=None, **changes):
    platform = Connected()
    task = asyncio.create_task(
        serve(
            settings.model_copy(update={"http_port": 0} | changes),
            platforms=[platform],
            engine=engine,
        )
    )
    await eventually(lambda: platform.service or task.done())
    try:
        yield platform
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def ask(platform, text):
    await platform.service.command(Request(GENERAL, "boss", screen := Screen()), text)
    return text_of(screen.views[-1])


async def test_a_private_redis_keeps_messages_and_schedules_over_a_restart_and_is_not_left_behind(
    settings, tmp_path
):
    async with serving(settings, data_dir=tmp_path) as platform:
        await asyncio.gather(
            *(
                platform.service.receive(Posted(GENERAL, Revision(each)))
                for each in made_up_messages(0, 5)
            )
        )
        await ask(platform, "digest weekly fri 17:00 Europe/Berlin")
        with pytest.raises(UnbraidError, match="another Unbraid is running"):
            await serve(settings.model_copy(update={"data_dir": tmp_path}))
    assert not list(tmp_path.glob("*.sock"))
    async with serving(settings, data_dir=tmp_path) as platform:
        status = await ask(platform, "status")
    assert "Holding 5 messages" in status
    assert "every Fri at 17:00 Europe/Berlin" in status


def test_the_server_of_a_killed_run_is_stopped_with_its_data_kept_even_in_a_deep_folder(tmp_path):
    folder = tmp_path / ("a long name " * 10)
    script = (
        "import os, pathlib, redis, sys; from unbraid.bot.runtime.redis_server import private_redis\n"
        "with private_redis(pathlib.Path(sys.argv[1])) as url: redis.Redis.from_url(url).set('kept', 1); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    with private_redis(folder) as url, redis.Redis.from_url(url) as client:
        assert client.get("kept") == b"1"
    with suppress(OSError):
        Path(url.removeprefix("unix://")).parent.rmdir()


async def test_stopping_lets_an_answer_in_hand_arrive(settings, redis_url):
    async with serving(settings, redis_url=SecretStr(redis_url)) as platform:
        started = asyncio.Event()

        async def slow_check(channel, user):
            started.set()
            await asyncio.sleep(0.2)
            return True

        platform.can_read = slow_check
        answer = asyncio.create_task(ask(platform, "status"))
        await started.wait()
    assert "Holding 0 messages" in await answer


async def test_the_endpoints_give_health_lag_and_counts(settings, store, redis_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UnbraidError, match="UNBRAID_HTTP_PORT"):
            await serve(
                settings.model_copy(update={"redis_url": SecretStr(redis_url), "http_port": port})
            )
    async with (
        serving(settings, redis_url=SecretStr(redis_url), http_port=port) as platform,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http,
    ):
        await platform.service.receive(Posted(GENERAL, Revision(made_up_messages(0, 1)[0])))
        assert (await (await http.get("/healthz")).json())["queue_length"] == 1
        scraped = await (await http.get("/metrics")).text()
        assert "unbraid_queue_length 1.0" in scraped
        assert all(
            f"unbraid_{name}" in scraped
            for name in ("queue_lag_seconds", "inference_seconds", "posts", "errors")
        )
        await store.client.config_set("maxmemory", 1)
        try:
            health = await http.get("/healthz")
        finally:
            await store.client.config_set("maxmemory", 0)
        assert health.status == 503
        assert "Redis is full" in await health.text()


def test_settings_come_from_the_environment_before_dot_env_and_a_bad_one_is_named(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISCORD_TOKEN", raising=False)
    (tmp_path / ".env").write_text(
        "DISCORD_TOKEN=hunter2\nUNBRAID_RETENTION_DAYS=5\nUNBRAID_BACKFILL_DAYS=\nOTHER=1\n"
    )
    monkeypatch.setenv("UNBRAID_RETENTION_DAYS", "9")
    settings = Settings.load()
    assert (settings.discord_token.get_secret_value(), settings.retention_days) == ("hunter2", 9)
    assert "hunter2" not in repr(settings)
    monkeypatch.setenv("UNBRAID_RETENTION_DAYS", "soon")
    with pytest.raises(UnbraidError, match="UNBRAID_RETENTION_DAYS"):
        Settings.load()
