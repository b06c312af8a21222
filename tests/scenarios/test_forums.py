"""Discord's forums, and which of a server's channels a catch-up covers."""

import re

import pytest

from tests.scenarios.stage import addresses, in_an_hour
from tests.standins import ago, until

pytestmark = pytest.mark.parametrize("chat", ["discord"], indirect=True)


class Forum:
    """An archived post with an answer, and an active one without."""

    def __init__(self, chat):
        self.chat = chat
        self.ada, self.bo = chat.person("Ada"), chat.person("Bo")
        self.admin = chat.person("Admin", admin=True)
        self.room = room = chat.channel("questions", forum=True)
        self.old = chat.open_post(
            room, self.ada, "Cracked handles", "How do I stop them cracking?", at=ago(hours=30)
        )
        advice = "Wrap them in plastic for the first day, so that they dry slowly"
        chat.say(room, self.bo, advice, thread=self.old, at=ago(hours=29))
        chat.archive(chat.threads[self.old.id], ago(hours=5))
        self.new = chat.open_post(
            room, self.bo, "Why does the wheel wobble?", "see the title", at=ago(hours=2)
        )

    async def ask(self, text, person=None):
        sent = self.chat.send_command(self.room, person or self.ada, text, thread=self.new)
        return await self.chat.answered(sent)

    async def shows(self, text, words):
        return words in (await self.ask(text)).text


async def test_a_forum_is_one_channel_with_its_history_and_its_posts_titles(chat, idle_bot):
    forum = Forum(chat)
    await idle_bot.start()
    listed = await forum.ask("list 3d")
    assert "Cracked handles" in listed.text
    assert "Bo: Wrap them in plastic" in listed.text
    assert {chat.link(forum.old), chat.link(forum.new)} < set(addresses(listed.screen))
    unanswered = (await forum.ask("unanswered")).text
    assert "wheel wobble" in unanswered
    assert "handles" not in unanswered

    await chat.click(listed, "Share to channel")
    [shared] = chat.posts(forum.room)
    assert shared.thread is forum.new


async def test_tags_titles_and_deletions_of_posts_are_followed(chat, bot):
    forum = Forum(chat)
    await bot.caught_up()
    chat.change_post(forum.new, tags=["Bug", "✅ Solved"])
    await until(lambda: forum.shows("unanswered", "No open questions"))
    chat.change_post(forum.new, tags=["Not solved"], name="Why does the kiln hum?")
    await until(lambda: forum.shows("unanswered", "kiln hum"))
    await bot.erases("wobble")
    chat.delete_thread(forum.old)
    for words in ("Cracked handles", "plastic"):
        await bot.erases(words)


async def test_a_forums_digest_goes_to_a_text_channel(chat, bot):
    forum, news = Forum(chat), chat.channel("news")
    await bot.caught_up()
    assert "text channel" in (await forum.ask(f"digest daily {in_an_hour()}", forum.admin)).text
    await forum.ask(f"digest daily {in_an_hour()} #news", forum.admin)
    await bot.pass_time(forum.room, hours=3)
    [digest] = chat.posts(news)
    assert "wheel wobble" in digest.screen.text


async def test_a_catch_up_covers_the_channels_where_one_took_part_or_chose(chat, bot, team):
    games, music = chat.channel("games"), chat.channel("music")
    chat.say(games, team.bo, "Who can host the chess server this month?", at=ago(minutes=50))
    chat.say(music, team.bo, "@Ada can you bring the spare amplifier?", at=ago(minutes=40))
    lobby = chat.channel("lobby")
    await bot.caught_up()

    async def covered():
        text = (await chat.command(lobby, team.ada, "catchup 1d")).text
        return [word for word in ("invoice", "chess", "amplifier") if word in text]

    assert await covered() == ["invoice", "amplifier"]
    await chat.command(lobby, team.ada, "follow #games")
    await chat.command(music, team.ada, "mute")
    await chat.command(lobby, team.ada, "mute #help")
    assert await covered() == ["chess"]
    chat.channel("board", private=True)
    assert "not a channel" in (await chat.command(lobby, team.ada, "follow #board")).text


async def queue_of(forum):
    return (await forum.ask("unanswered")).text


