"""Reminders name every question that is left waiting on us, once, and no sooner than is due."""

import re

from tests.standins import ago

# fmt: off
SUBJECTS = [
    "printer", "scanner", "router", "firewall", "mailbox", "calendar", "payroll", "ledger", "kiosk",
    "badge", "projector", "webcam", "headset", "laptop", "monitor", "keyboard", "tablet", "modem",
    "switch", "server",
]
# fmt: on


def named(chat, room):
    """The subjects of each reminder, in order."""
    return [re.findall(r"reset the (\w+)", post.screen.text) for post in chat.posts(room)]


async def test_twenty_waiting_questions_are_all_named_oldest_first(chat, bot):
    room, admin = chat.channel("help"), chat.person("Admin", admin=True)
    for number, subject in enumerate(SUBJECTS):
        asker = chat.person(f"Asker{number}")
        own_thread = chat.say(room, asker, "", at=ago(days=40))
        time = ago(hours=105 - 5 * number)
        chat.say(room, asker, f"How do I reset the {subject}?", at=time, thread=own_thread)
    chat.join(room, admin)
    await bot.caught_up()
    await chat.command(room, admin, "remind 4h")
    for _ in range(2):
        await bot.pass_time(room, hours=1)
    assert [subject for post in named(chat, room) for subject in post] == SUBJECTS
    last = chat.posts(room)[-1].screen.text
    assert "Asker19, 10 h" in last
    assert "Unanswered" not in last


async def test_the_hours_count_from_when_the_wait_on_us_began(chat, bot):
    ada, bo, admin = chat.person("Ada"), chat.person("Bo"), chat.person("Admin", admin=True)
    room = chat.channel("help", [ada, bo, admin])
    vague = chat.say(room, ada, "How do I reset the printer?", at=ago(hours=30))
    back = "Which version are you on? Can you paste the error?"
    chat.say(room, bo, back, thread=vague, at=ago(hours=29))
    chat.say(room, ada, "Version 3.2, and it says E42", thread=vague, at=ago(minutes=10))
    watched = chat.say(room, chat.person("Cy"), "How do I reset the router?", at=ago(hours=20))
    taken = chat.say(room, chat.person("Dee"), "How do I reset the kiosk?", at=ago(hours=10))
    chat.react(watched, bo, "👀")
    await bot.caught_up()
    opened = await chat.click(await chat.shortcut(taken, bo), "Take it")
    await chat.command(room, admin, "remind 4h")
    await bot.pass_time(room, hours=1)

    chat.react(watched, bo, "👀")
    await chat.click(opened, "Let it go")
    await bot.at_rest(room)
    await bot.pass_time(room, hours=2)
    assert named(chat, room) == []
    for _ in range(2):
        await bot.pass_time(room, hours=2)
    assert sorted(subject for post in named(chat, room) for subject in post) == [
        "kiosk",
        "printer",
        "router",
    ]
