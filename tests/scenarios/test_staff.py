"""Staff, assigning, and the settings panel."""

from tests.standins import ago


async def test_where_staff_are_named_only_they_and_the_asker_close(chat, bot, team):
    chat.group("support", team.bo)
    await bot.stop()
    await bot.start()
    refused = await chat.command(team.room, team.dee, "settings @Dee")
    assert "Only those who manage" in refused.text
    panel = await chat.command(team.room, team.admin, "settings staff @support @Ada")
    assert "Staff: support, Ada" in panel.text

    for person, may in ((team.dee, False), (team.cy, True), (team.bo, True), (team.ada, True)):
        queue = await chat.command(team.room, person, "unanswered")
        marked = await chat.click(queue, "1.", menu="Mark solved")
        assert ("Marked as solved" in marked.text) == may, person.name
        if may:
            await chat.click(marked, "Undo")


async def test_what_staff_say_does_not_wait_on_us(chat, bot, team):
    notice = "Can everyone please rotate their API tokens before Friday?"
    chat.say(team.room, team.admin, notice, at=ago(hours=20))
    await bot.caught_up()
    text = (await chat.command(team.room, team.bo, "queue")).text
    places = [
        text.index(words) for words in ("Waiting on us (1)", "invoice", "staff (1)", "tokens")
    ]
    assert places == sorted(places)

    await chat.command(team.room, team.admin, "remind 4h")
    await bot.pass_time(team.room, hours=1)
    [reminder] = chat.posts(team.room)
    assert ("invoice" in reminder.screen.text, "tokens" in reminder.screen.text) == (True, False)
    await chat.command(team.room, team.admin, "settings @Bo")
    assert "Waiting on us (2)" in (await chat.command(team.room, team.bo, "queue")).text


async def test_what_staff_said_a_week_ago_is_not_stale(chat, bot, team):
    notice = "Can everyone please rotate their API tokens before Friday?"
    chat.say(team.room, team.admin, notice, at=ago(days=9))
    await bot.caught_up()
    text = (await chat.command(team.room, team.bo, "queue 10d")).text
    assert ("From staff (1)" in text, "Stale" in text) == (True, False)


async def test_staff_assign_a_question_to_someone_who_then_owes_it(chat, bot, team):
    opened = await chat.shortcut(team.open, team.bo)
    assert "staff" in (await chat.click(opened, "Assign")).text
    picker = await chat.click(await chat.shortcut(team.open, team.admin), "Assign")
    await chat.command(team.room, team.ada, "optout")
    assert "cannot assign" in (await chat.pick(picker, "Assign", team.ada)).text
    assert "Assigned to Dee" in (await chat.pick(picker, "Assign", team.dee)).text

    text = (await chat.command(team.room, team.dee, "catchup")).text
    owed = text.partition("You owe")[2].splitlines()[1]
    assert ("invoice" in owed, "Someone" in owed) == (True, False)
    assert "👀 Dee" in (await chat.command(team.room, team.bo, "queue")).text


async def test_one_panel_holds_the_switches_staff_and_schedules(chat, bot, team):
    chat.group("support", team.bo)
    await bot.stop()
    await bot.start()
    looking = await chat.command(team.room, team.dee, "settings")
    assert "Reply links: off" in looking.text
    assert [control.label for control in looking.screen.controls] == ["Kept answers"]

    panel = await chat.command(team.room, team.admin, "settings")
    assert "Only those who manage" in (await chat.click(panel, "reply links on", by=team.dee)).text
    assert "Reply links: on" in (await chat.click(panel, "reply links on")).text
    assert "from 1 to 168" in (await chat.click(panel, "Reminders…", typed="soon")).text
    await chat.click(panel, "Reminders…", typed="4h")
    await chat.click(panel, "Digest…", typed="daily 9am UTC+5:30")
    await chat.click(panel, "Retention…", typed="14")
    await chat.click(panel, "support", menu="Add a role")
    panel = await chat.pick(panel, "Add a person", team.ada)
    for words in ("support, Ada", "4 hours", "daily at 09:00 UTC+05:30", "03:30", "14 days"):
        assert words in panel.text

    await chat.click(panel, "Stop the digests")
    panel = await chat.click(panel, "support", menu="Remove")
    assert ("Digests: off" in panel.text, "Staff: Ada." in panel.text) == (True, True)