@pytest.mark.parametrize("is_live", [True, False])
async def test_an_old_solved_post_that_gets_a_follow_up_keeps_its_tag_and_title(
    chat, idle_bot, is_live
):
    forum, posts = Forum(chat), []
    for title, days in (("Glaze crawls on porcelain", 20), ("Kiln shelf warps", 50)):
        text = f"What causes this in my batch{days}?"
        posts.append(post := chat.open_post(forum.room, forum.ada, title, text, at=ago(days=days)))
        chat.change_post(post, tags=["✅ Solved"])
        chat.archive(chat.threads[post.id], ago(days=days - 1))
    if is_live:
        await idle_bot.start()
        await queue_of(forum)
    for post in posts:
        chat.say(forum.room, forum.bo, "Does the same go for stoneware?", thread=post)
    if not is_live:
        await idle_bot.start()
    await idle_bot.caught_up()

    for _ in range(2):
        assert "1 open question " in await queue_of(forum)
        for word, title in (("porcelain", "Glaze crawls"), ("warps", "Kiln shelf")):
            assert re.search(f"Solved.*{title}", (await forum.ask(f"search {word}")).text)
        assert not await idle_bot.holds("batch50")
        await idle_bot.stop()
        await idle_bot.start()

    chat.change_post(posts[1], tags=[], name="Why does the shelf sag?")
    await until(lambda: forum.shows("unanswered", "shelf sag"))
    await forum.ask("optout")
    chat.say(forum.room, forum.bo, "It happened again", thread=posts[1])
    await idle_bot.caught_up()
    await forum.ask("list", forum.bo)
    assert not await idle_bot.holds("shelf sag")


async def test_a_post_keeps_its_tag_and_title_when_its_first_message_expires(chat, bot):
    forum = Forum(chat)
    chat.say(forum.room, forum.bo, "Does the same go for spouts?", thread=forum.old)
    chat.change_post(forum.old, tags=["✅ Solved"])
    await until(lambda: forum.shows("list 3d", "Solved"))
    await forum.ask("retention 1", forum.admin)
    await bot.erases("stop them cracking")
    assert "1 open question " in await queue_of(forum)
    assert re.search("Solved.*Cracked handles", (await forum.ask("search handles")).text)


async def test_posts_with_the_same_text_are_told_apart_by_their_titles(chat, bot):
    forum = Forum(chat)
    subjects = ("Wedging", "Trimming", "Bisque", "Slip", "Cones", "Raku")
    for subject in subjects:
        text = "See the title. Can anyone help me with this?"
        chat.open_post(forum.room, chat.person(subject), f"{subject} goes wrong", text)
    await bot.caught_up()
    assert "7 open questions" in await queue_of(forum)


async def test_finished_and_pinned_posts_leave_the_queue_live_and_after_downtime(chat, bot):
    forum = Forum(chat)
    leaving = [
        {"name": "[SOLVED] Why does my mug crack?"},
        {"tags": ["✅"]},
        {"tags": ["Done"]},
        {"tags": ["Fertig"]},
        {"tags": ["Duplicate"], "locked": True, "archived_at": ago(seconds=0)},
        {"pinned": True},
    ]
    staying = [{"name": "Why is the fixed width wrong?"}, {"archived_at": ago(seconds=0)}]

    def open_posts():
        for number, _ in enumerate([*leaving, *staying]):
            title = f"Why does pot {number} leak?"
            yield chat.open_post(forum.room, forum.ada, title, "Help?", at=ago(days=2))

    live, missed = list(open_posts()), list(open_posts())
    for number in range(12):  # Livelier than the others, which a restart then does not read.
        chat.open_post(forum.room, forum.bo, f"[Solved] Is clay {number} safe?", "Is it?")
    await bot.caught_up()
    assert "17 open questions" in await queue_of(forum)
    for post, change in zip(live, [*leaving, *staying], strict=True):
        chat.change_post(post, **change)
    await until(lambda: forum.shows("unanswered", "11 open questions"))
    await bot.stop()
    for post, change in zip(missed, [*leaving, *staying], strict=True):
        chat.change_post(post, **change)
    await bot.start()
    assert "5 open questions" in await queue_of(forum)


async def test_a_threads_name_can_solve_its_question_in_a_text_channel(chat, bot, team):
    async def is_open():
        return "invoice" in (await chat.command(team.room, team.dee, "unanswered")).text

    async def is_solved():
        return not await is_open()

    chat.start_thread(team.open, "❓ - last row")
    assert await is_open()
    chat.change_post(team.open, name="✅ - last row")
    await until(is_solved)
    chat.change_post(team.open, name="❓ - last row")
    await until(is_open)
