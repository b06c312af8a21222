import asyncio
from contextlib import aclosing

import pytest

from tests.bot.memory import Bot, MemoryPlatform
from unbraid.bot.gateway import Gateway
from unbraid.bot.scheduler import Scheduler
from unbraid.bot.settings import Settings
from unbraid.bot.store import connect, queue
from unbraid.bot.tasks import together
from unbraid.bot.worker import Worker


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(queue, "_BLOCK_MS", 10)
    monkeypatch.setattr("unbraid.bot.outbox._POLL_SECONDS", 0.02)


@pytest.fixture
def settings(request):
    """The defaults, whatever the environment says, with any changes given by indirect parametrisation."""
    return Settings.model_construct(**{"commands_per_minute": 1000, **getattr(request, "param", {})})


@pytest.fixture
async def store(redis_url):
    async with aclosing(await connect(redis_url)) as store:
        yield store


@pytest.fixture
async def bot(store, engine, settings):
    """A gateway and a worker at work. Tests tick `bot.scheduler` themselves."""
    platform = MemoryPlatform()
    bot = Bot(store, platform, Gateway(store, platform, settings))
    bot.scheduler = Scheduler(store, settings, bot.clock)
    running = asyncio.create_task(together(bot.gateway.run(), Worker(store, engine, settings).run()))
    yield bot
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
