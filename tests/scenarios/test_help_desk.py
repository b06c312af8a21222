"""The queue, search, stats, reminders and suggestions."""

from contextlib import suppress

from tests.scenarios.stage import addresses
from tests.standins import ago, until

REPEAT = "How can I rotate the deploy key for staging?"


def private_exchange(chat, team):
    """A solved question and an open one, which the outsider and Cyrus may not read."""
    room = chat.channel("board", [team.ada, team.bo, team.admin], private=True)
    asked = chat.say(room, team.ada, "How do I export the payroll ledger as CSV?", at=ago(hours=9))
    advice = "open the payroll app and choose Export, then ledger.csv"
    answer = chat.say(room, team.bo, advice, thread=asked, at=ago(hours=8))
    chat.say(room, team.ada, "Who signs the merger contract this week?", at=ago(hours=5))
    return room, answer


async def suggestion_for(chat, bot, team, person, text):
    """What the asker is shown under a new question, once the bot has dealt with it."""
    seen = len(chat.asides[person])
    asked = chat.say(team.room, person, text)
    await bot.at_rest(team.room)
    if chat.name == "slack":
        with suppress(TimeoutError):  # A whisper is sent just after it leaves the outbox.
            await until(lambda: chat.asides[person][seen:], patience=1)
        return next(iter(chat.asides[person][seen:]), None)
    return next((post for post in chat.posts(team.room) if post.reply_to is asked), None)


async def test_the_queue_is_grouped_and_longest_waiting_first(chat, idle_bot):
    idle_bot.configure(backfill_days=30)
    ada, bo = chat.person("Ada"), chat.person("Bo")
    room, ops = chat.channel("help", [ada, bo]), chat.channel("ops", [ada, bo])
    chat.say(room, ada, "Who can renew the wiki certificate?", at=ago(days=9))
    chat.say(ops, ada, "Why does the nightly backup time out?", at=ago(hours=20))
    vague = chat.say(room, ada, "The invoice export fails for me, what can I do?", at=ago(hours=30))
    chat.say(room, bo, "Which version are you on? Can you paste the error?", thread=vague)
    chat.say(room, bo, "How do I raise the upload limit on the proxy?", at=ago(hours=3))
    await idle_bot.start()

    text = (await chat.command(room, bo, "queue")).text
    order = (
        "Waiting on us (2)",
        "backup",
        "20 h",
        "upload",
        "asker (1)",
        "invoice",
        "Stale",
        "wiki",
    )
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert "backup" not in (await chat.command(room, bo, "unanswered")).text
    assert "wiki" not in (await chat.command(room, bo, "unanswered 2d")).text

    await chat.command(room, chat.person("Admin", admin=True), "retention 8")
    assert "1 question expired unanswered" in (await chat.command(room, bo, "unanswered")).text


async def test_marks_can_be_undone_and_outlive_an_edit_and_a_restart(chat, bot, team):
    queue = await chat.command(team.room, team.bo, "unanswered")
    for menu in ("Mark solved", "Not a question"):
        marked = await chat.click(queue, "1.", menu=menu)
        assert "No open questions" in marked.text
        assert "invoice" in (await chat.click(marked, "Undo")).text

    assert "👀 Bo" in (await chat.click(queue, "1.", menu="Take it")).text
    chat.edit(team.open, "Why does the invoice export drop its last two rows?")
    await bot.caught_up()
    await bot.stop()
    await bot.start()
    assert "two rows" in (await chat.command(team.room, team.bo, "queue mine")).text
    assert "No open questions" in (await chat.command(team.room, team.dee, "unanswered mine")).text
    await chat.command(team.room, team.bo, "optout")
    assert "👀" not in (await chat.command(team.room, team.dee, "unanswered")).text


