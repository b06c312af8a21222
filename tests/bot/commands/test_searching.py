"""Search in the bot, with a worker and without."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, Bot, MemoryPlatform, eventually, running_bot
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.store import ingest, meanings, queue
from unbraid.bot.store.keys import key
from unbraid.bot.views.search import Scope, Searcher
from unbraid.core.message import Message
from unbraid.core.search import SearchQuery, question_query


async def until_served(bot):
    async def is_served():
        return await bot.store.call("EXISTS", key("searches", "served"))

    await eventually(is_served)


async def solve(bot, question, answer):
    asked = await bot.say("ann", question, ago=3000)
    answered = await bot.say("bob", answer, ago=2999, to=asked)
    await bot.say("ann", "thanks, that worked!", ago=2998, to=answered)
    return asked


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
    await until_served(bot)
    for query, first in (("dog charger", "puppy"), ("receipt charger", "invoice")):
        assert first in (await bot.read(f"search {query}")).splitlines()[1]


async def test_an_item_is_found_by_its_meaning_alone_until_it_is_deleted(
    store, tuned_engine, settings
):
    async with running_bot(store, tuned_engine, settings) as bot:
        question = "I forgot my password, how can I get back into my account?"
        asked = await solve(bot, question, "Use the reset link on the front page")
        await bot.say("cy", "Why does the printer on the second floor keep jamming?", ago=100)
        await until_served(bot)
        for query in ("lost login credentials", "Passwort vergessen is:answered"):
            found = await bot.read(f"search {query}")
            assert "reset link" in found
            assert "printer" not in found
        assert "Nothing was found" in await bot.read("search sourdough recipe")
        await bot.delete(asked)
        assert "forgot" not in await bot.read("search lost login credentials")


async def test_a_stored_question_goes_to_the_worker_without_its_words(bot, monkeypatch):
    await solve(bot, "How do I rotate the deploy key?", "Run `vault rotate deploy`")
    again = await bot.say("cy", "How can I rotate our deploy key?", ago=100)
    await until_served(bot)
    await queue.settle(bot.store, GENERAL)
    requests, ask = [], meanings.ask
    monkeypatch.setattr(meanings, "ask", lambda *given: requests.append(given[1]) or ask(*given))
    searcher, query = Searcher(bot.store, 30), question_query(again)
    [by_id] = (await searcher.find(query, Scope([GENERAL], question=(GENERAL, again.id)))).groups
    _, by_words = (await searcher.find(query, Scope([GENERAL]))).groups
    assert by_id.similarity == pytest.approx(by_words.similarity)
    assert ["deploy" in repr(request) for request in requests] == [False, True]


async def test_a_filter_alone_lists_what_passes_it_as_statuses_change(bot):
    await solve(bot, "How do I rotate the deploy key?", "Run `vault rotate deploy`")
    asked = await bot.say("cy", "Does anyone know why the nightly backup fails?", ago=100)
    assert "backup" in await bot.read("search is:open")
    assert "rotate" not in await bot.read("search is:open")
    assert "backup" in await bot.read("search from:cy")
    assert "rotate" not in await bot.read("search since:1d")
    answer = await bot.say("dee", "The disk is full, run `prune --old` first", ago=99, to=asked)
    await bot.say("cy", "thanks, that worked!", ago=98, to=answer)
    assert "Nothing was found" in await bot.read("search is:open")
    assert "backup" in await bot.read("search is:answered")


async def test_a_flood_of_alerts_is_one_hit_and_hides_no_question(store, engine, settings):
    async with running_bot(store, engine, settings) as bot:
        question = "Why is the disk of the build machine full every night?"
        asked = await solve(bot, question, "Old images pile up, run `docker system prune`")
        await queue.settle(store, GENERAL)
    flood = []
    for number in range(2050):
        time = now() - timedelta(seconds=number)
        flood.append(Revision(Message(f"a{number}", time, "pager", f"disk full on db-{number}")))
    await ingest.put(store, GENERAL, flood, 30)
    await store.call("DEL", key("searches", "served"))

    async def found(words):
        results = await Searcher(store, 30).find(SearchQuery.parse(words), Scope([GENERAL]))
        return {(group.best.message.id, group.is_repeated) for group in results.groups}

    assert await found("disk full") == {(asked.id, False), ("a0", True)}
    assert await found("disk full is:answered") == {(asked.id, False)}
