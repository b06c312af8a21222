"""Search, where the worker is away."""

import asyncio
from contextlib import suppress

from tests.bot.memory import Bot, MemoryPlatform, eventually
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.store.keys import key


async def test_with_no_worker_the_words_order_stands(store, settings, monkeypatch):
    monkeypatch.setattr("unbraid.bot.commands.handlers.search._PATIENCE_SECONDS", 0.3)
    platform = MemoryPlatform()
    bot = Bot(store, platform, Gateway(store, platform, settings))
    running = asyncio.create_task(bot.gateway.run())
    await bot.two_talks()
    text = await bot.read("search rotate deploy key")
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running
    assert text.index("How do I rotate") < text.index("vault rotate")
    assert "still reading" in text


async def test_a_worker_puts_the_nearer_meaning_first(bot):
    await bot.say("ann", "my puppy chewed the charger", ago=3000)
    await bot.say("bob", "the invoice lists the charger", ago=1000)

    async def is_served():
        return await bot.store.call("EXISTS", key("searches", "served"))

    await eventually(is_served)
    for query, first in (("dog charger", "puppy"), ("receipt charger", "invoice")):
        assert first in (await bot.read(f"search {query}")).splitlines()[1]
