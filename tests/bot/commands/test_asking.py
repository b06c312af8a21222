import re
from datetime import timedelta

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SECRET,
    SPACE,
    action,
    body_of,
    made_up_messages,
    text_of,
)
from unbraid.bot.commands.catalogue import CATALOGUE
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import PlatformError, RefusedError
from unbraid.bot.contract.view import Quote
from unbraid.bot.store import encoders


async def test_the_list_gives_each_items_status_title_link_size_and_answer(bot):
    await bot.say("dan", "hi all", ago=1200)
    question, answer, _, _ = await bot.two_talks()
    text = await bot.read("")
    assert "2 items" in text
    assert (
        f"How do I rotate the deploy key on staging? [https://chat.example/GENERAL/{question.id}]"
        in text
    )
    assert re.search("Solved · How do I rotate .* · 3 messages", text)
    assert f"bob: {answer.text}" in text
    assert "Not listed: 1 message" in text
    assert "hi all" not in text


@pytest.mark.parametrize(
    ("since", "holds_old"), [("2h", False), ("1", False), ("2", True), ("list 11 hours", True)]
)
async def test_a_period_limits_the_list(bot, since, holds_old):
    await bot.two_talks()
    text = await bot.read(since)
    assert "invoice export" in text
    assert ("deploy key" in text) == holds_old


async def test_an_empty_channel_and_a_message_without_text_get_clear_answers(bot):
    assert "No messages in #GENERAL" in await bot.read("")
    assert "No messages" in await bot.read("200")
    assert "Nobody has answered" in await bot.read("people")
    assert "Nothing new" in await bot.read("catchup")
    blank = await bot.say("ann", "")
    assert "Not listed: 1 message" in await bot.read("")
    assert "ann: (no text)" in text_of(await bot.show(blank))


async def test_pages_show_every_conversation_once_within_the_platforms_size(bot):
    bot.platform.size_limit = 400
    for at in range(9):
        where = {"ago": 4000 - 400 * at, "thread": f"thread{at}"}
        await bot.say(f"asker{at}", f"How do I restore backup number{at} from the vault?", **where)
        await bot.say("bob", "Use the restore tool with this flag. " + "word " * 800, **where)
    view, seen = await bot.ask("3d"), []
    assert "of 9." in text_of(view)
    while True:
        assert bot.platform.fits(view)
        seen += [option.label for option in view.menus[0].options]
        if "Next" not in [button.label for button in view.buttons]:
            break
        view = await bot.click(action(view, "Next"))
    assert [int(label.partition(".")[0]) for label in seen] == list(range(1, 10))
    assert len({label.partition(".")[2] for label in seen}) == 9


async def test_a_conversation_is_shown_alone_with_links_and_parents(bot):
    question, answer, thanks, _ = await bot.two_talks()
    view = await bot.click(action(await bot.ask(""), "deploy key"))
    assert "invoice" not in body_of(view)
    assert (
        f"2. bob (↩ 1, ann): {answer.text} [https://chat.example/GENERAL/{answer.id}]"
        in text_of(view)
    )
    assert "invoice" in body_of(await bot.click(action(view, "Back")))
    assert "Message 3 answers bob: Run `vault rotate" in text_of(await bot.show(thanks))
    assert "Message 1 opens this conversation" in text_of(await bot.show(question))


async def test_a_long_conversation_pages_from_the_opening_and_shows_the_message_asked_about(bot):
    root = await bot.say("ann", "Who can review the release notes?", ago=50)
    replies = [
        await bot.say("bob", f"note number{at}.", ago=40 - at, thread=root.id) for at in range(24)
    ]
    view = await bot.show(replies[14])
    assert "👉 16. bob" in text_of(view)
    assert "Showing messages 1–10 of 25" in text_of(view)
    assert "number23" in body_of(await bot.click(action(view, "From message 21", "More")))


async def test_a_button_still_opens_its_conversation_after_the_opener_is_deleted(bot):
    question, *_ = await bot.two_talks()
    button = action(await bot.ask(""), "deploy key")
    await bot.delete(question)
    text = text_of(await bot.click(button))
    assert "vault rotate" in text
    assert "How do I rotate" not in text


