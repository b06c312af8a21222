import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SECRET,
    SPACE,
    action,
    eventually,
    everything_in,
    text_of,
)
from unbraid.bot.contract.events import ChannelRemoved, SpaceRemoved
from unbraid.bot.contract.platform import PlatformError, RateLimitedError, RefusedError
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.publishing.scheduler import Scheduler
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.store import posts, schedules
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state
from unbraid.bot.store.timetables import UPKEEP


async def next_digest(bot, channel=GENERAL, late=timedelta()):
    """Move the clock to the next due time, and give the posts once that digest is dealt with."""
    bot.ahead = (await schedules.read_schedules(bot.store, channel))[0].due - now() + late
    await bot.scheduler.fire_digests()
    return await bot.flushed(channel)


async def start_digests(bot, channel=GENERAL, target=""):
    return await bot.read(
        f"digest daily {now() + timedelta(hours=2):%H:%M} UTC {target}", channel=channel
    )


async def test_digests_cover_the_time_since_the_last_and_skip_an_empty_one(bot):
    question, *_ = await bot.two_talks()
    await start_digests(bot)
    assert "deploy key" in await bot.read("digest preview")
    (first,) = await next_digest(bot)
    assert "Answered and solved\n2. ✅ Solved · How do I rotate" in text_of(first.view)
    assert "Still unanswered\n1. Why does the invoice" in text_of(first.view)

    await bot.say(
        "dan",
        "Production needs the same rotation, with the region flag added.",
        ago=-180,
        to=question,
    )
    _, second = await next_digest(bot)
    assert "continued" in text_of(second.view)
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
    await bot.flushed()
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
    (post,) = await bot.flushed()
    assert "deploy key" in text_of(post.view)
    assert "cafeteria" in text_of(post.view)


async def test_a_post_appears_once_through_a_rate_limit_and_a_dropped_connection(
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
        await bot.flushed()
        second.cancel()
        await asyncio.wait([second])
        return await send(*arguments, **options)

    bot.platform.post = stalled_post
    await bot.click(action(await bot.ask(""), "Share"))
    await eventually(lambda: bot.platform.made == 2 and list(bot.platform.posts) == ["P1"])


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
    ):
        await bot.click(share)
    await bot.make_thread(question)
    assert bot.public_text().count("vault rotate") == 5
    assert bot.platform.threads == {question.id: question.text}
    assert list(bot.platform.posts.values())[-1].thread == question.id

    await bot.edit(answer, "Run `keys renew deploy --env staging` and then restart the runner.")
    await bot.flushed()
    assert (bot.public_text().count("vault rotate"), bot.public_text().count("keys renew")) == (
        0,
        5,
    )

    await bot.delete(question)
    await bot.flushed()
    assert "How do I rotate" not in bot.public_text() + await everything_in(bot.store)

    for message in (answer, thanks, other):
        await bot.delete(message)
    assert not await bot.flushed()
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
    assert len(await bot.flushed()) == 1
    assert "vault rotate" not in bot.public_text()


async def test_a_deleted_channels_digests_elsewhere_are_taken_down(bot):
    await bot.two_talks()
    await start_digests(bot, target="<#OTHER>")
    assert await next_digest(bot)
    await bot.gateway.receive(ChannelRemoved(GENERAL))
    assert not await bot.flushed()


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
        await bot.flushed()
        return question, answer

    return play


async def test_reply_links_are_rate_limited_and_go_with_their_parent(bot, far_reply):
    await bot.ask("links on")
    question, answer = await far_reply("ann", "deploy key")
    (post,) = bot.platform.posts.values()
    assert post.reply_to == answer.id
    assert f"] ann: {question.text} [https://chat.example/GENERAL/{question.id}]" in text_of(
        post.view
    )
    await far_reply("fay", "database password")
    await bot.delete(question)
    assert not await bot.flushed()
    assert bot.platform.made == 1


@pytest.mark.parametrize(("command", "live"), [("help", True), ("links on", False)])
async def test_no_reply_link_is_posted_by_default_or_for_a_backfilled_message(
    bot, far_reply, command, live
):
    await bot.ask(command)
    await far_reply("ann", "deploy key", live=live)
    assert not bot.platform.posts


async def test_a_refused_reply_link_leaves_its_reason(bot, far_reply):
    await bot.ask("links on")
    bot.platform.faults["post"].append(RefusedError("Grant Send Messages."))
    await far_reply("ann", "deploy key")
    assert (await read_state(bot.store, GENERAL)).link_problem == "Grant Send Messages."


async def test_what_a_post_quotes_is_checked_against_the_platform_first(bot):
    _, answer, _, other = await bot.two_talks()
    await start_digests(bot)
    await bot.ask("")
    await bot.edit(answer, "Run `keys renew deploy` and then restart the runner.", live=False)
    await bot.delete(other, live=False)
    sent, send = [], bot.platform.post

    async def watched_post(channel, view, **options):
        sent.append(text_of(view))
        return await send(channel, view, **options)

    bot.platform.post = watched_post
    await next_digest(bot)
    (text,) = sent
    assert "deploy key" in text
    assert "vault rotate" not in text
    assert "invoice" not in text


async def test_a_threads_name_that_has_to_wait_holds_up_no_post_or_correction(bot):
    question, answer, thanks, _ = await bot.two_talks()
    await bot.make_thread(question)
    await bot.click(action(await bot.ask(""), "Share"))
    bot.platform.faults["rename"] += [RateLimitedError(600)] * 20

    await bot.edit(question, "How do I renew the deploy key on staging?")
    await eventually(lambda: len(bot.platform.faults["rename"]) < 20)
    await bot.delete(answer)
    await eventually(lambda: "vault" not in bot.public_text())
    for message in (question, thanks):
        await bot.delete(message)
    await eventually(lambda: list(bot.platform.posts) == ["P2"])
    assert await posts.due_posts(bot.store, GENERAL)  # The name is still to be changed.


