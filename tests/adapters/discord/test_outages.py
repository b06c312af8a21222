"""What Discord does to a bot that was away, and to posts in closed threads."""

import pytest

from tests.adapters.rig import new_key
from tests.standins import ago, stand_in, until
from unbraid.bot.contract.events import SpaceRemoved
from unbraid.bot.contract.platform import RateLimitedError, RefusedError
from unbraid.bot.contract.view import notice


@pytest.fixture
async def chat():
    async with stand_in("discord", rate_limits=False) as chat:
        yield chat


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda _: 0.01)
    monkeypatch.setattr("unbraid.adapters.discord.platform._FIRST_PAUSE", 0.01)


async def test_it_reconnects_after_a_503_and_a_socket_that_closes_before_hello(chat, rig):
    chat.gateway.mishaps = ["503", "closed before hello"]
    chat.drop_sockets()
    await until(lambda: not chat.gateway.mishaps and chat.connected)
    await rig.settle()


async def test_a_kick_between_two_sessions_is_reported(chat, rig):
    chat.gateway.expire()
    chat.uninstall()
    assert await until(lambda: rig.of(SpaceRemoved)) == [SpaceRemoved(rig.space)]


async def posted_in_a_persons_thread(chat, rig):
    room = chat.channel("help")
    thread = chat.start_thread(chat.say(room, chat.person("Ada"), "a question"))
    await rig.settle()
    place = {"thread": thread.starter.id}
    post = await rig.platform.post(rig.id(room), notice("words"), key=new_key(), **place)
    return room, thread, post, place


async def test_a_post_in_a_locked_thread_cannot_be_edited_and_can_be_deleted(chat, rig):
    room, thread, post, place = await posted_in_a_persons_thread(chat, rig)
    chat.lock(thread)
    with pytest.raises(RefusedError):
        await rig.platform.edit(rig.id(room), post, notice("mended"), key=new_key(), **place)
    await rig.platform.delete(rig.id(room), post, **place)
    assert chat.posts(room) == []


async def test_a_post_in_an_archived_thread_is_deleted(chat, rig):
    room, thread, post, place = await posted_in_a_persons_thread(chat, rig)
    chat.archive(thread, ago(seconds=0))
    await rig.platform.delete(rig.id(room), post, **place)
    assert chat.posts(room) == []


async def test_a_third_renaming_raises_and_does_not_wait(chat, rig):
    room = chat.channel("help")
    opener = chat.say(room, chat.person("Ada"), "a question")
    await rig.settle()
    await rig.platform.start_thread(rig.id(room), opener.id, "first")
    for name in ("second", "third"):
        await rig.platform.rename_thread(rig.id(room), opener.id, name)
    with pytest.raises(RateLimitedError):
        await rig.platform.rename_thread(rig.id(room), opener.id, "fourth")