async def test_unanswered_lists_open_questions_oldest_first(bot):
    await bot.say("dan", "Where can I download last year's security audit report?", ago=3000)
    await bot.two_talks()
    text = await bot.read("unanswered")
    assert "deploy key" not in text
    assert text.index("security audit") < text.index("invoice export")


async def test_people_counts_who_answers_whom(bot):
    await bot.two_talks()
    text = await bot.read("people")
    assert "bob: 1 answer to 1 person" in text
    assert "bob → ann: 1 answer" in text
    assert "ann:" not in text.replace("→ ann:", "")


async def test_catchup_puts_what_needs_me_first_and_leaves_out_what_i_cannot_read(bot):
    await bot.two_talks()
    await bot.say(
        "cat",
        "@dan can you approve the travel budget today?",
        channel=OTHER,
        ago=5,
        mentions=("dan",),
    )
    await bot.say(
        "ann",
        "@dan should we announce the merger on Friday?",
        channel=SECRET,
        ago=5,
        mentions=("dan",),
    )
    text = await bot.read("catchup", user="dan")
    assert text.index("You owe") < text.index("travel budget") < text.index("deploy key")
    assert "merger" not in text
    assert "SECRET" not in text
    assert "deploy key" not in await bot.read("catchup", user="dan")
    assert "deploy key" in await bot.read("catchup 1d", user="dan")


@pytest.mark.parametrize(
    ("fault", "moves_on"), [(RefusedError("No permission."), True), (PlatformError("500"), False)]
)
async def test_catchup_is_offered_again_after_a_passing_fault_but_not_held_up_by_a_lasting_one(
    bot, fault, moves_on
):
    await bot.two_talks()
    bot.platform.faults["history"] += [fault] * 3
    assert "could not be read" in await bot.read("catchup")
    assert ("Nothing new" in await bot.read("catchup")) == moves_on


async def test_a_question_put_to_me_stays_owed_after_my_will_look_and_goes_with_my_answer(bot):
    text = "@dan can you review the billing migration today?"
    asked = await bot.say("cat", text, ago=50, mentions=("dan",))
    await bot.say("dan", "will look", ago=40, to=asked)
    for _ in range(2):
        assert "You owe\n1. can you review" in await bot.read("catchup", user="dan")
    answer = "Yes, you need to add an index on `invoices.account_id` first, then it can be merged."
    await bot.say("dan", answer, to=asked)
    assert "You owe" not in await bot.read("catchup", user="dan")


async def test_catchup_counts_from_my_last_absence_although_i_have_just_said_hello(bot):
    await bot.say("cat", "Which hotel did we book for the offsite in May?", channel=OTHER, ago=900)
    await bot.two_talks()
    await bot.say("ann", "morning all", ago=1)
    text = await bot.read("catchup", user="ann")
    assert "invoice export" in text
    assert "Which hotel" not in text


async def test_a_catch_up_stays_until_it_is_marked_as_read_and_can_be_had_again(bot):
    bot.platform.size_limit = 200
    await bot.two_talks()
    await bot.two_talks(OTHER)
    await bot.ask("catchup")
    again = await bot.ask("catchup")
    assert "4 items" in text_of(again)

    await bot.click(action(again, "Mark as read"))
    after = await bot.ask("catchup")
    assert "Nothing new" in text_of(after)
    assert "4 items" in text_of(await bot.click(action(after, "Previous catch-up")))


async def test_a_line_that_is_posted_over_and_over_is_noise_and_a_pasted_secret_is_masked(bot):
    text = "Why does the login fail with password=Tr0ub4dor3xyz on staging?"
    asked = await bot.say("ann", text, ago=60)
    for number in range(24):
        scam = "You need to claim your prize, try https://prize.example/claim"
        await bot.say(f"user{number % 3}", scam, ago=50 - number, to=asked)
    listed = await bot.read("")
    assert "Why does the login fail" in listed
    assert "prize" not in listed
    assert "Tr0ub4dor" not in listed + text_of(await bot.show(asked))


