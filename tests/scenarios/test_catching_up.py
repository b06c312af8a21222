"""One person's catch-up, their choices, and the commands that take a channel."""

from tests.standins import ago

SUBJECTS = ("printer", "scanner", "router", "firewall", "mailbox", "calendar", "payroll", "kiosk")


async def test_my_own_channel_comes_first_and_every_channel_has_its_share(chat, idle_bot):
    me, lead = chat.person("Mia"), chat.person("Lead")
    own, quiet = chat.channel("team", [me, lead]), chat.channel("quiet", [me])
    chat.say(own, me, "See you all next week", at=ago(days=5))
    chat.say(own, lead, "Who has the key to the store room?", at=ago(days=4))
    chat.say(quiet, lead, "Where is the projector cable?", at=ago(days=3))
    for name in ("busy", "busier"):
        room = chat.channel(name, [me])
        for number, subject in enumerate(SUBJECTS):
            asker = chat.person(f"{name}{number}")
            text = f"Urgent: the {subject} is down for everyone. How do I restart it?"
            own_thread = chat.say(room, asker, "", at=ago(days=40))
            chat.say(room, asker, text, at=ago(hours=70 - 6 * number), thread=own_thread)
    await idle_bot.start()
    if chat.name == "discord":  # There a catch-up covers only the channels that one takes part in.
        for name in ("quiet", "busy", "busier"):
            await chat.command(own, me, f"follow #{name}")

    text = (await chat.command(own, me, "catchup")).text
    assert text.count(" view") < 18  # Not all fit.
    assert all(words in text for words in ("#team ", "projector", "#busy ", "#busier "))
    assert text.index("store room") < text.index("Urgent")


async def test_a_mute_outlives_forget(chat, bot, team):
    ops = chat.channel("ops", [team.ada, team.bo])
    chat.say(ops, team.bo, "Why does the nightly backup time out?", at=ago(hours=3))
    await bot.caught_up()
    for command in ("follow #help", "mute #ops", "dm daily 9am", "forget"):
        await chat.command(team.room, team.ada, command)
    assert "backup" not in (await chat.command(team.room, team.ada, "queue")).text
    await bot.pass_time_for_inboxes(hours=24)
    assert "You follow #help." in (await chat.command(team.room, team.ada, "dm show open")).text
    assert not any("backup" in post.screen.text for post in chat.direct_messages(team.ada))


async def test_queue_catchup_and_stats_take_a_channel(chat, bot, team):
    ops = chat.channel("ops", [team.ada, team.bo], private=True)
    chat.say(ops, team.bo, "Why does the nightly backup time out?", at=ago(hours=3))
    await bot.caught_up()
    for command in ("queue #ops", "unanswered #ops", "catchup #ops", "catchup 2d #ops"):
        text = (await chat.command(team.room, team.ada, command)).text
        assert ("backup" in text, "invoice" in text) == (True, False), command
    stats = (await chat.command(team.room, team.ada, "stats #ops")).text
    assert ("#ops: 1 asked" in stats, "#help" in stats) == (True, False)
    for command in ("queue #ops", "catchup #ops", "stats #ops"):
        assert "cannot confirm" in (await chat.command(team.room, team.cy, command)).text


async def test_a_gap_that_many_channels_share_is_said_once(chat, bot, team):
    for name in ("ops", "design"):
        chat.say(chat.channel(name, [team.ada]), team.ada, "Who ordered the desks?", at=ago(days=1))
    await bot.caught_up()
    text = (await chat.command(team.room, team.ada, "catchup 90d")).text
    assert text.count("missing or incomplete") == 1
