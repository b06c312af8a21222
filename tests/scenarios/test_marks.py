"""People's marks: what they cover, who made them, and that none is lost."""

import asyncio

import pytest

from tests.standins import ago


async def queue_of(chat, team, person=None):
    return await chat.command(team.room, person or team.bo, "unanswered")


async def test_a_mark_covers_what_had_been_said_when_it_was_made(chat, bot, team):
    await chat.click(await queue_of(chat, team), "invoice", menu="Mark solved")
    chat.say(team.room, team.cy, "Thanks a lot!", thread=team.open)
    await bot.caught_up()
    assert "No open questions" in (await queue_of(chat, team)).text

    chat.say(team.room, team.cy, "It is broken again", thread=team.open)
    await bot.caught_up()
    back = await queue_of(chat, team)
    assert "back after it was marked solved by Bo" in back.text
    assert "6 h" not in back.text
    assert "No open questions" in (await chat.click(back, "1.", menu="Mark solved")).text


async def test_the_real_question_after_a_dismissed_call_is_queued(chat, bot, team):
    call = chat.say(team.room, team.dee, "Anyone around who knows billing?", at=ago(minutes=2))
    await bot.caught_up()
    opened = await chat.shortcut(call, team.bo, "This is a question")
    assert "marked as not a question by Bo" in (await chat.click(opened, "Not a question")).text
    assert "billing" not in (await queue_of(chat, team)).text

    chat.say(team.room, team.dee, "Why was our card charged twice in March?", thread=call)
    await bot.caught_up()
    assert "charged twice" in (await queue_of(chat, team)).text


async def test_a_tick_covers_what_had_been_said_too(chat, bot, team):
    chat.react(team.open, team.cy, "✅")
    await bot.caught_up()
    assert "No open questions" in (await queue_of(chat, team)).text
    chat.say(team.room, team.cy, "It is broken again", thread=team.open, at=ago(seconds=-1))
    await bot.caught_up()
    assert "invoice" in (await queue_of(chat, team)).text


async def test_marks_at_the_same_moment_all_hold_and_the_first_taker_stays(chat, bot, team):
    bos, dees = await queue_of(chat, team), await queue_of(chat, team, team.dee)
    adas = await queue_of(chat, team, team.ada)
    _, *takings = await asyncio.gather(
        chat.click(adas, "1.", menu="Mark solved"),
        chat.click(bos, "1.", menu="Take it"),
        chat.click(dees, "1.", menu="Take it"),
    )
    [winner] = [taking.person for taking in takings if "It is yours" in taking.text]
    assert any(f"{winner.name} already has it" in taking.text for taking in takings)
    text = (await chat.shortcut(team.open, team.cy)).text
    assert f"marked solved by Ada · taken by {winner.name}" in text


async def test_a_wrong_status_is_reopened_and_says_by_whom(chat, bot, team):
    shared = await chat.command(team.room, team.bo, "list")
    await chat.click(shared, "Share to channel")
    opened = await chat.shortcut(team.question, team.bo)
    assert "reopened by Bo" in (await chat.click(opened, "Reopen")).text
    row = (await queue_of(chat, team)).text.splitlines()
    assert any("deploy key" in line and "2 replies, last by Ada" in line for line in row)
    await bot.at_rest(team.room)
    [post] = chat.posts(team.room)
    assert "Unanswered · How do I rotate" in post.screen.text

    await chat.command(team.room, team.bo, "optout")
    text = (await chat.shortcut(team.question, team.cy)).text
    assert ("reopened" in text, "by Bo" in text) == (True, False)


@pytest.mark.parametrize("place", ["alone", "in an answered thread"])
async def test_any_message_can_be_made_a_question(chat, bot, team, place):
    thread = None if place == "alone" else team.question
    remark = chat.say(team.room, team.dee, "lovely weather for the kiln", thread=thread)
    await bot.caught_up()
    assert "kiln" not in (await queue_of(chat, team)).text

    marked = await chat.shortcut(remark, team.bo, "This is a question")
    assert "marked as a question by Bo" in marked.text
    queue = await queue_of(chat, team)
    assert ("kiln" in queue.text, "deploy" in queue.text) == (True, False)
    solved = await chat.click(queue, "lovely", menu="Mark solved")
    assert "kiln" not in solved.text
    assert "kiln" in (await chat.click(solved, "Undo")).text
    assert "marked" not in (await chat.shortcut(team.question, team.bo)).text
