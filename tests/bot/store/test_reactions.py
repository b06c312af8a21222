import json
import random
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, SPACE
from unbraid.bot.contract.events import Reacted, Revision
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.store import ingest, reactions
from unbraid.bot.store.keys import key
from unbraid.core.message import Message, Reaction

QUESTION = Message("1", now() - timedelta(hours=1), "ann", "Which port is it?")
ANSWER = Message("2", now() - timedelta(minutes=59), "bob", "9477", reply_to="1")
CROWD = [Reaction(emoji, f"fan{number}") for number in range(150) for emoji in "👍✅"]
DECIDING = [Reaction("✅", "ann"), Reaction("✅", "boss", by_manager=True), Reaction("👀", "cat")]


async def standing(store, message_id="2"):
    return reactions.unpack_reactions(
        await store.call("HGET", key(GENERAL, "reactions"), message_id)
    )


async def react(store, reaction, message_id="2"):
    await reactions.react(store, Reacted(GENERAL, message_id, reaction, now()))


@pytest.mark.parametrize("way", ["events", "history", "format 2"])
async def test_a_crowd_takes_bounded_room_and_hides_no_reaction_that_decides(store, way):
    await ingest.put(store, GENERAL, [Revision(QUESTION), Revision(ANSWER)], 30)
    given = [*CROWD, *DECIDING]
    if way == "events":
        for reaction in given:
            await react(store, reaction)
    elif way == "history":
        message = replace(ANSWER, reactions=tuple(given))
        await reactions.replace_reactions(store, GENERAL, [message], now())
    else:
        old = {f"{each.emoji} {each.person}": ["1", 1, int(each.by_manager)] for each in given}
        await store.call("HSET", key(GENERAL, "reactions"), "2", json.dumps(old))
        await reactions.bound_reactions(store, GENERAL)
    kept = await standing(store)
    assert set(DECIDING) <= set(kept)
    assert 40 <= len(kept) <= 60

    before = (await store.call("INFO", "persistence"))["aof_current_size"]
    await react(store, Reaction("👍", "latecomer"))
    assert (await store.call("INFO", "persistence"))["aof_current_size"] == before


async def test_reactions_that_were_taken_back_make_room_for_new_ones(store):
    await ingest.put(store, GENERAL, [Revision(ANSWER)], 30)
    for reaction in CROWD[:120]:
        await react(store, reaction)
        await react(store, replace(reaction, count=0))
    await react(store, Reaction("🎉", "dan"))
    assert await standing(store) == (Reaction("🎉", "dan"),)


async def test_repeats_and_reordering_change_nothing(store):
    chance = random.Random(0)
    await ingest.put(store, GENERAL, [Revision(QUESTION), Revision(ANSWER)], 30)
    events = []
    for second in range(60):
        reaction = Reaction(
            chance.choice("👍✅"), chance.choice("abcde"), count=chance.randrange(2)
        )
        events.append(Reacted(GENERAL, "1", reaction, ANSWER.time + timedelta(seconds=second)))
    for event in events:
        await reactions.react(store, event)
    for event in chance.sample(events * 2, 120):
        await reactions.react(store, replace(event, message="2"))
    assert await standing(store, "1") == await standing(store, "2") != ()


async def test_a_persons_reactions_are_erased_from_more_messages_than_one_step_takes(store):
    ticked = (Reaction("✅", "dan"),)
    messages = [replace(ANSWER, id=str(number), reactions=ticked) for number in range(700)]
    await ingest.put(store, GENERAL, list(map(Revision, messages)), 30)
    await reactions.replace_reactions(store, GENERAL, messages, now())
    assert await store.call("HLEN", key(GENERAL, "reactions")) == 700
    assert await ingest.opt_out(store, SPACE, "dan", NEVER)
    assert not await store.call("EXISTS", key(GENERAL, "reactions"))