async def test_no_command_or_old_button_shows_a_channel_to_someone_who_left_it(bot):
    question, *_ = await bot.two_talks(SECRET)
    as_ann = {"user": "ann", "channel": SECRET}
    views = [
        await bot.ask(text, **as_ann) for text in ("", "unanswered", "people", "digest preview")
    ]
    views += [await bot.show(question, **as_ann), await bot.ask("catchup 1d", user="ann")]
    bot.platform.readers[SECRET].remove("ann")
    buttons = {
        each.action
        for view in views
        for each in (*view.buttons, *(o for m in view.menus for o in m.options))
    }
    answers = [await bot.click(each, "A title", user="ann") for each in buttons]
    answers += [
        await bot.ask(text, **as_ann)
        for text in ("", "unanswered", "people", "digest preview", "status")
    ]
    answers += [await bot.show(question, **as_ann), await bot.ask("catchup 1d", user="ann")]
    assert len(buttons) > 12
    assert not re.search("deploy|invoice|bob|Holding", "\n".join(map(text_of, answers)))
    assert not bot.platform.posts


async def test_a_button_never_reaches_into_another_workspace(bot):
    await bot.two_talks()
    button, elsewhere = (
        action(await bot.ask(""), "deploy key"),
        Channel(Space("memory", "T2"), GENERAL.id),
    )
    bot.platform.messages[elsewhere] = {}
    assert "does not hold that message" in text_of(await bot.click(button, channel=elsewhere))


async def test_peoples_words_are_only_ever_in_quote_spans(bot):
    question = await bot.say(
        "ann", "Why does @everyone <!channel> ping\nthe whole server?", author_name="<!here>", ago=2
    )
    await bot.say("bob", "See [this](https://everyone.example) \x1b[31m for @everyone", to=question)
    for view in (
        await bot.ask(""),
        await bot.ask("people"),
        await bot.ask("digest preview"),
        await bot.show(question),
    ):
        spans = [span for section in view.sections for line in section.lines for span in line]
        assert not re.search(
            "everyone|<!", repr([span for span in spans if not isinstance(span, Quote)])
        )
        assert not re.search(
            "[\n\x1b]", "".join(span.text for span in spans if isinstance(span, Quote))
        )


async def test_the_first_command_reads_history_in_pages_and_says_so(bot):
    bot.platform.messages[GENERAL] = {each.id: Revision(each) for each in made_up_messages(0, 70)}
    assert "(70 messages" in await bot.read("")
    assert "Reading the history" in text_of(bot.screen.views[0])


async def test_a_longer_period_reads_further_back_and_admits_what_is_not_kept(bot):
    await bot.say(
        "ann",
        "Where is the old wiki hosted these days?",
        ago=timedelta(days=20) / timedelta(minutes=1),
        live=False,
    )
    assert "old wiki" not in await bot.read("")
    text = await bot.read("25d")
    assert "old wiki" in text
    assert "missing or incomplete" not in text
    assert "missing or incomplete before" in await bot.read("60d")


async def test_a_missing_permission_is_told_to_whoever_asked(bot):
    await bot.two_talks()
    bot.platform.faults["history"].append(RefusedError("Grant Read Message History."))
    text = await bot.read("")
    assert "Grant Read Message History." in text
    assert "deploy key" in text
    assert "Invite the bot" in await bot.read("", channel=Channel(SPACE, "NEW"))


async def test_help_names_every_command_and_status_says_what_is_held(bot):
    assert (await bot.read("help")).count("/untangle") == 5
    assert "/untangle remind HOURS" in await bot.read("help remind")
    text = await bot.read("help all")
    assert all(each.usage in text for each in CATALOGUE.commands.values())
    await bot.two_talks()
    assert "Holding 4 messages of this channel, each for 30 days" in await bot.read("status")
    assert "no longer works" in text_of(await bot.click("page|GENERAL|||z.z.z.z"))


async def test_an_of_course_does_not_take_the_place_of_the_answer(bot):
    _, answer, thanks, _ = await bot.two_talks()
    await bot.say("bob", "of course", ago=30, to=thanks)
    assert f"bob: {answer.text}" in await bot.read("1h")


async def test_status_says_that_a_worker_fell_back_to_the_static_encoder(bot):
    assert "could not be fetched" not in await bot.read("status")
    await encoders.note(bot.store, "fallen_back", 60)
    assert "could not be fetched" in await bot.read("status")


@pytest.mark.parametrize("settings", [{"commands_per_minute": 3}], indirect=True)
async def test_one_person_cannot_flood_the_bot(bot):
    answers = [await bot.read("help", user="dan") for _ in range(4)]
    assert ["too many requests" in each for each in answers] == [False, False, False, True]
    assert "too many" not in await bot.read("help", user="ann")
