"""Two Slack workspaces on one Redis, each with a gateway, and with the very same ids."""

import pytest

from tests.scenarios.stage import Bot, Team, in_an_hour
from tests.standins import SlackStandIn, ago
from unbraid.adapters.slack.manifest import MANIFEST


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_they_share_the_workers_and_nothing_else(chat, bot, team, redis_url, tmp_path):
    async with (
        SlackStandIn(MANIFEST, "T0002", rate_limits=False) as other,
        Bot(other, redis_url, None, tmp_path) as other_bot,
    ):
        others = Team(other)
        other.channels[team.room.id] = other.channels.pop(others.room.id)
        others.room.id = team.room.id
        other.edit(others.open, "Why does the payroll export drop the last row?")
        other.say(others.room, others.bo, "Who has the kiln key?", at=ago(minutes=30))
        await other_bot.start()
        assert others.ada.id == team.ada.id

        for stand_in, people, own, foreign in (
            (chat, team, "invoice", "payroll"),
            (other, others, "payroll", "invoice"),
        ):
            for command in ("queue", "catchup 1d", "search export"):
                text = (await stand_in.command(people.room, people.dee, command)).text
                assert own in text
                assert foreign not in text

        await other.command(others.room, others.admin, f"digest daily {in_an_hour()}")
        bot.move_clock(hours=3)
        await other_bot.pass_time(others.room, hours=3)
        [digest] = other.posts(others.room)
        assert "payroll" in digest.screen.text
        assert chat.posts(team.room) == []

        await other.command(others.room, others.cy, "optout")
        await bot.erases("payroll")
        other.uninstall()
        await bot.erases("kiln key")
        assert "invoice" in (await chat.command(team.room, team.dee, "queue")).text
