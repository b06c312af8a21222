from contextlib import aclosing

import pytest

from tests.bot.memory import running_bot
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import connect, queue


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(queue, "_BLOCK_MS", 10)
    monkeypatch.setattr("unbraid.bot.publishing.outbox._POLL_SECONDS", 0.02)
    monkeypatch.setattr("unbraid.bot.runtime.kept_chores._POLL_SECONDS", 0.1)
    monkeypatch.setattr("unbraid.bot.worker.keeping._POLL_SECONDS", 0.1)
    monkeypatch.setattr("unbraid.bot.worker.reading_plan.READ_AFTER_SECONDS", 3)


@pytest.fixture
def settings(request):
    """The defaults, whatever the environment says, with any indirect parameters."""
    return Settings.model_construct(
        **{"commands_per_minute": 1000, **getattr(request, "param", {})}
    )


@pytest.fixture
async def store(redis_url):
    async with aclosing(await connect(redis_url)) as store:
        yield store


@pytest.fixture
async def bot(store, engine, settings):
    async with running_bot(store, engine, settings) as bot:
        yield bot
