"""Discord's forums, and which of a server's channels a catch-up covers."""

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
