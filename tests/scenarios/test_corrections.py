"""People overrule the engine, and it stays so."""

from tests.standins import ago


def ids(*several):
    return frozenset(said.id for said in several)


async def test_move_split_and_merge_stick_through_new_inference_and_a_restart(chat, bot, team):
    await chat.click(await chat.shortcut(team.thanks, team.dee), "invoice", menu="Move")
    assert {ids(team.question, team.answer), ids(team.open, team.thanks)} <= await bot.grouping(
        team.room
    )

    await chat.click(await chat.shortcut(team.question, team.dee), "2. Bo", menu="Split")
    assert {ids(team.question), ids(team.answer)} <= await bot.grouping(team.room)

    old_answer = await chat.shortcut(team.greeting, team.dee)
    await bot.stop()
    await bot.start()
    await chat.click(old_answer, "deploy key", menu="Merge")
    chat.edit(team.question, "How do I rotate the deploy key on staging today?")
    chat.edit(team.answer, "@Ada run `deployctl rotate --env staging`")
    corrected = {ids(team.question, team.greeting), ids(team.answer), ids(team.open, team.thanks)}
    assert await bot.grouping(team.room) == corrected


async def test_a_title_and_a_solved_mark_stick(chat, bot, team):
    renamed = await chat.click(
        await chat.shortcut(team.open, team.dee), "Rename", typed="CSV <bug> & more"
    )
    await chat.click(renamed, "Mark solved")
    chat.say(
        team.room, team.bo, "the last row is lost for me too", thread=team.open, at=ago(minutes=5)
    )
    await bot.caught_up()
    await bot.stop()
    await bot.start()

    listed = await chat.command(team.room, team.ada)
    assert "✅ Solved · CSV <bug> & more (title by Dee) view · 2 messages" in listed.text
    assert "No open questions" in (await chat.command(team.room, team.ada, "unanswered")).text
