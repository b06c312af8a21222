"""What reaches kept answers besides people's commands. The scenarios have those."""

from dataclasses import replace
from datetime import timedelta

from tests.bot.memory import GENERAL, SPACE, eventually, everything_in
from unbraid.bot.contract.events import Channel, ChannelMoved, Reacted, Revision, SpaceConnected
from unbraid.bot.contract.platform import RefusedError
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.store import formats, ingest, keeping, kept, loading, older
from unbraid.bot.store.backup import make_backup
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.records import pack_fields
from unbraid.bot.store.restoring import restore
from unbraid.bot.store.state import read_state
from unbraid.core.message import Message, Reaction

DAY = 24 * 60
ASKED = "How do I rotate the deploy key on staging?"


async def solve(bot, days, text=ASKED, *, live=True):
    question = await bot.say("ann", text, ago=days * DAY, live=live)
    tick = Reaction("✅", "ann")
    details = {"to": question, "reactions": (tick,), "live": live}
    answer = await bot.say("bob", "Run `vault rotate` and restart", ago=days * DAY - 1, **details)
    if live:
        await bot.gateway.receive(Reacted(GENERAL, answer.id, tick, now()))
    return question, answer


async def click(bot, verb, message="", argument=""):
    return await bot.click(str(Action(verb, GENERAL.id, message, argument)))


async def read_older(bot):
    async def is_finished():
        return not (await read_state(bot.store, GENERAL)).is_fetching_older

    await click(bot, "keep older", argument="366")
    await eventually(is_finished)


async def test_checking_a_kept_answer_does_not_put_it_among_the_channels_messages(bot, store):
    await solve(bot, 20, live=False)
    await read_older(bot)
    gap = now()
    await bot.gateway.receive(SpaceConnected(SPACE))

    async def is_checked():
        return not await keeping.least_checked(store, GENERAL, gap, 1)

    await eventually(is_checked)
    assert await kept.count(store, GENERAL) == 1
    assert await loading.count_since(store, GENERAL, EPOCH) == 0


async def test_a_refused_reading_of_older_history_says_why_and_can_be_taken_up(bot, store):
    await solve(bot, 100, live=False)
    bot.platform.faults["older history"].append(RefusedError("Give the bot Read Message History."))
    await read_older(bot)
    assert "Give the bot Read Message History" in await bot.read("status")
    await read_older(bot)
    assert await kept.count(store, GENERAL) == 1


async def test_a_question_that_is_opened_again_is_let_go_unless_staff_kept_it(bot, store):
    first, _ = await solve(bot, 2)
    second, _ = await solve(bot, 1, "Why does the invoice export time out?")
    await click(bot, "keep solved", argument="on")
    await click(bot, "keep", second.id)
    for question in (first, second):
        await click(bot, "mark", question.id, "open")

    async def only_the_second():
        return [each.record.id async for each in kept.read_all(store, GENERAL)] == [second.id]

    await eventually(only_the_second)


async def test_a_backup_has_no_kept_word_and_a_restore_fetches_them(bot, store):
    await solve(bot, 100, live=False)
    _, deleted = await solve(bot, 200, "Why does the invoice export time out?", live=False)
    await read_older(bot)
    backup = await make_backup(store)
    assert "vault" not in pack_fields(backup).decode()
    await bot.delete(deleted, live=False)

    await store.call("FLUSHALL")
    await formats.prepare_format(store)
    await restore(store, backup, 30)

    async def is_found():
        return "vault rotate" in await bot.read("search deploy key")

    await eventually(is_found)
    assert await kept.count(store, GENERAL) == 1
    await click(bot, "kept clear", argument="sure")
    await restore(store, backup, 30)
    assert await kept.count(store, GENERAL) == 0


async def test_kept_answers_follow_their_channel_to_a_new_id(bot, store):
    await solve(bot, 100, live=False)
    await read_older(bot)
    new = Channel(SPACE, "NEW")
    bot.platform.messages[new] = bot.platform.messages.pop(GENERAL)
    await bot.gateway.receive(ChannelMoved(GENERAL, new))
    assert "vault rotate" in await bot.read("search deploy key", channel=new)
    assert await kept.count(store, GENERAL) == 0


async def test_no_erased_word_waits_in_a_batch_of_older_history(store):
    then = now() - timedelta(days=100)
    words = ("edited early", "deleted early", "edited late", "deleted late", "stays")
    messages = [Message(str(at), then, "ann", text) for at, text in enumerate(words)]
    await ingest.register(store, GENERAL)
    await older.begin(store, GENERAL, then - timedelta(days=1), now())
    lease = Lease("older_lease", GENERAL, "token", 60_000)
    await lease.acquire(store)

    async def change(edited, deleted):
        await ingest.put(store, GENERAL, [Revision(replace(edited, text="new"), now())], 30)
        await ingest.delete(store, GENERAL, [deleted.id])

    await change(*messages[:2])
    assert await older.offer(store, lease, list(map(Revision, messages)), now(), then)
    await change(*messages[2:4])
    assert (await older.take(store, GENERAL)).messages == messages[4:]
    await ingest.opt_out(store, SPACE, "ann", NEVER)
    assert "stays" not in await everything_in(store)
