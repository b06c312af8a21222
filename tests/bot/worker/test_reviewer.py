"""The language model in the service. The tests give it its turns."""

import json
from contextlib import asynccontextmanager

import pytest

from tests.bot.memory import GENERAL, OTHER, action, everything_in, running_bot, text_of
from tests.standins.language_model import completion, item, questions_answered_by_replies, refusal
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import now
from unbraid.bot.store import model_queue, queue
from unbraid.bot.store.secrets import take_back_secrets
from unbraid.bot.store.timetables import MODEL
from unbraid.bot.worker.reviewer import Reviewer
from unbraid.bot.worker.worker import Worker
from unbraid.core import masking

TITLE = "Re: How do I rotate the deploy key on staging? ✦"


@pytest.fixture
def start(store, engine, settings, endpoint):
    endpoint.server = "llama.cpp"

    @asynccontextmanager
    async def start(**changes):
        model = ServiceSettings(**endpoint.settings | changes).model_dump(exclude_unset=True)
        own = settings.model_copy(update=model)
        reader = Reviewer(store, own, Worker(store, engine, own).find_records)

        async def let_model_read(channel=GENERAL):
            await queue.settle(store, channel)
            await MODEL.put(store, channel, now())
            while await reader.step():
                pass

        async with running_bot(store, engine, own) as bot:
            bot.let_model_read = let_model_read
            yield bot

    return start


@pytest.fixture
async def bot(start):
    async with start() as running:
        yield running


async def test_it_reads_once_what_was_asked_about_and_peoples_words_are_still_quoted(bot, endpoint):
    await bot.two_talks()
    await bot.two_talks(OTHER)
    assert "✦" not in await bot.read("")
    for channel in (GENERAL, OTHER, GENERAL):
        await bot.let_model_read(channel)
    shown = await bot.read("")
    assert TITLE in shown
    assert "bob: Run `vault rotate deploy --env staging`" in shown
    assert "✦ Asked: Why does the invoice export" in shown
    assert "✦ Written by a language model." in shown
    assert len(endpoint.requests) == 1
    assert "taken 1,234 of its 500,000 tokens" in await bot.read("status")


async def test_a_digest_is_reason_enough_to_read(bot, endpoint):
    await bot.two_talks()
    await bot.ask("digest daily 9am")
    await bot.store.call("DEL", f"unbraid:{{{GENERAL}}}:model_asked")
    await bot.let_model_read()
    assert len(endpoint.requests) == 1


async def test_it_waits_for_a_pause_in_the_talk(bot, endpoint):
    latest = await bot.say("ann", "How do I rotate the deploy key on staging?", ago=1)
    await bot.ask("")
    await bot.let_model_read()
    assert not endpoint.requests
    later = await MODEL.due(bot.store, latest.time + model_queue.MODEL_PAUSE)
    assert [channel for channel, _ in later] == [GENERAL]


async def test_its_verdict_replaces_the_learned_readers_and_a_correction_replaces_its(
    bot, endpoint
):
    question, *_ = await bot.two_talks()
    endpoint.read = lambda question: [
        item([1], "open", gist="The deploy key is not rotated yet"),
        *questions_answered_by_replies(question)[1:],
    ]
    assert "deploy key" not in await bot.read("unanswered")
    await bot.let_model_read()
    assert "deploy key" in await bot.read("unanswered")

    await bot.click(action(await bot.show(question), "Mark solved"))
    assert "deploy key" not in await bot.read("unanswered")
    assert "not rotated" not in await bot.read("")


async def test_an_answer_that_it_has_not_seen_closes_its_open_question(bot):
    question = await bot.say("ann", "How do I rotate the deploy key on staging?", ago=30)
    await bot.ask("")
    await bot.let_model_read()
    assert TITLE in await bot.read("unanswered")
    answer = await bot.say("bob", "Run `vault rotate deploy` and restart the runner.", to=question)
    await bot.say("ann", "thanks, that worked", to=answer)
    assert "deploy key" not in await bot.read("unanswered")


async def test_its_answered_does_not_outlive_the_askers_next_words(bot):
    question = await bot.say("ann", "How do I rotate the deploy key on staging?", ago=30)
    answer = await bot.say("bob", "Run `vault rotate deploy` there.", to=question, ago=29)
    await bot.ask("")
    await bot.let_model_read()
    assert TITLE in await bot.read("")
    assert "deploy key" not in await bot.read("unanswered")
    await bot.say("ann", "That didn't work, it still fails with the same error.", to=answer)
    assert "deploy key" in await bot.read("unanswered")