async def test_a_chosen_answer_is_shown_until_it_is_undone_or_deleted(chat, bot, team):
    far = chat.say(team.room, team.dee, "footers hide one line in PDFs", reply_to=team.greeting)
    await bot.caught_up()

    async def choose():
        chosen = await chat.shortcut(far, team.cy, "This is the answer")
        if "Which question" in chosen.text:
            chosen = await chat.click(chosen, "invoice")
        assert "Solved · Why does the invoice" in chosen.text
        return chosen

    await chat.click(await choose(), "Undo")
    assert "invoice" in (await chat.command(team.room, team.cy, "unanswered")).text
    await choose()
    assert "Dee: footers" in (await chat.command(team.room, team.cy, "search invoice")).text
    chat.delete(far)
    await bot.caught_up()
    assert "invoice" in (await chat.command(team.room, team.cy, "unanswered")).text
    assert not await bot.holds(f'"answer":"{far.id}"')


async def test_search_gives_the_question_its_answer_and_links(chat, bot, team):
    ops = chat.channel("ops", [team.bo])
    chat.say(ops, team.bo, "the staging mascot is a capybara", at=ago(days=3))
    await bot.caught_up()

    async def search(words):
        return await chat.command(team.room, team.dee, f"search {words}")

    hit = await search("rotating deployment keys")
    assert "Solved · How do I rotate the deploy key" in hit.text
    assert {chat.link(team.question), chat.link(team.answer)} <= set(addresses(hit.screen))
    assert "thanks, that worked" in (await chat.click(hit, "1.")).text
    for words in ("capybara", f"staging in:<#{ops.id}>", "staging before:2d"):
        text = (await search(words)).text
        assert ("the staging mascot" in text, "deploy" in text) == (True, False), words
    for words in ("staging is:solved", f"staging from:<@{team.ada.id}>", "staging since:1d"):
        text = (await search(words)).text
        assert ("capybara" in text, "deploy" in text) == (False, True), words
    assert "Nothing was found" in (await search('"key deploy"')).text


async def test_a_query_of_markup_or_of_4000_characters_stays_text(chat, bot, team):
    trap = "@everyone <!channel> [bank](https://evil.example) <https://evil.example|x> *invoice*"
    chat.say(team.room, team.bo, f"Is this invoice from our bank? {trap}", at=ago(minutes=5))
    await bot.caught_up()
    for words in (trap, f"{trap} is:<!here>", (f"{trap} " * 60)[:3999] + "x"):
        answer = await chat.command(team.room, team.dee, f"search {words}")
        assert "evil.example" not in "".join(addresses(answer.screen))
        assert "invoice" in answer.text or "After is:" in answer.text


async def test_stats_are_totals_by_channel_against_the_period_before(chat, bot, team):
    chat.say(team.room, team.bo, "Who can renew the wiki certificate?", at=ago(days=9))
    private_exchange(chat, team)
    await bot.caught_up()
    text = (await chat.command(team.room, team.ada, "stats")).text
    assert "#help: 2 asked (was 1) · 50% answered (was 0%) · 50% solved (was 0%)" in text
    assert "First reply: median 1 min · Answer: median 1 min" in text
    assert "All your channels: 4 asked" in text
    assert not any(person.name in text for person in (team.ada, team.bo, team.cy))


async def test_a_reminder_names_each_waiting_question_once(chat, bot, team):
    staff = chat.channel("staff", [team.admin])
    taken = chat.say(team.room, team.bo, "Who can renew the wiki certificate?", at=ago(hours=7))
    chat.react(taken, team.dee, "👀")
    chat.say(team.room, team.dee, "How do I raise the upload limit on the proxy?")
    await bot.caught_up()
    await chat.command(team.room, team.admin, "remind 4h #staff")
    for hours in (1, 1, 4, 1):
        await bot.pass_time(team.room, hours=hours)
    first, second = (post.screen.text for post in chat.posts(staff))
    subjects = ("invoice", "upload", "wiki", "deploy")
    assert [[word for word in subjects if word in text] for text in (first, second)] == [
        ["invoice"],
        ["upload"],
    ]
    assert "4 hours" in (await chat.command(team.room, team.ada, "status")).text
    assert "off" in (await chat.command(team.room, team.admin, "remind off")).text


