"""Slack's ways of falling silent, and of ending a socket."""

import asyncio

import pytest

from tests.adapters.rig import Rig
from tests.standins import stand_in, until
from unbraid.adapters.slack import watch
from unbraid.bot.contract.events import ChannelMoved, CredentialRevoked, SpaceConnected
from unbraid.bot.telemetry import health
from unbraid.core.errors import UnbraidError


@pytest.fixture
async def chat():
    async with stand_in("slack", rate_limits=False) as chat:
        yield chat


async def test_events_that_slack_turned_off_are_noticed_and_history_is_read(chat, monkeypatch):
    monkeypatch.setattr(watch, "QUIET_SECONDS", 0.1)
    monkeypatch.setattr(watch, "ROUND_SECONDS", 0.05)
    room, ada = chat.channel("help"), chat.person("Ada")
    async with Rig(chat).connected() as rig:
        chat.events_are_on = False
        await asyncio.sleep(1.1)  # The adapter knows Slack's clock to the second.
        await rig.heard(chat.say(room, ada, "is anybody there?"))
        await until(health.unwell_parts)
        assert "Event Subscriptions" in str(health.unwell_parts())

        chat.events_are_on = True
        await rig.settle()
        assert not health.unwell_parts()


async def test_a_refreshed_socket_asks_for_no_history(chat, rig):
    chat.sockets.refresh()
    await until(lambda: chat.sockets.opened == 2 and len(chat.sockets.outlets) == 1)
    await rig.settle()
    assert len(rig.of(SpaceConnected)) == 1


async def test_sockets_that_close_at_once_are_opened_ever_more_slowly(chat, rig):
    chat.sockets.closes_at_once = "after hello"
    chat.drop_sockets()
    await asyncio.sleep(3)
    assert chat.sockets.opened <= 4
    assert len(rig.of(SpaceConnected)) == 1


async def test_a_channels_new_id_is_a_move(chat, rig):
    room = chat.channel("help", private=True)
    old = rig.id(room)
    chat.change_id(room)
    assert await until(lambda: rig.of(ChannelMoved)) == [ChannelMoved(old, rig.id(room))]


async def test_an_uninstall_while_stopped_is_reported_at_the_next_start(chat):
    async with Rig(chat).connected() as first:
        [connected] = first.of(SpaceConnected)
    chat.uninstall()
    second = Rig(chat)
    with pytest.raises(UnbraidError, match="SLACK_BOT_TOKEN"):
        await second.platform.run(second)
    assert second.events == [CredentialRevoked("slack", connected.credential)]


async def test_a_second_copy_with_the_same_token_is_named(chat, rig, caplog):
    async with Rig(chat).connected():
        await until(lambda: "Another copy of Unbraid" in caplog.text)
    assert "whose data you want to keep" in caplog.text
