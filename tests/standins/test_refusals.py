"""The stand-ins refuse what the platforms would, so that a scenario that passes means something."""

import pytest

from tests.adapters.rig import Rig, new_key
from tests.standins import PLATFORMS, Faults, stand_in, until
from unbraid.bot.contract.platform import PlatformError, RateLimitedError
from unbraid.bot.contract.view import notice


@pytest.fixture(params=PLATFORMS)
async def rig(request):
    async with stand_in(request.param) as chat, Rig(chat).connected() as rig:
        chat.is_progress = lambda screen: screen.text.endswith("…")
        rig.room, rig.ada = chat.channel("help"), chat.person("Ada")
        await rig.settle()
        yield rig


async def test_a_late_acknowledgement_is_refused(rig):
    rig.chat.acknowledge_within = 0
    answer = rig.chat.send_command(rig.room, rig.ada, "list")
    await until(lambda: rig.chat.refusals)
    assert "not acknowledged in time" in rig.chat.refusals[0]
    assert not answer.acknowledged


async def test_an_answer_cannot_be_changed_for_ever(rig):
    answer = await rig.chat.command(rig.room, rig.ada)
    answer.asked_at -= 31 * 60
    with pytest.raises(PlatformError):
        await rig.requests[0][0].responder.show(notice("late"))
    assert answer.screens[-1].text != "late"


@pytest.mark.parametrize("rig", ["slack"], indirect=True)
async def test_slack_limits_the_uses_of_a_response_url_and_the_posts_to_a_channel(rig):
    await rig.chat.command(rig.room, rig.ada)
    for _ in range(4):
        await rig.requests[0][0].responder.show(notice("again"))
    with pytest.raises(PlatformError):
        await rig.requests[0][0].responder.show(notice("a sixth time"))

    async def flood():
        for _ in range(20):
            await rig.platform.post(rig.id(rig.room), notice("post"), key=new_key())

    with pytest.raises(RateLimitedError):
        await flood()
    rig.chat.limits.lifted = True
    await flood()


def test_a_seed_fixes_which_chances_strike_whatever_other_faults_are_asked_about():
    def strikes(faults, also):
        return [
            (also and faults.strikes("server_error"), faults.strikes("repeat_event"))[1]
            for _ in range(50)
        ]

    first, second, other = (Faults(seed, repeat_event=0.5, server_error=0.5) for seed in (1, 1, 2))
    assert strikes(first, also=False) == strikes(second, also=True) != strikes(other, also=False)
