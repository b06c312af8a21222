from tests.bot.memory import GENERAL, action, everything_in, grouping, text_of
from unbraid.bot.store.state import set_state


def groups(*conversations):
    return {tuple(each.id for each in messages) for messages in conversations}


async def infer_everything_again(bot):
    await set_state(bot.store, GENERAL, engine="older weights")
    passing = await bot.say("eve", "hello")
    await bot.delete(passing)
    await bot.ask("")


async def test_a_moved_message_stays_where_it_was_put(bot):
    question, answer, thanks, other = await bot.two_talks()
    view = await bot.click(action(await bot.show(answer), "invoice export", "Move"))
    assert "Moved." in text_of(view)
    await infer_everything_again(bot)
    assert await grouping(bot.store) == groups([question, thanks], [answer, other])

    await bot.click(action(await bot.show(other), "of its own"))
    assert await grouping(bot.store) == groups([question, thanks], [answer], [other])


async def test_merged_conversations_stay_one_and_later_replies_join_them(bot):
    question, answer, thanks, other = await bot.two_talks()
    await bot.click(action(await bot.show(question), "Rename"), "Key rotation")
    assert "Key rotation" in text_of(
        await bot.click(action(await bot.show(question), "invoice export", "Merge"))
    )
    later = await bot.say("bob", "It is the same expired key", to=other)
    await infer_everything_again(bot)
    assert await grouping(bot.store) == groups([question, answer, thanks, other, later])


async def test_a_split_holds_even_against_a_native_reply(bot):
    question, answer, thanks, other = await bot.two_talks()
    await bot.click(action(await bot.show(question), "vault rotate", "Split"))
    await infer_everything_again(bot)
    assert await grouping(bot.store) == groups([question], [answer, thanks], [other])


async def test_a_title_outlives_reinference_and_the_opener_but_not_its_conversation(bot):
    question, answer, thanks, _ = await bot.two_talks()
    rename = action(await bot.show(question), "Rename")
    assert bot.gateway.prompt_for(rename).label == "Title"
    assert "needs some text" in text_of(await bot.click(rename, "  "))
    await bot.click(rename, "Key rotation")
    await bot.delete(question)
    await infer_everything_again(bot)
    assert "Key rotation" in await bot.read("")
    await bot.delete(answer)
    await bot.delete(thanks)
    assert "Key rotation" not in await everything_in(bot.store)


async def test_a_question_marked_solved_leaves_the_unanswered_list_until_it_is_unmarked(bot):
    *_, other = await bot.two_talks()
    view = await bot.click(action(await bot.show(other), "Mark solved"))
    await infer_everything_again(bot)
    assert "No open questions" in await bot.read("unanswered")
    await bot.click(action(view, "Unmark solved"))
    assert "invoice export" in await bot.read("unanswered")


async def test_someone_who_cannot_post_can_neither_correct_nor_share(bot):
    *_, other = await bot.two_talks()
    bot.platform.muted.add("dan")
    view = await bot.show(other, user="dan")
    for label in ("Mark solved", "Share to channel", "Make a thread"):
        assert "only for people who can post" in text_of(
            await bot.click(action(view, label), user="dan")
        )
    assert "invoice export" in await bot.read("unanswered")
    assert not bot.platform.posts


async def test_a_renaming_and_a_split_can_be_undone_and_neither_mark_changes_the_answer(bot):
    question, answer, thanks, _ = await bot.two_talks()
    await bot.delete(thanks)
    renamed = await bot.click(action(await bot.show(question), "Rename"), "Keys")
    solved = await bot.click(action(renamed, "Mark solved"))
    assert f"↳ bob: {answer.text}" in text_of(solved)
    assert "(title by" not in text_of(await bot.click(action(solved, "Undo the renaming")))

    before = await grouping(bot.store)
    split = await bot.click(action(solved, "2. bob", "Split"))
    assert await grouping(bot.store) != before
    await bot.click(action(split, "Undo the last"))
    assert await grouping(bot.store) == before


async def test_a_channel_can_keep_corrections_to_its_managers(bot):
    question, *_ = await bot.two_talks()
    await bot.ask("corrections managers")
    rename = action(await bot.show(question), "Rename")
    assert "keeps corrections" in text_of(await bot.click(rename, "Keys", user="dan"))
    assert "Renamed" in text_of(await bot.click(rename, "Keys"))
