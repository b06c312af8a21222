"""The private answers."""

import re

from tests.bot.memory import eventually, everything_in
from tests.scenarios.stage import Team, addresses, in_an_hour
from tests.standins import ago

SUBJECTS = (
    "printer driver",
    "vacation calendar",
    "payment webhook",
    "search index",
    "login captcha",
    "kernel upgrade",
)
QUESTIONS = (
    "How do I install the printer driver on Debian?",
    "Does anyone know where the vacation calendar lives?",
    "Why is our payment webhook returning 502?",
    "Can someone explain what rebuilds the search index?",
    "Is there a way to disable captcha in local tests?",
    "Which kernel should we use for new build machines?",
    "What is the wifi password in Lisbon?",
    "How can I get a refund for conference tickets?",
    "How do I add a new language to the mobile app?",
    "Why does my Docker build run out of memory?",
    "Can anyone tell me how to export a Figma board as PDF?",
    "How do I configure nginx to redirect old blog URLs?",
)


async def test_a_period_is_a_time_or_a_count_and_a_gap_is_admitted(chat, bot, team):
    for period, shows_both in (("7h", False), ("2", False), ("yesterday", True), ("200", True)):
        text = (await chat.command(team.room, team.ada, f"list {period}")).text
        assert ("invoice" in text, "deploy key" in text) == (True, shows_both)
    assert (
        "missing or incomplete before" in (await chat.command(team.room, team.ada, "list 90d")).text
    )


async def test_open_questions_are_listed_oldest_first_in_pages_and_shared_once(
    chat, bot, monkeypatch
):
    for module in ("pages.item_list", "lists", "queue"):
        monkeypatch.setattr(f"unbraid.bot.views.{module}.PAGE_ITEMS", 6)
    room = chat.channel("help")
    for n, text in enumerate(QUESTIONS):
        # Each in an old thread of its own, so that they stay apart whatever the weights.
        reader = chat.person(f"Asker{n}")
        chat.say(
            room,
            reader,
            text,
            at=ago(hours=13 * (12 - n)),
            thread=chat.say(room, reader, "", at=ago(days=40)),
        )
    await bot.caught_up()

    first = await chat.command(room, reader, "unanswered")
    second = await chat.click(first, "Next")
    assert re.findall(r"\d\. (.+) view", first.text + second.text) == list(QUESTIONS)
    assert "Showing 1–6 of 12" in first.text
    assert (await chat.click(second, "Previous")).text == first.text
    assert chat.posts(room) == []

    assert "Shared" in (await chat.click(first, "Share to channel")).text
    assert "already" in (await chat.click(first, "Share to channel")).text
    [post] = chat.posts(room)
    shown = post.screen.text
    assert ("printer" in shown, shown.count("Unanswered")) == (True, 1)
    assert (await chat.click(post, "Next", by=reader)).text == second.text
    assert post.screen.text == shown


async def test_a_catch_up_spans_channels_puts_what_needs_me_first_and_moves_on(chat, bot, team):
    ops = chat.channel("ops", [team.cy])
    chat.say(
        ops,
        team.bo,
        "Heads up: we move the database to the new cluster on Friday at noon",
        at=ago(minutes=200),
    )
    chat.say(
        ops, team.ada, "@Bo the database move needs a maintenance banner first", at=ago(minutes=199)
    )
    mention = chat.say(
        ops, team.dee, "@Cyrus can you approve the budget for the new laptops?", at=ago(minutes=20)
    )
    chat.say(
        team.room,
        team.bo,
        "set `trailing_newline = true` in the export",
        thread=team.open,
        at=ago(minutes=30),
    )
    await bot.caught_up()
    await chat.command(ops, team.cy, "follow")

    answer = await chat.command(team.room, team.cy, "catchup")
    places = [
        answer.text.index(words) for words in ("approve the budget", "trailing_newline", "database")
    ]
    assert places == sorted(places)
    assert "deploy key" not in answer.text  # Cyrus has spoken there since.
    assert chat.link(mention) in addresses(answer.screen)
    assert "database" not in (await chat.command(team.room, team.cy, "catchup")).text

    await chat.click(answer, "Share")
    [post] = chat.posts(team.room)
    assert "budget" not in post.screen.text


