"""Each scenario runs on both platforms: the real SDK, a real Redis and the shipped weights."""

import pytest

from tests.scenarios.stage import Bot, Team
from tests.standins import PLATFORMS, stand_in

# What a bot cannot know without asking.
EXPECTED_REFUSALS = ("channel_not_found", "not_in_channel", "account_inactive")
_SHORT_PAUSES = {
    "unbraid.bot.publishing.scheduler._DIGEST_SECONDS": 0.1,
    "unbraid.bot.publishing.scheduler._UPKEEP_SECONDS": 0.2,
    "unbraid.bot.publishing.outbox._POLL_SECONDS": 0.05,
    "unbraid.bot.runtime.kept_chores._POLL_SECONDS": 0.1,
    "unbraid.bot.worker.keeping._POLL_SECONDS": 0.1,
}


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    for name, seconds in _SHORT_PAUSES.items():
        monkeypatch.setattr(name, seconds)


@pytest.fixture(params=PLATFORMS)
async def chat(request):
    async with stand_in(request.param, rate_limits=False) as chat:
        yield chat
    assert chat.pings == []
    assert not any(screen.unfurls for screen in chat.shown)
    assert [refusal for refusal in chat.refusals if not refusal.endswith(EXPECTED_REFUSALS)] == []


@pytest.fixture
async def idle_bot(chat, redis_url, engine, tmp_path):
    """The whole service, not yet started."""
    async with Bot(chat, redis_url, engine, tmp_path) as bot:
        yield bot


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start()
    return idle_bot


@pytest.fixture
async def team(chat, bot):
    team = Team(chat)
    await bot.caught_up()
    return team
