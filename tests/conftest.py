"""Real parts that many tests share: a Redis server and the engine with its shipped weights."""

import tempfile
from pathlib import Path

import pytest
import redis

from unbraid.bot.runtime.redis_server import private_redis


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
