import asyncio
import itertools
import random
import threading

import pytest
from discord.gateway import KeepAliveHandler

from tests.adapters.rig import Rig, new_key
from tests.standins import ago, model, stand_in, until
from tests.standins.discord.guilds import ADMINISTRATOR, EMBED, HISTORY, VIEW
from tests.standins.running import running
from unbraid.adapters.discord.application import chosen_command, invite_url
from unbraid.adapters.discord.client import Client
from unbraid.bot.contract.events import (
    ChannelJoined,
    Deleted,
    Posted,
    Space,
    SpaceConnected,
    ThreadDeleted,
)
from unbraid.bot.contract.platform import GoneError, RefusedError
from unbraid.bot.contract.view import notice
from unbraid.core.errors import UnbraidError


@pytest.fixture
async def chat():
    async with stand_in("discord", rate_limits=False) as chat:
        yield chat


def test_the_invitation_asks_for_six_permissions():
    assert invite_url(7).endswith(
        "client_id=7&scope=bot+applications.commands&permissions=309237730304"
    )


def test_options_are_put_in_order_however_they_were_filled_in():
    given = [
        {"name": "zone", "type": 3, "value": "UTC"},
        {"name": "time", "type": 3, "value": "9:00"},
    ]
    data = {
        "options": [
            {
                "name": "digest",
                "type": 2,
                "options": [{"name": "daily", "type": 1, "options": given}],
            }
        ]
    }
    assert chosen_command(data) == ("digest daily", {"time": "9:00", "zone": "UTC"})


async def test_a_missing_intent_is_one_clear_error(chat):
    chat.content_intent = False
    rig = Rig(chat)
    with pytest.raises(UnbraidError, match="Message Content intent is off"):
        await rig.platform.run(rig)


async def test_replies_and_nicknames_read_alike_live_and_from_history(chat, rig):
    room, ada, bo = chat.channel("help"), chat.person("Ada"), chat.person("Bo")
    secret = chat.channel("layoffs", private=True)
    chat.guilds[chat.space].nicknames[ada.id] = "Countess"
    first = chat.say(
        room, ada, f"<a:wave:1> see <#{room.id}> <#{secret.id}> at <t:0:R>, run </untangle list:3>"
    )
    reply, mention = chat.say(room, bo, "yes", reply_to=first), chat.say(room, bo, "@Ada hi")
    live = [await rig.heard(said) for said in (first, reply, mention)]

    assert live[0].text == ":wave: see #help #channel at 1970-01-01 00:00 UTC, run /untangle list"
    assert (live[0].name, live[1].reply_to, live[1].mentions, live[2].text) == (
        "Countess",
        first.id,
        (),
        "@Countess hi",
    )
    assert await rig.history(room, ago(hours=1)) == {message.id: message for message in live}