async def test_a_post_that_hangs_holds_up_no_correction(bot):
    question, answer, *_ = await bot.two_talks()
    await bot.click(action(await bot.ask(""), "Share"))
    reached, released, send = asyncio.Event(), asyncio.Event(), bot.platform.post

    async def hanging_post(*arguments, **options):
        reached.set()
        await released.wait()
        return await send(*arguments, **options)

    bot.platform.post = hanging_post
    sharing = asyncio.create_task(bot.click(action(await bot.show(question), "Share")))
    await reached.wait()
    await bot.delete(answer)
    await eventually(lambda: "vault" not in bot.public_text())
    released.set()
    await sharing


async def test_a_post_that_cannot_be_edited_is_deleted_or_else_the_reason_is_kept(bot):
    question, *_ = await bot.two_talks()
    await bot.make_thread(question)
    bot.platform.faults["edit"] += [RefusedError("The thread is locked.")] * 2
    bot.platform.faults["delete"].append(RefusedError("The thread is archived."))

    async def problem():
        return (await read_state(bot.store, GENERAL)).correction_problem

    await bot.ask("forget", user="bob")
    assert await eventually(problem) == "The thread is archived."
    assert not await bot.flushed()


@pytest.mark.parametrize("removal", [ChannelRemoved(GENERAL), SpaceRemoved(SPACE)])
async def test_posts_are_corrected_after_the_bot_is_added_again(bot, removal):
    _, answer, _, other = await bot.two_talks()
    await bot.say("dan", "Is the cafeteria open on public holidays?", ago=200)
    await bot.say("eve", "Who can approve my travel budget for March?", ago=400)
    await bot.click(action(await bot.ask(""), "Share"))
    async with bot.removed(removal) as messages:
        del messages[GENERAL][other.id]
    await eventually(lambda: "invoice" not in bot.public_text())
    await bot.delete(answer)
    await eventually(lambda: "vault" not in bot.public_text())
    await bot.ask("forget", user="dan")
    await eventually(lambda: "cafeteria" not in bot.public_text())
    assert "travel budget" in bot.public_text()


async def test_a_post_in_a_channel_that_the_bot_is_out_of_is_dealt_with_on_its_return(bot):
    _, answer, *_ = await bot.two_talks()
    await start_digests(bot, target="<#OTHER>")
    await next_digest(bot)

    async def has_failed():
        return any(due.post.failures for due in await posts.due_posts(bot.store, GENERAL))

    async with bot.removed(ChannelRemoved(OTHER)):
        await bot.delete(answer)
        await eventually(has_failed)
    await eventually(lambda: "vault" not in bot.public_text())


async def test_forget_finds_a_post_whose_messages_have_expired(bot):
    await bot.two_talks()
    await bot.click(action(await bot.ask(""), "Share"))
    bot.ahead = timedelta(days=31)
    await bot.scheduler.keep_up()
    assert "bob" in bot.public_text()
    await bot.ask("forget", user="bob")
    assert not await bot.flushed()


@pytest.mark.parametrize("restarts", [False, True])
async def test_the_next_digest_is_on_time_after_the_clock_jumps_ahead_and_back(
    bot, settings, restarts
):
    await bot.two_talks()
    await start_digests(bot)
    (planned,) = await schedules.read_schedules(bot.store, GENERAL)
    await next_digest(bot, late=timedelta(days=10))
    await bot.scheduler.keep_up()

    bot.ahead = timedelta()
    if restarts:
        bot.scheduler = Scheduler(bot.store, settings, bot.clock)
    await bot.scheduler.fire_digests()
    assert (await schedules.read_schedules(bot.store, GENERAL))[0].due == planned.due
    assert await UPKEEP.due(bot.store, now())
    await bot.say("dan", "Is the cafeteria open on public holidays?")
    _, digest = await next_digest(bot)
    assert "cafeteria" in text_of(digest.view)
    assert "deploy key" not in text_of(digest.view)


async def test_a_post_is_a_record_of_its_time_and_changes_only_for_a_correction(bot):
    question, answer, _, other = await bot.two_talks()
    await bot.click(action(await bot.ask(""), "Share"))
    await bot.say("bob", "You need to set `export.page_size` to 500 for large accounts", to=other)
    assert "page_size" in await bot.read("")
    await bot.delete(answer)
    await bot.flushed()
    assert "Unanswered · Why does the invoice" in bot.public_text()
    assert "page_size" not in bot.public_text()

    await bot.click(action(await bot.show(question), "Rename"), "Key rotation", user="dan")
    await bot.flushed()
    assert "Key rotation (title by dan)" in bot.public_text()


async def test_a_post_follows_a_mark_although_its_items_first_message_is_gone(bot):
    *_, question = await bot.two_talks()
    await bot.click(action(await bot.ask(""), "Share"))
    await bot.flushed()
    (post,) = await posts.all_posts(bot.store, GENERAL)
    # As where the item began with a remark before its question, and that remark has expired.
    record = post.record.replace(f'"id":"{question.id}"', '"id":"expired"')
    assert record != post.record
    await posts.swap(bot.store, GENERAL, post, replace(post, record=record))
    await bot.click(action(await bot.show(question), "Mark solved"))
    await bot.flushed()
    assert "Solved · Why does the invoice" in bot.public_text()
