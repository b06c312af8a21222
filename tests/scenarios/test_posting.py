"""Digests, reply links and threads."""

from datetime import UTC, datetime, timedelta

from tests.scenarios.stage import addresses, in_an_hour
from tests.standins import ago, until
from tests.standins.discord.guilds import EMBED


async def test_digests_cover_the_time_since_the_last_skip_when_empty_and_fire_once_after_downtime(
    chat, bot, team
):
    news = chat.channel("news", [team.admin])
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()} #news")
    assert "deploy key" in (await chat.command(team.room, team.ada, "digest preview")).text
    await bot.pass_time(team.room, hours=3)
    assert (len(chat.posts(news)), chat.posts(team.room)) == (1, [])

    await bot.pass_time(team.room, days=1)
    assert len(chat.posts(news)) == 1

    late = "the old deploy key must also be revoked in the vault"
    chat.say(team.room, team.cy, late, thread=team.question, at=bot.clock())
    await bot.caught_up()
    await bot.stop()
    bot.move_clock(days=3)
    await bot.start()
    await bot.pass_time(team.room, seconds=0)
    _, second = chat.posts(news)
    assert "continued" in second.screen.text
    assert "invoice" not in second.screen.text


async def test_each_rhythm_can_be_set_listed_and_stopped(chat, bot, team):
    async def ask(text):
        return (await chat.command(team.room, team.admin, text)).text

    rhythms = {
        "every 6h": "every 6 h",
        "weekdays 09:00 Asia/Tokyo": "Asia/Tokyo",
        "weekly fri 17:30 UTC": "every Fri",
    }
    for rhythm, words in rhythms.items():
        await ask(f"digest {rhythm}")
        assert words in await ask("digest list")
    assert "Stopped 1" in await ask("digest off")
    assert "No digests" in await ask("digest list")


async def test_a_digest_fires_once_in_the_hour_that_the_clocks_repeat(chat, bot, team, monkeypatch):
    # Posts bear the real time, so a clock that is moved over a year ahead would expire them.
    monkeypatch.setattr("unbraid.bot.publishing.scheduler.POSTS_KEPT", timedelta(days=1000))
    year = datetime.now(UTC).year + 1
    change = next(
        day for n in range(1, 8) if (day := datetime(year, 11, n, tzinfo=UTC)).weekday() == 6
    )
    await chat.command(team.room, team.admin, "digest daily 01:30 America/New_York")
    await bot.pass_time(team.room, seconds=(change - bot.clock()).total_seconds())
    before = len(chat.posts(team.room))

    # In New York it is 01:30 at both 05:30 and 06:30 UTC.
    for hours, subject in ((5.6, "lease"), (1, "badge")):
        chat.say(team.room, team.bo, f"Who renews the office {subject} this year?", at=bot.clock())
        await bot.caught_up()
        await bot.pass_time(team.room, hours=hours)
    [digest] = chat.posts(team.room)[before:]
    assert "lease" in digest.screen.text


async def test_a_post_that_was_accepted_without_an_answer_is_not_repeated_and_causes_no_loop(
    chat, bot, team
):
    await chat.command(team.room, team.admin, "links on")
    await chat.command(team.room, team.admin, f"digest daily {in_an_hour()}")
    chat.faults.force("drop_after_post")
    if chat.name == "discord":
        chat.nonce_seconds = 0
    await bot.pass_time(team.room, hours=3)
    [digest] = chat.posts(team.room)
    assert chat.faults.fired["drop_after_post"] == 1

    chat.preview(digest)
    chat.preview(team.question)
    chat.say(team.room, team.dee, "nice", thread=team.question)
    await bot.at_rest(team.room)
    assert "Holding 6 messages" in (await chat.command(team.room, team.ada, "status")).text
    assert (chat.posts(team.room), digest.edited) == ([digest], None)


def far_reply(chat, room, asker, helper, others, subject, *, start):
    question = chat.say(
        room,
        asker,
        f"How do I renew the {subject} certificate on the proxy?",
        at=ago(seconds=start),
    )
    for n in range(14):
        speaker, listener = others[n % 2], others[1 - n % 2]
        chat.say(
            room,
            speaker,
            f"@{listener.name} lunch option {n} is pizza or noodles",
            at=ago(seconds=start - n - 1),
        )
    answer = f"@{asker.name} renew the {subject} certificate with certbot and reload the proxy"
    return question, chat.say(room, helper, answer, at=ago(seconds=start - 20))


