import json
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.adapters.rig import Rig
from tests.standins import ago, stand_in, until
from unbraid.adapters.slack import api, history
from unbraid.adapters.slack.manifest import MANIFEST, create_app_url
from unbraid.bot.contract.events import SpaceConnected
from unbraid.bot.contract.platform import RefusedError
from unbraid.core.errors import UnbraidError


@pytest.fixture
async def chat():
    async with stand_in("slack") as chat:
        yield chat


def test_the_published_manifest_and_the_link_equal_the_codes():
    published = Path(__file__).parents[3] / "docs" / "slack-manifest.json"
    assert json.loads(published.read_text()) == MANIFEST
    assert json.loads(parse_qs(urlsplit(create_app_url()).query)["manifest_json"][0]) == MANIFEST


async def test_an_event_is_acknowledged_only_once_it_is_stored(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    await until(lambda: not chat.sockets.unacknowledged)
    chat.acknowledge_within, chat.sockets.retry_delays, rig.store_is_down = 0.2, (0.1,) * 200, True
    said = chat.say(room, ada, "hello")
    await until(lambda: chat.sockets.redelivered >= 2)
    assert chat.sockets.unacknowledged

    rig.store_is_down = False
    await rig.heard(said)
    await until(lambda: not chat.sockets.unacknowledged)
    assert chat.sockets.lost == 0


async def test_events_that_mean_nothing_are_acknowledged_too(chat, rig):
    room, ada = chat.channel("help"), chat.person("Ada")
    chat.join(room, ada)
    chat.say(room, ada, "joined", notice=True)
    chat.event("tokens_revoked", tokens={"oauth": [ada.id]})
    await until(lambda: not chat.sockets.unacknowledged)
    assert chat.sockets.lost == 0
    assert rig.platform.serves(rig.space)


async def test_a_minute_that_slack_dropped_over_its_cap_asks_for_a_backfill(chat, rig, monkeypatch):
    monkeypatch.setattr("unbraid.adapters.slack.listeners._CAPPED_SECONDS", 0)
    notice = {
        "type": "app_rate_limited",
        "team_id": chat.space,
        "minute_rate_limited": 1_800_000_000,
    }
    chat.sockets.send("events_api", notice, lambda _: None)
    await until(lambda: len(rig.of(SpaceConnected)) == 2)


async def test_an_app_token_revoked_while_running_ends_the_run_clearly(chat):
    async def revoke_and_wait():
        async with Rig(chat).connected() as rig:
            chat.app_token = "xapp-another"
            chat.drop_sockets()
            await until(rig.run.done)

    with pytest.raises(UnbraidError, match="SLACK_APP_TOKEN"):
        await revoke_and_wait()


async def test_a_known_thread_is_read_however_far_back_it_began(chat, monkeypatch):
    monkeypatch.setattr(history, "LOOK_BACK", 4)
    chat.page_size = 2
    room, ada = chat.channel("help"), chat.person("Ada")
    old = [chat.say(room, ada, f"old {n}", at=ago(days=30 - n)) for n in range(9)]
    replies = [chat.say(room, ada, f"reply {n}", thread=old[0]) for n in range(3)]
    async with Rig(chat).connected() as rig:
        assert await rig.history(room, ago(days=1)) == {}
        assert list(await rig.history(room, ago(days=1), {old[0].id, "1.000000"})) == [
            said.id for said in replies
        ]


async def test_guests_and_other_organisations_are_not_taken_for_readers_of_a_public_channel(
    chat, rig
):
    ada, guest = chat.person("Ada"), chat.person("Guest", guest=True)
    crowd = [chat.person(f"P{n}") for n in range(15)]
    source, with_guest = chat.channel("source", creator=ada), chat.channel("guests", [guest])
    busy, busy_with_guest, shared = (
        chat.channel("a", crowd),
        chat.channel("b", [*crowd, guest]),
        chat.channel("c"),
    )
    shared.shared = True
    platform = rig.platform

    assert [await platform.can_read(rig.id(c), guest.id) for c in (source, with_guest)] == [
        False,
        True,
    ]
    assert await platform.can_manage(rig.id(source), ada.id)
    targets = (with_guest, busy, busy_with_guest, shared)
    assert [await rig.is_within(c, source) for c in targets] == [
        False,
        True,
        False,
        False,
    ]


async def test_checking_many_channels_stays_within_the_rate_limits(chat, rig):
    ada, channels = chat.person("Ada"), [chat.channel(f"c{n}") for n in range(80)]
    assert all([await rig.platform.can_read(rig.id(channel), ada.id) for channel in channels])
    assert chat.limits.hits == 0


async def test_a_private_channels_name_is_not_spelt_out(chat, rig):
    public, secret = chat.channel("public"), chat.channel("layoffs", private=True)
    with chat.held():
        said = chat.say(public, chat.person("Ada"), "")
    said.text = f"see <#{public.id}|> and <#{secret.id}|>"
    assert (await rig.history(public, ago(hours=1)))[said.id].text == "see #public and #channel"


async def test_a_missing_scope_is_named(chat, rig):
    chat.scopes.remove("groups:history")
    with pytest.raises(RefusedError, match="groups:history"):
        await rig.history(chat.channel("secret", private=True), ago(hours=1))


async def test_a_slack_that_is_down_at_the_start_is_one_clear_error(chat, monkeypatch):
    monkeypatch.setattr(api, "_PAUSES", (0, 0))
    chat.faults.server_error = 1.0
    rig = Rig(chat)
    with pytest.raises(UnbraidError, match=r"cannot reach Slack.*500"):
        await rig.platform.run(rig)