async def test_a_poor_answer_changes_nothing_and_is_counted(bot, endpoint):
    await bot.two_talks()
    await bot.say("dan", "morning all", ago=6)
    before = await bot.read("")
    endpoint.read = lambda question: [item([question["last"]], "open")]
    for _ in range(2):
        await bot.let_model_read()
    assert await bot.read("") == before
    assert len(endpoint.requests) == await model_queue.count_disagreements(bot.store, GENERAL) == 1


async def test_a_stretch_that_the_context_cannot_hold_is_reviewed_in_parts_once(bot, endpoint):
    endpoint.server, endpoint.context = "ollama", 2048
    for at in range(20):
        await bot.say(f"p{at}", f"Kiln {at} stays cold. {'It hums. ' * 30}Why?", ago=400 - 15 * at)
    await bot.ask("")
    for _ in range(10):  # After an answer that is not used, it rests until its next turn.
        await bot.let_model_read()
    questions = [json.loads(each["messages"][1]["content"]) for each in endpoint.answered]
    assert sum(each["last"] - each["first"] + 1 for each in questions) == 20
    assert len(endpoint.requests) == len(questions) + 1 > 2


@pytest.mark.parametrize("change", ["edit", "delete", "say"])
async def test_answers_go_on_while_it_thinks_and_a_changed_stretchs_result_is_dropped(
    bot, endpoint, change
):
    *_, other = await bot.two_talks()
    await bot.ask("")

    async def change_the_stretch():
        arguments = {"edit": (other, "Never mind"), "delete": (other,), "say": ("dan", "morning")}
        await getattr(bot, change)(*arguments[change])
        endpoint.meanwhile = await bot.read("")

    endpoint.faults = [change_the_stretch, refusal(401)]
    await bot.let_model_read()
    assert "deploy key" in endpoint.meanwhile
    assert "Re: " not in await everything_in(bot.store)


async def test_what_it_wrote_leaves_the_store_and_posts_with_any_message_that_it_saw(bot):
    await bot.two_talks()
    aside = await bot.say("dan", "morning", ago=300)
    await bot.ask("")
    await bot.let_model_read()
    await bot.click(action(await bot.ask(""), "Share"))
    assert TITLE in bot.public_text()
    await bot.delete(aside)
    assert "Re: " not in await everything_in(bot.store)
    await bot.flushed()
    assert "Re: " not in bot.public_text()
    assert "vault rotate" in bot.public_text()


async def test_a_bad_answer_is_not_paid_for_twice_and_the_learned_reader_stands(bot, endpoint):
    await bot.two_talks()
    before = text_of(await bot.ask("unanswered"))
    endpoint.faults = [completion('{"items": [', "length")]
    for _ in range(2):
        await bot.let_model_read()
    assert len(endpoint.requests) == 1
    assert text_of(await bot.ask("unanswered")) == before
    assert "UNBRAID_LLM_OUTPUT_TOKENS" in await bot.read("status")


async def test_an_outage_costs_nothing_and_the_stretch_is_read_afterwards(bot, endpoint):
    await bot.two_talks()
    await bot.ask("")
    endpoint.faults = [refusal(429, **{"Retry-After-Ms": "1"}) for _ in range(3)]
    await bot.let_model_read()
    assert "taken 0 of" in await bot.read("status")
    assert "HTTP 429" in await bot.read("status")
    await bot.let_model_read()
    assert TITLE in await bot.read("")
    assert "HTTP 429" not in await bot.read("status")


async def test_no_request_is_made_that_could_overdraw_the_days_budget(start, endpoint):
    async with start(llm_daily_tokens=17_500) as bot:
        for channel in (GENERAL, OTHER):
            await bot.two_talks(channel)
            await bot.ask("", channel=channel)
            await bot.let_model_read(channel)
        assert len(endpoint.requests) == 1
        assert "deploy key" in await bot.read("", channel=OTHER)
        assert "budget cannot cover" in await bot.read("status")


async def test_a_secret_that_an_earlier_release_repeated_is_taken_back(bot, monkeypatch):
    password = "Tq7vLm2xWp"
    with monkeypatch.context() as earlier:
        earlier.setattr(masking, "_FINDERS", ())
        await bot.say("ann", f"Why does `redis-cli -a {password} ping` time out?", ago=30)
        await bot.ask("")
        await bot.let_model_read()
        await bot.click(action(await bot.ask(""), "Share"))
    assert "Re: Why does" in bot.public_text()
    assert password in bot.public_text()

    await take_back_secrets(bot.store, GENERAL)
    await bot.flushed()
    assert "redis-cli" in bot.public_text()
    assert password not in bot.public_text() + await bot.read("")
    assert "Re: " not in await everything_in(bot.store)
