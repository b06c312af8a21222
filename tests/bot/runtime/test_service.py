import asyncio
import socket
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import aiohttp
import pytest
from pydantic import SecretStr

from tests.bot.memory import GENERAL, MemoryPlatform, Screen, eventually, made_up_messages, text_of
from tests.servers import free_ports
from unbraid.bot.contract.events import Posted, Revision
from unbraid.bot.contract.platform import Request
from unbraid.bot.contract.times import now
from unbraid.bot.runtime import supervisor
from unbraid.bot.runtime.service import serve
from unbraid.bot.store.keys import key
from unbraid.core.errors import UnbraidError


class Connected(MemoryPlatform):
    service = None

    async def run(self, service):
        self.service = service
        await asyncio.Future()


@asynccontextmanager
async def serving(settings, *others, **changes):
    platform = Connected()
    task = asyncio.create_task(
        serve(
            settings.model_copy(update={"http_port": 0} | changes),
            platforms=[platform, *others],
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


class Failing(MemoryPlatform):
    def __init__(self, *errors):
        super().__init__()
        self.name, self.errors = "failing", list(errors)

    async def run(self, service):
        if self.errors:
            raise self.errors.pop(0)
        await asyncio.Future()


@pytest.mark.parametrize("error", [KeyError("people's words"), UnbraidError("a bad token")])
async def test_a_failed_gateway_fails_the_health_check_and_stops_nothing_else(
    settings, redis_url, monkeypatch, caplog, error
):
    monkeypatch.setattr(supervisor, "_FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(supervisor, "_LONGEST_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(supervisor, "_RECOVERED_SECONDS", 0.1)
    failing, (port,) = Failing(*[error] * 10_000), free_ports(1)
    async with (
        serving(settings, failing, redis_url=SecretStr(redis_url), http_port=port) as platform,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http,
    ):

        async def health_says(words):
            return words in await (await http.get("/healthz")).text()

        await eventually(lambda: health_says("failing gateway"))
        assert "Holding 0 messages" in await ask(platform, "status")
        failing.errors.clear()
        await eventually(lambda: health_says('"ok"'))
    assert "people's words" not in caplog.text


async def test_a_refused_bot_ends_with_the_reason_only_once_its_messages_have_expired(
    settings, store, redis_url, monkeypatch, caplog
):
    monkeypatch.setattr(supervisor, "_FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(supervisor, "_LONGEST_PAUSE_SECONDS", 0.05)
    settings = settings.model_copy(update={"redis_url": SecretStr(redis_url), "http_port": 0})
    async with serving(settings) as platform:
        await platform.service.receive(Posted(GENERAL, Revision(made_up_messages(0, 1)[0])))

    def clock():
        return now() + timedelta(days=31 if "stays up" in caplog.text else 0)

    refused = Failing(*[UnbraidError("a bad token")] * 10_000)
    with pytest.raises(UnbraidError, match="a bad token"):
        await serve(settings, platforms=[refused], clock=clock)
    assert not await store.call("EXISTS", key(GENERAL, "messages"))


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
