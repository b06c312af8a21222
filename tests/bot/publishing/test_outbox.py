import asyncio
import json
from datetime import timedelta

import pytest
from aiohttp import test_utils, web

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SECRET,
    action,
    eventually,
    everything_in,
    running_bot,
    text_of,
)
from unbraid.bot.contract.events import ChannelRemoved
from unbraid.bot.contract.platform import PlatformError, RateLimitedError, RefusedError
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.publishing.scheduler import Scheduler
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.store import posts, schedules
from unbraid.bot.store.keys import key


async def flushed(bot, channel=GENERAL):
    async def is_empty():
        return not await posts.due_posts(bot.store, channel)

    await eventually(is_empty)
    return list(bot.platform.posts.values())


async def next_digest(bot, channel=GENERAL, late=timedelta()):
    """Move the clock to the next due time, and give the posts once that digest is dealt with."""
    bot.ahead = (await schedules.read_schedules(bot.store, channel))[0].due - now() + late
    await bot.scheduler.fire_digests()
    return await flushed(bot, channel)


async def start_digests(bot, channel=GENERAL, target=""):
    return await bot.read(
        f"digest daily {now() + timedelta(hours=2):%H:%M} UTC {target}", channel=channel
    )


async def test_digests_cover_the_time_since_the_last_and_skip_an_empty_one(bot):
    question, *_ = await bot.two_talks()
    await start_digests(bot)
    assert "deploy key" in await bot.read("digest preview")
    (first,) = await next_digest(bot)
    assert "1. How do I rotate the deploy key" in text_of(first.view)
    assert "Still unanswered\n2. cat: Why does the invoice export" in text_of(first.view)

    await bot.say(
        "dan",
        "Production needs the same rotation, with the region flag added.",
        ago=-180,
        to=question,
    )
    _, second = await next_digest(bot)
    assert "continues from" in text_of(second.view)
    assert "dan: Production needs the same" in text_of(second.view)
    assert "invoice" not in text_of(second.view)
    assert len(await next_digest(bot)) == 2

    assert "Stopped 1 digest" in await bot.read("digest off")
    assert "No digests" in await bot.read("digest list")


async def test_many_schedulers_and_gateways_post_one_digest_after_days_of_downtime(bot, settings):
    await bot.two_talks()
    await start_digests(bot)
    bot.ahead = timedelta(days=4)
    second = asyncio.create_task(Gateway(bot.store, bot.platform, settings).run())
    await asyncio.gather(
        *(Scheduler(bot.store, settings, bot.clock).fire_digests() for _ in range(4))
    )
    await flushed(bot)
    second.cancel()
    await asyncio.wait([second])
    assert bot.platform.made == 1
    assert (await schedules.read_schedules(bot.store, GENERAL))[0].due > bot.clock()


async def test_a_schedule_that_cannot_be_worked_out_holds_up_no_other(bot):
    await bot.two_talks()
    await schedules.save_schedule(
        bot.store, OTHER, Schedule(OTHER.id, Recurrence("Mars/Olympus"), now(), now())
    )
    await start_digests(bot)
    assert len(await next_digest(bot)) == 1


async def test_digests_that_no_gateway_took_become_one(bot, monkeypatch):
    monkeypatch.setattr("unbraid.bot.publishing.scheduler._STUCK", timedelta())
    await bot.two_talks()
    await bot.say("dan", "Is the cafeteria open on public holidays?", ago=-600)
    await start_digests(bot)
    bot.platform.serves = lambda space: False
    for days in (1, 2, 3):
        bot.ahead = timedelta(days=days)
        await bot.scheduler.fire_digests()
    bot.platform.serves = lambda space: True
    (post,) = await flushed(bot)
    assert "deploy key" in text_of(post.view)
    assert "cafeteria" in text_of(post.view)


async def test_a_post_appears_once_through_a_rate_limit_and_a_connection_dropped_after_it_was_accepted(
    bot,
):
    await bot.two_talks()
    bot.platform.faults["post"].append(RateLimitedError(0.05))
    bot.platform.faults["posted"].append(PlatformError("connection dropped"))
    share = action(await bot.ask(""), "Share")
    assert "Shared" in text_of(await bot.click(share))
    assert "already posted" in text_of(await bot.click(share))
    assert bot.platform.made == 1


async def test_a_gateway_that_stalls_in_mid_post_removes_its_copy(bot, settings):
    await bot.two_talks()
    send = bot.platform.post

    async def stalled_post(*arguments, **options):
        bot.platform.post = send
        await bot.store.call("DEL", key(GENERAL, "sending"))
        second = asyncio.create_task(Gateway(bot.store, bot.platform, settings).run())
        await flushed(bot)
        second.cancel()
        await asyncio.wait([second])
        return await send(*arguments, **options)

    bot.platform.post = stalled_post
    await bot.click(action(await bot.ask(""), "Share"))
    await eventually(lambda: bot.platform.made == 2 and list(bot.platform.posts) == ["P1"])


async def test_a_language_models_prose_is_marked_and_redone_when_any_of_its_messages_goes(
    store, engine, settings
):
    async def complete(request):
        thanked = "that worked" in await request.text()
        answer = {
            "title": "Deploy key",
            "summary": "ann rotated the deploy key and that worked."
            if thanked
            else "ann asks how to rotate the deploy key.",
            "citations": [1],
        }
        return web.json_response({"choices": [{"message": {"content": json.dumps(answer)}}]})

    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    async with test_utils.TestServer(application) as server:
        with_model = settings.model_copy(
            update={"llm_url": str(server.make_url("/v1")), "llm_model": "any"}
        )
        async with running_bot(store, engine, with_model) as bot:
            question, _, thanks, other = await bot.two_talks()
            await bot.delete(other)
            await bot.click(action(await bot.ask(""), "Share"))
            link = bot.platform.permalink(GENERAL, question)
            assert f"that worked. [{link}] (written by a language model)" in bot.public_text()
            await bot.delete(thanks)
            await flushed(bot)
            assert "ann asks how" in bot.public_text()


