"""Real parts that many tests share: a Redis server and the engine with its shipped weights."""

import tempfile
from pathlib import Path

import pytest
import redis

from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.telemetry import health


@pytest.fixture(scope="session")
def redis_server():
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        yield url


@pytest.fixture
def redis_url(redis_server):
    """The URL of an empty Redis."""
    with redis.Redis.from_url(redis_server) as client:
        client.flushall()
    return redis_server


@pytest.fixture(scope="session")
def engine():
    from unbraid.core.engine.engine import Engine

    return Engine.load(device="cpu")


@pytest.fixture(scope="session")
def tuned_engine():
    """The default engine, where its base can be fetched."""
    from unbraid.core.engine.engine import Engine

    engine = Engine.load(encoder="multilingual", device="cpu")
    if engine.fallback:
        pytest.skip(engine.fallback)
    return engine


@pytest.fixture(autouse=True)
def _commands_need_no_network(monkeypatch):
    monkeypatch.setenv("UNBRAID_ENCODER", "static")


@pytest.fixture(autouse=True)
def _every_part_starts_well():
    for part in health.unwell_parts():
        health.report_well(part)


@pytest.fixture
async def endpoint():
    from tests.standins.language_model import running_endpoint

    async with running_endpoint() as running:
        yield running