async def test_show_conversation_names_the_message_that_is_answered(chat, bot, team):
    shown = await chat.shortcut(team.answer, team.dee)
    assert "Message 2 answers Ada: How do I rotate" in shown.text
    assert "invoice" not in shown.text

    in_thread = chat.say(team.room, team.dee, "is there a runbook for that?", thread=team.question)
    await bot.caught_up()
    shown = await chat.shortcut(in_thread, team.dee)
    assert {chat.link(team.question), chat.link(in_thread)} <= set(addresses(shown.screen))


async def test_help_status_and_the_right_form_for_a_mistake(chat, bot, team):
    async def ask(text):
        return (await chat.command(team.room, team.admin, text)).text

    assert "/untangle catchup" in await ask("help")
    assert "Holding 5 messages" in await ask("status")
    assert "Bo: 1 answer" in await ask("people")
    assert ("Bo → Ada" in await ask("people")) == (chat.name == "slack")
    assert "/untangle list [SINCE]" in await ask("list fortnight")
    assert "/untangle digest daily TIME [ZONE]" in await ask("digest daily 25:00 Europe/Berlin")
    assert "Europe/Berlin" in await ask("digest daily 09:00 Berlin")
    if chat.name == "slack":  # Discord sends no subcommand that it does not know.
        assert "/untangle unanswered" in await ask("unanswerd")


async def test_a_day_of_5000_messages_and_one_of_4000_characters_fit_the_limits(chat, idle_bot):
    people, admin = (
        [chat.person(f"{'*_' * 8}{n}") for n in range(40)],
        chat.person("Admin", admin=True),
    )
    room = chat.channel("busy", [admin])
    with chat.held():
        for n in range(5000):
            text = (
                f"Why does the {SUBJECTS[n // 50 % 6]} <job> & step_{n} fail? "
                + "*a* [b] & " * 20 * (n % 20 == 0)
            )
            chat.say(room, people[n // 5 % 40], text, at=ago(seconds=15 * (5010 - n)))
        long = chat.say(room, admin, ("How do I read this? " + "<&> *😀* _x_ " * 400)[:4000])
    await idle_bot.start()

    listed = await chat.command(room, admin)
    opened = await chat.click(listed, "1. ")
    assert "(5,001 messages" in listed.text
    # The cut is said in one of two ways, by how many of the items the reader finds minor.
    assert re.search(r"Showing 1–\d+ of \d+|Folded away: [\d,]+ minor items", listed.text)
    assert "How do I read this?" in (await chat.shortcut(long, admin)).text
    await chat.click(opened, "Share to channel")
    await chat.command(room, admin, f"digest daily {in_an_hour()}")
    await idle_bot.pass_time(room, hours=3)
    assert len(chat.posts(room)) == 2
    assert "Not shown" in chat.posts(room)[1].screen.text
    assert not any("did not fit" in screen.text for screen in chat.shown)


async def test_a_language_model_reads_a_channel_once_somebody_has_asked_about_it(
    chat, idle_bot, endpoint
):
    team = Team(chat)
    idle_bot.configure(**endpoint.settings)
    await idle_bot.start()
    await idle_bot.caught_up()
    assert not endpoint.requests
    await chat.command(team.room, team.ada)

    async def is_read():
        return "Re: How do I rotate" in await everything_in(idle_bot.store)

    await eventually(is_read)
    await chat.click(await chat.command(team.room, team.ada), "Share")
    written = chat.posts(team.room)[0].screen.text
    assert "Re: How do I rotate the deploy key on staging? ✦" in written
    assert "✦ Written by a language model." in written


async def test_one_person_cannot_flood_the_bot(chat, idle_bot):
    idle_bot.configure(commands_per_minute=2)
    room, ada, bo = chat.channel("help"), chat.person("Ada"), chat.person("Bo")
    await idle_bot.start()
    answers = [(await chat.command(room, person, "help")).text for person in (*[ada] * 5, bo)]
    assert any("too many requests" in text for text in answers[:5])
    assert "too many requests" not in answers[5]