async def test_a_refused_post_is_explained_and_can_be_tried_again(bot):
    await bot.two_talks()
    bot.platform.faults["post"].append(RefusedError("Grant Send Messages."))
    share = action(await bot.ask(""), "Share")
    assert "Grant Send Messages." in text_of(await bot.click(share))
    assert "Shared" in text_of(await bot.click(share))


async def test_a_digest_never_goes_where_outsiders_could_read_it(bot):
    await bot.two_talks(SECRET)
    assert "cannot be sure" in await start_digests(bot, SECRET, "<#OTHER>")
    bot.platform.readers[OTHER] = {"boss"}
    assert "to #OTHER" in await start_digests(bot, SECRET, "<#OTHER|other>")
    bot.platform.readers[OTHER].add("dan")
    assert not await next_digest(bot, SECRET)
    assert "was not posted" in await bot.read("status", channel=SECRET)


async def test_a_private_conversation_cannot_be_shared_into_a_public_channel(bot):
    await bot.two_talks(SECRET)
    await bot.say("dan", "Is the cafeteria open on public holidays?", ago=3)
    catch_up = await bot.ask("catchup")
    opened = await bot.click(action(catch_up, "deploy key"))
    assert "cannot be sure" in text_of(await bot.click(action(opened, "Share")))
    await bot.click(action(catch_up, "Share"))
    assert "cafeteria" in bot.public_text()
    assert "deploy" not in bot.public_text()


async def test_edits_and_deletions_reach_every_kind_of_post(bot):
    question, answer, thanks, other = await bot.two_talks()
    await start_digests(bot, target="<#OTHER>")
    await next_digest(bot)
    opened = await bot.show(question)
    for share in (
        action(await bot.ask(""), "Share"),
        action(opened, "Share"),
        action(opened, "Make a thread"),
    ):
        await bot.click(share)
    assert bot.public_text().count("vault rotate") == 4
    assert bot.platform.threads == {question.id: question.text}
    assert list(bot.platform.posts.values())[-1].thread == question.id

    await bot.edit(answer, "Run `keys renew deploy --env staging` and then restart the runner.")
    await flushed(bot)
    assert (bot.public_text().count("vault rotate"), bot.public_text().count("keys renew")) == (
        0,
        4,
    )

    await bot.delete(question)
    await flushed(bot)
    assert "How do I rotate" not in bot.public_text() + await everything_in(bot.store)

    for message in (answer, thanks, other):
        await bot.delete(message)
    assert not await flushed(bot)
    assert bot.platform.threads == {question.id: "Conversation"}
    assert bot.platform.made == 4


async def test_a_message_deleted_while_its_post_is_on_the_way_is_taken_out(bot):
    _, answer, *_ = await bot.two_talks()
    send = bot.platform.post

    async def slow_post(*arguments, **options):
        await bot.delete(answer)
        return await send(*arguments, **options)

    bot.platform.post = slow_post
    await bot.click(action(await bot.ask(""), "Share"))
    assert len(await flushed(bot)) == 1
    assert "vault rotate" not in bot.public_text()


async def test_a_deleted_channels_digests_elsewhere_are_taken_down(bot):
    await bot.two_talks()
    await start_digests(bot, target="<#OTHER>")
    assert await next_digest(bot)
    await bot.gateway.receive(ChannelRemoved(GENERAL))
    assert not await flushed(bot)


@pytest.fixture
def far_reply(bot):
    """A question, enough of another thread to push it off the screen, and a clear answer."""

    async def play(asker, subject, *, live=True):
        question = await bot.say(
            asker, f"How do I rotate the {subject} on the staging server?", ago=3
        )
        root = await bot.say("cat", "Lunch orders go in this thread", ago=2.9)
        for at in range(30):
            await bot.say(
                ("dan", "eve")[at % 2], f"pizza number {at} please", ago=2.8 - at / 20, to=root
            )
        text = (
            f"@{asker} to rotate the {subject} on the staging server, run the vault rotate command"
        )
        answer = await bot.say("bob", text, mentions=(asker,), live=live)
        await bot.ask("")
        await flushed(bot)
        return question, answer

    return play


async def test_reply_links_are_rate_limited_and_go_with_their_parent(bot, far_reply):
    await bot.ask("links on")
    question, answer = await far_reply("ann", "deploy key")
    (post,) = bot.platform.posts.values()
    assert post.reply_to == answer.id
    assert (
        f"bob is answering ann: {question.text} [https://chat.example/GENERAL/{question.id}]"
        in text_of(post.view)
    )
    await far_reply("fay", "database password")
    await bot.delete(question)
    assert not await flushed(bot)
    assert bot.platform.made == 1


@pytest.mark.parametrize(("command", "live"), [("help", True), ("links on", False)])
async def test_no_reply_link_is_posted_by_default_or_for_a_backfilled_message(
    bot, far_reply, command, live
):
    await bot.ask(command)
    await far_reply("ann", "deploy key", live=live)
    assert not bot.platform.posts