async def test_archived_threads_are_read_and_private_ones_never(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    public, private = (
        chat.say(room, ada, "a", at=ago(days=9)),
        chat.say(room, ada, "b", notice=True),
    )
    chat.start_thread(private, private=True)
    reply, hidden = (
        chat.say(room, ada, "reply", thread=public),
        chat.say(room, ada, "hidden", thread=private),
    )
    chat.archive(chat.threads[public.id], ago(seconds=0))
    await rig.settle()

    assert list(await rig.history(room, ago(days=1))) == [reply.id]
    assert rig.revisions(hidden) == []
    answer = await chat.answered(chat.send_command(room, ada, "list", thread=private))
    assert "public threads" in answer.text
    chat.delete(reply)
    await until(lambda: Deleted(rig.id(room), (reply.id,)) in rig.events)


async def test_a_partial_update_is_read_in_full_and_ends_no_connection(chat, rig):
    room = chat.channel("help")
    with chat.held():
        said = chat.say(room, chat.person("Ada"), "one")
        chat.edit(said, "two")
    for change in ({"embeds": []}, {"content": "two"}):
        where = {"id": said.id, "channel_id": room.id, "guild_id": chat.space}
        chat.gateway.dispatch(chat.space, "MESSAGE_UPDATE", where | change)
    assert (await rig.heard(said)).text == "two"
    assert rig.revisions(said)[0].edited == said.edited


async def test_bulk_and_thread_deletions_are_reported(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    first, *spam = (chat.say(room, ada, text) for text in "abc")
    chat.say(room, ada, "reply", thread=first)
    chat.bulk_delete(*spam)
    chat.delete_thread(first)
    await until(lambda: ThreadDeleted(rig.id(room), first.id) in rig.events and rig.of(Deleted))
    assert set(rig.of(Deleted)[0].ids) == {said.id for said in spam}


async def test_the_bots_own_thread_is_corrected_even_when_archived(chat, rig):
    room, ada, key = chat.channel("help"), chat.person("Ada"), new_key()
    ours, theirs = chat.say(room, ada, "a"), chat.say(room, ada, "b")
    chat.start_thread(theirs, "theirs")
    await rig.settle()
    await rig.platform.start_thread(rig.id(room), ours.id, "a secret")
    post = await rig.platform.post(rig.id(room), notice("a secret"), key=key, thread=ours.id)

    chat.archive(chat.threads[ours.id], ago(seconds=0))
    await rig.platform.edit(rig.id(room), post, notice("mended"), key=key, thread=ours.id)
    chat.archive(chat.threads[ours.id], ago(seconds=0))
    for thread in (ours, theirs):
        await rig.platform.rename_thread(rig.id(room), thread.id, "mended")
    assert [thread.name for thread in chat.threads.values()] == ["theirs", "mended"]
    assert chat.posts(room)[0].screen.text == "mended"


async def test_a_missing_permission_is_named_and_never_taken_for_an_empty_history(chat, rig):
    room = chat.channel("help")
    chat.overwrite(room, chat.bot.id, deny=HISTORY | EMBED)
    await rig.settle()
    with pytest.raises(RefusedError, match="Read Message History in #help"):
        await rig.history(room, ago(hours=1))
    with pytest.raises(RefusedError, match="Embed Links in #help"):
        await rig.platform.post(rig.id(room), notice("x"), key=new_key())


async def test_a_role_given_to_the_bot_opens_channels(chat, rig):
    secret = chat.channel("secret", private=True, bot=False)
    chat.role(chat.bot, permissions=ADMINISTRATOR)
    await until(lambda: ChannelJoined(rig.id(secret)) in rig.events)


async def test_the_audience_check_agrees_with_trying_every_set_of_roles(chat, rig):
    dice, guild = random.Random(1), chat.guilds[chat.space]
    roles = [
        chat.role(),
        chat.role(),
        chat.role(permissions=ADMINISTRATOR),
        chat.role(permissions=HISTORY),
    ]
    subsets = [subset for size in range(5) for subset in itertools.combinations(roles, size)]
    people = [chat.person(f"P{n}") for n in range(len(subsets) + 1)]
    for person, subset in zip(people, [*subsets, roles[:1]], strict=True):
        guild.granted[person.id] = set(subset)
    channels = [chat.channel(f"c{n}") for n in range(16)]
    for channel in channels:
        chat.overwrite(channel, guild.bot_role, allow=VIEW)
    pairs = [(VIEW, 0), (0, VIEW), (0, HISTORY), (VIEW | HISTORY, 0)]
    for channel, who in itertools.product(channels, [chat.space, *roles[:2], people[-1].id]):
        if dice.random() < 0.5:
            allow, deny = dice.choice(pairs)
            chat.overwrite(channel, who, allow=allow, deny=deny)
    await rig.settle()

    verdicts = []
    for target, source in itertools.permutations(channels, 2):
        leaks = any(
            chat.permissions(target, p) & ~chat.permissions(source, p) & (VIEW | HISTORY)
            for p in people
        )
        verdicts.append(await rig.is_within(target, source))
        assert verdicts[-1] != leaks
    assert 20 < sum(verdicts) < len(verdicts) - 20


async def test_each_shard_hears_and_serves_only_its_own_servers(chat):
    servers = [chat.space, chat.server("Second").id]
    rooms, ada = [chat.channel("help", space=server) for server in servers], chat.person("Ada")
    zero, one = (Rig(chat, discord_shard_count=2, discord_shard_id=shard) for shard in (0, 1))
    async with running(zero.platform.run(zero), lambda: zero.events), one.connected():
        for rig, room in zip((zero, one), rooms, strict=True):
            await rig.heard(chat.say(room, ada, "hello"))
        assert [len(rig.of(Posted)) for rig in (zero, one)] == [1, 1]
        assert [one.platform.serves(Space("discord", server)) for server in servers] == [
            False,
            True,
        ]
        assert not await zero.is_within(rooms[1], rooms[0])


async def test_only_a_session_that_cannot_be_resumed_asks_for_a_backfill(chat, rig, monkeypatch):
    monkeypatch.setattr(
        Client, "before_identify_hook", lambda *_, **__: asyncio.sleep(0)
    )  # It waits five seconds.
    chat.drop_sockets()
    await rig.settle()
    assert (chat.gateway.resumed, len(rig.of(SpaceConnected))) == (1, 1)
    chat.gateway.expire()
    await until(lambda: len(rig.of(SpaceConnected)) == 2)


async def test_it_stops_when_told_to_even_while_it_reconnects(chat):
    async with asyncio.timeout(60), Rig(chat).connected() as rig:
        chat.gateway.expire()
        await until(lambda: chat.gateway.turned_away)
        await asyncio.sleep(0.1)
    assert not rig.platform.serves(rig.space)
    assert chat.gateway.identified == 1
    await until(
        lambda: not any(isinstance(each, KeepAliveHandler) for each in threading.enumerate()),
        patience=10,
    )


async def test_a_loop_of_restarts_stops_short_of_the_sessions_that_would_cost_the_token(
    chat, caplog
):
    chat.gateway.sessions_left = 100
    rig = Rig(chat)
    async with running(rig.platform.run(rig), lambda: chat.calls["GET /gateway/bot"] > 1):
        assert chat.gateway.identified == 0
        assert "only 100 more sessions today" in caplog.text
        chat.gateway.sessions_left = 1000
        await until(lambda: rig.platform.serves(Space("discord", chat.space)))


async def test_it_connects_through_a_proxy_that_does_not_tell_the_sessions_left(chat, monkeypatch):
    def refuse():
        raise model.RefusedError(0, "404: Not Found", status=404)

    monkeypatch.setattr(chat.gateway, "describe", refuse)
    async with Rig(chat).connected() as rig:
        assert rig.platform.serves(rig.space)
    assert "GET /gateway/bot" in chat.refusals.pop()


async def test_a_server_that_removed_the_bot_meanwhile_is_found_gone(chat):
    other = chat.server("Second")
    other.installed = False
    rig = Rig(chat)
    async with running(
        rig.platform.run(rig), lambda: rig.platform.serves(Space("discord", other.id))
    ):
        with pytest.raises(GoneError):
            await rig.platform.channels(Space("discord", other.id))