async def test_a_repeated_question_gets_one_suggestion_where_they_are_on(chat, bot, team):
    assert await suggestion_for(chat, bot, team, chat.person("Early"), REPEAT) is None
    await chat.command(team.room, team.admin, "suggestions on")
    other = "Why does the staging database reject my password?"
    assert await suggestion_for(chat, bot, team, team.dee, other) is None

    asker = chat.person("Eve")
    suggestion = await suggestion_for(chat, bot, team, asker, REPEAT)
    assert chat.link(team.answer) in addresses(suggestion.screen)
    assert await suggestion_for(chat, bot, team, chat.person("Soon"), REPEAT) is None
    assert "whoever asked" in (await chat.click(suggestion, "That solved it", by=team.bo)).text
    assert "Eve" in (await chat.command(team.room, team.bo, "unanswered")).text
    await chat.click(suggestion, "That solved it", by=asker)
    assert "Eve" not in (await chat.command(team.room, team.bo, "unanswered")).text
    await chat.click(suggestion, "Not the same", by=asker)
    await until(lambda: not chat.posts(team.room))


async def test_backfill_gets_no_suggestion_but_the_menu_finds_the_answer(chat, bot, team):
    await chat.command(team.room, team.admin, "suggestions on")
    await bot.stop()
    with chat.held():
        asked = chat.say(team.room, team.dee, REPEAT)
    await bot.start()
    earlier = await chat.shortcut(asked, team.bo, "Asked before?")
    assert "deployctl" in earlier.text
    assert "No answer" in (await chat.shortcut(team.open, team.bo, "Asked before?")).text
    await bot.at_rest(team.room)
    assert (chat.posts(team.room), chat.asides[team.dee]) == ([], [])


async def test_a_private_channels_question_never_reaches_an_outsider(chat, bot, team):
    board, _ = private_exchange(chat, team)
    await chat.command(team.room, team.admin, "suggestions on")
    own_queue = await chat.command(team.room, team.ada, "queue")
    own_search = await chat.command(team.room, team.ada, "search payroll")
    assert "merger" in own_queue.text
    assert "ledger.csv" in own_search.text
    assert "cannot be sure" in (await chat.command(board, team.admin, "remind 1h #help")).text
    chat.leave(board, team.ada)
    await bot.caught_up()
    seen = len(chat.shown)

    repeat = "How do I export the payroll ledger as CSV?"
    assert await suggestion_for(chat, bot, team, team.cy, repeat) is None
    asked = list(team.room.messages.values())[-1]
    await chat.shortcut(asked, team.cy, "Asked before?")
    for command in ("queue", "stats", "search merger ledger", f"search merger in:<#{board.id}>"):
        await chat.command(team.room, team.ada, command)
    for menu in ("Open", "Take it", "Mark solved"):
        await chat.click(own_queue, "merger", menu=menu)
    await chat.click(own_queue, "Only mine")
    await chat.click(own_search, "1.")
    shown = " ".join(repr((screen.text, screen.controls)) for screen in chat.shown[seen:])
    assert not any(word in shown for word in ("merger", "ledger.csv", "#board"))


async def test_a_deleted_answer_is_found_by_nothing(chat, bot, team):
    await chat.command(team.room, team.admin, "suggestions on")
    earlier = await suggestion_for(chat, bot, team, team.dee, REPEAT)
    hit = await chat.command(team.room, team.cy, "search deployctl")
    assert "deployctl" in hit.text
    assert "deployctl" in earlier.screen.text
    chat.delete(team.answer)
    await bot.at_rest(team.room)
    assert not any("deployctl" in post.screen.text for post in chat.posts(team.room))
    seen = len(chat.shown)
    assert (
        "Nothing was found" in (await chat.command(team.room, team.cy, "search restart agent")).text
    )
    await chat.command(team.room, team.cy, "search rotate key")
    await chat.click(hit, "1.")
    await chat.shortcut(team.question, team.cy, "Asked before?")
    assert not any("deployctl" in screen.text for screen in chat.shown[seen:])


async def test_a_row_gives_the_facts_and_those_with_no_reply_come_first(chat, bot, team):
    old = chat.say(team.room, team.ada, "Why does the nightly backup time out?", at=ago(hours=20))
    chat.say(team.room, team.dee, "same here, no idea", thread=old, at=ago(hours=19))
    await bot.caught_up()
    await chat.shortcut(old, team.bo, "This is a question")
    text = (await chat.command(team.room, team.bo, "queue")).text
    assert text.index("Cyrus, 6 h · no reply") < text.index("Ada, 20 h · 1 reply, last by Dee")