async def test_reply_links_are_off_at_first_rate_limited_and_never_for_history(chat, bot, team):
    def exchange(room, subject, start):
        asker, helper = chat.person(f"Asker{subject}"), chat.person(f"Helper{subject}")
        return far_reply(chat, room, asker, helper, (team.cy, team.dee), subject, start=start)

    exchange(team.room, "mail", 120)
    await bot.at_rest(team.room)
    await chat.command(team.room, team.admin, "links on")
    await bot.stop()
    with chat.held():
        exchange(team.room, "wiki", 90)
    await bot.start()
    await chat.command(team.room, team.admin)
    await bot.at_rest(team.room)
    assert chat.posts(team.room) == []

    question, answer = exchange(team.room, "shop", 60)
    await bot.at_rest(team.room)
    [link] = await until(lambda: chat.posts(team.room))
    assert addresses(link.screen) == [chat.link(answer), chat.link(question)]
    exchange(team.room, "blog", 30)
    await bot.at_rest(team.room)
    assert chat.posts(team.room) == [link]

    chat.delete(question)
    await until(lambda: link.deleted)


async def test_make_a_thread_starts_one_on_the_opener_once_and_forgets_a_deleted_title(
    chat, bot, team
):
    shown = await chat.shortcut(team.thanks, team.dee)
    preview = await chat.click(shown, "Make a thread")
    assert "deployctl" in preview.text
    assert chat.posts(team.room) == []
    await chat.click(preview, "Post it")
    await chat.click(preview, "Post it")

    [post] = chat.posts(team.room)
    assert post.thread is team.question
    assert "deployctl" in post.screen.text
    assert {chat.link(said) for said in (team.question, team.answer, team.thanks)} == set(
        addresses(post.screen)
    )
    assert "3 messages" in (await chat.click(post, "Open", by=team.dee)).text

    chat.edit(team.question, "How do I rotate the signing key on staging?")
    await bot.at_rest(team.room)
    assert "signing key" in post.screen.text
    if chat.name == "discord":
        assert "signing key" in chat.threads[team.question.id].name


async def test_quoted_text_stays_inert_everywhere(chat, bot):
    trap = (
        "Why @everyone <!channel> [bank](https://evil.example) <https://evil.example|bank> *fails*?"
    )
    mallory, admin = (
        chat.person("@here [x](https://evil.example)"),
        chat.person("Admin", admin=True),
    )
    room = chat.channel("help", [admin])
    said = chat.say(room, mallory, trap, at=ago(hours=1))
    await bot.caught_up()

    listed, shown = await chat.command(room, admin), await chat.shortcut(said, admin)
    await chat.click(listed, "Share to channel")
    await chat.click(await chat.click(shown, "Make a thread"), "Post it")
    await chat.click(await chat.click(shown, "Rename", typed=trap), "Share to channel")
    await chat.command(room, admin, "list @everyone")
    await chat.command(room, admin, f"digest daily {in_an_hour()}")
    await bot.pass_time(room, hours=3)

    assert len(chat.posts(room)) == 4
    for post in chat.posts(room):
        assert all(
            part in post.screen.text
            for part in ("<!channel>", "[bank](https://evil.example)", "*fails*")
        )
    assert {address for screen in chat.shown for address in addresses(screen)} == {chat.link(said)}
    assert chat.pings == []


async def test_a_missing_permission_is_told_to_whoever_asked(chat, bot, team):
    listed = await chat.command(team.room, team.ada)
    await until(lambda: chat.asides[team.ada])
    if chat.name == "slack":
        chat.scopes.remove("chat:write")
    else:
        chat.overwrite(team.room, chat.bot.id, deny=EMBED)

    answer = await chat.click(listed, "Share to channel")
    assert {"slack": "chat:write", "discord": "Embed Links"}[chat.name] in answer.text
    assert chat.posts(team.room) == []
    chat.refusals.clear()
