"""Who may see and change what, and what is erased."""

import pytest

from tests.scenarios.stage import Team, in_an_hour
from tests.standins import ago, until

SECRETS = ("deploy", "invoice", "Cyrus")


def reveals(screen) -> bool:
    return any(secret in screen.text + str(screen.controls) for secret in SECRETS) or bool(
        screen.links
    )


async def test_a_private_channel_reaches_no_outsider_through_any_command_or_old_button(chat, bot):
    team = Team(chat, private=True)
    lobby, leaver = chat.channel("lobby", [team.outsider, team.dee]), team.dee
    chat.say(team.room, team.cy, "@Dee @Outsider can you check the invoice totals?")
    await bot.caught_up()
    old = [await chat.command(team.room, leaver), await chat.shortcut(team.answer, leaver)]
    old.append(await chat.command(lobby, leaver, "catchup"))
    assert all(reveals(answer.screen) for answer in old)
    chat.leave(team.room, leaver)

    answers = [await chat.shortcut(team.answer, team.outsider)]
    for text in (
        "list",
        "unanswered",
        "people",
        "catchup",
        "catchup 3d",
        "digest preview",
        "digest list",
        "status",
    ):
        answers += [await chat.command(room, team.outsider, text) for room in (lobby, team.room)]
    for answer in old:
        for control in answer.screen.controls:
            typed = "a title" if control.label == "Rename" else None
            answers.append(
                await chat.click(answer, control.label, menu=control.menu or "", typed=typed)
            )
    assert len(answers) > 25
    assert not any(reveals(screen) for answer in answers for screen in answer.screens)
    assert chat.posts(lobby) == chat.posts(team.room) == []


async def test_a_member_cannot_share_a_private_conversation_into_a_wider_channel(chat, bot):
    team = Team(chat, private=True)
    lobby = chat.channel("lobby", [team.dee])
    await bot.caught_up()
    opened = await chat.click(await chat.command(lobby, team.dee, "catchup 1d"), "deploy key")
    assert "cannot be sure" in (await chat.click(opened, "Share to channel")).text
    assert chat.posts(lobby) == []


async def test_a_digests_audience_is_checked_when_it_is_set_and_at_each_post(chat, bot):
    team = Team(chat, private=True)
    lobby, leads = (
        chat.channel("lobby", [team.admin]),
        chat.channel("leads", [team.admin], private=True),
    )
    await bot.caught_up()
    assert (
        "cannot be sure"
        in (await chat.command(team.room, team.admin, f"digest daily {in_an_hour()} #lobby")).text
    )
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()} #leads")
    await bot.pass_time(team.room, hours=3)
    assert len(chat.posts(leads)) == 1

    chat.join(leads, team.outsider)
    chat.say(team.room, team.bo, "Who signs the merger papers next week?", at=bot.clock())
    await bot.caught_up()
    await bot.pass_time(team.room, days=1)
    assert (len(chat.posts(leads)), chat.posts(lobby)) == (1, [])
    assert "was not posted" in (await chat.command(team.room, team.admin, "digest list")).text


async def test_settings_need_a_manager(chat, bot, team):
    for text in (
        f"digest daily {in_an_hour()}",
        "digest off",
        "links on",
        "retention 1",
        "off",
        "on",
    ):
        assert "Only those who manage" in (await chat.command(team.room, team.ada, text)).text
    status = (await chat.command(team.room, team.ada, "status")).text
    assert all(
        words in status
        for words in ("Holding 5 messages", "30 days", "links are off", "No digests")
    )


async def test_edits_deletions_and_opt_outs_reach_the_bots_public_posts(chat, bot, team):
    await chat.click(await chat.command(team.room, team.dee), "Share to channel")
    [post] = chat.posts(team.room)

    chat.edit(team.open, "Why does the payroll export drop the last row?")
    await until(lambda: "payroll" in post.screen.text)
    chat.delete(team.open)
    await until(lambda: "export" not in str(post.screen.payload))
    await chat.command(team.room, team.bo, "optout")
    await until(lambda: "deployctl" not in str(post.screen.payload))
    assert chat.posts(team.room) == [post]

    await chat.command(team.room, team.ada, "forget")
    await until(lambda: post.deleted)


async def test_optout_lasts_and_forget_does_not_and_history_brings_neither_back(chat, bot, team):
    await chat.command(team.room, team.bo, "optout")
    await chat.command(team.room, team.cy, "forget")
    chat.say(team.room, team.bo, "Where is the unwanted manual?")
    chat.say(team.room, team.cy, "Where is the welcome manual?", at=ago(seconds=-1))
    await bot.caught_up()
    await bot.stop()
    await bot.start()
    await chat.command(team.room, team.ada)

    held = {
        text: await bot.holds(text)
        for text in ("deployctl", "invoice", "unwanted", "welcome manual")
    }
    assert held == {"deployctl": False, "invoice": False, "unwanted": False, "welcome manual": True}


async def test_off_erases_a_channel_and_on_starts_from_now(chat, bot, team):
    await chat.command(team.room, team.admin, "off")
    chat.say(team.room, team.ada, "Is this said off the record?")
    await bot.caught_up()
    assert "is off" in (await chat.command(team.room, team.ada)).text

    await chat.command(team.room, team.admin, "on")
    chat.say(team.room, team.ada, "Where are the release notes kept?", at=ago(milliseconds=-2))
    await bot.caught_up()
    assert "release notes" in (await chat.command(team.room, team.ada, "list 3d")).text
    assert [await bot.holds(text) for text in ("deploy key", "off the record")] == [False, False]


async def test_messages_expire_after_the_retention_period(chat, bot, team):
    chat.say(team.room, team.ada, "Who has the elderly spreadsheet?", at=ago(days=3))
    await bot.at_rest(team.room)
    assert await bot.holds("elderly")
    await chat.command(team.room, team.admin, "retention 2")
    assert [await bot.holds(text) for text in ("elderly", "deploy key")] == [False, True]

    other = chat.channel("other")
    chat.say(other, team.ada, "Who has the monthly report?")
    await bot.at_rest(other)
    bot.move_clock(days=29)
    await bot.erases("deploy key")
    assert await bot.holds("monthly report")
    bot.move_clock(days=2)
    await bot.erases("monthly report")


async def test_deleting_a_channel_or_removing_the_bot_purges_what_was_stored(chat, bot, team):
    left, deleted = chat.channel("left", private=True), chat.channel("deleted")
    for room in (left, deleted):
        chat.say(room, team.ada, f"Who owns the {room.name} project?")
        await bot.at_rest(room)
    assert await bot.holds("left project")

    chat.leave(left, chat.bot)
    chat.delete_channel(deleted)
    await bot.erases("left project")
    await bot.erases("deleted project")
    assert await bot.holds("deploy key")
    chat.uninstall()
    await bot.erases("deploy key")
    await bot.erases(team.ada.id)


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_servers_never_mix(chat, bot, team):
    elsewhere = chat.channel("elsewhere", space=chat.server("Second").id)
    old = await chat.command(team.room, team.admin)
    old.channel = elsewhere
    answers = [
        await chat.click(old, "deploy key"),
        await chat.command(elsewhere, team.admin, "catchup 3d"),
    ]
    assert not any(reveals(answer.screen) for answer in answers)

    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()} #elsewhere")
    assert "No digests" in (await chat.command(team.room, team.admin, "digest list")).text
    await chat.command(elsewhere, team.bo, "optout")
    assert await bot.holds("deployctl")
