"""The welcome, mentions, and an app that was installed with fewer rights."""

import copy

import pytest

from tests.scenarios.stage import Bot, Team, addresses
from tests.standins import SlackStandIn, until
from unbraid.adapters.slack.checks import check
from unbraid.adapters.slack.manifest import MANIFEST, SCOPES


async def answer_to_mention(chat, team, person, text, **details):
    """Slack answers in private at once. Discord needs a click on a public reply."""
    seen = len(chat.asides[person])
    mention = chat.say(team.room, person, text, **details)
    if chat.name == "slack":
        await until(lambda: chat.asides[person][seen:])
        return chat.asides[person][seen]
    [reply] = await until(lambda: [p for p in chat.posts(team.room) if p.reply_to is mention])
    if "Show my answer" not in [control.label for control in reply.screen.controls]:
        return reply
    assert "whoever wrote" in (await chat.click(reply, "Show my answer", by=team.bo)).text
    return await chat.click(reply, "Show my answer", by=person)


async def test_the_first_use_brings_one_private_welcome_whose_buttons_work(chat, idle_bot):
    idle_bot.configure(privacy_url="https://example.org/privacy")
    await idle_bot.start()
    team = Team(chat)
    await idle_bot.caught_up()
    await chat.command(team.room, team.admin)
    [welcome] = await until(lambda: chat.asides[team.admin])
    assert "#help" in welcome.text
    assert "30 days" in welcome.text
    assert addresses(welcome.screen) == ["https://example.org/privacy"]
    assert "deploy key" in (await chat.click(welcome, "What happened")).text
    assert "invoice" in (await chat.click(welcome, "Open questions")).text
    assert "optout" in (await chat.click(welcome, "Privacy")).text

    offer = await chat.click(welcome, "A daily digest")
    assert "No digests" in (await chat.command(team.room, team.admin, "digest list")).text
    assert "daily at 09:00" in (await chat.click(offer, "Post one here")).text
    assert "by direct message" in (await chat.click(offer, "Send me one")).text
    assert "manage" in (await chat.click(offer, "Post one here", by=team.ada)).text
    assert (chat.asides[team.admin], chat.posts(team.room)) == ([welcome], [])


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_whoever_invites_the_bot_is_welcomed(chat, bot):
    ada = chat.person("Ada")
    room = chat.channel("design", [ada], bot=False)
    chat.invite(room, ada)
    [welcome] = await until(lambda: chat.asides[ada])
    assert "#design" in welcome.text
    assert chat.posts(room) == []


async def test_a_mention_is_answered_once_with_help_or_as_its_command(chat, bot, team):
    chat.faults.force("repeat_event")
    helped = await answer_to_mention(chat, team, team.ada, "@Unbraid what can you do?")
    assert "/untangle catchup" in helped.screen.text
    listed = await answer_to_mention(chat, team, team.cy, "@Unbraid unanswered", thread=team.open)
    assert "invoice" in listed.text
    assert "what can you do" not in listed.text
    await bot.at_rest(team.room)
    assert not await bot.holds("what can you do")
    assert (
        len(chat.asides[team.ada]) + len(chat.posts(team.room))
        == {"slack": 1, "discord": 2}[chat.name]
    )
    assert not any("invoice" in post.screen.text for post in chat.posts(team.room))


async def test_a_command_that_is_only_spoken_of_is_not_run(chat, bot, team):
    told = await answer_to_mention(chat, team, team.bo, "to leave, just type @Unbraid optout")
    assert "/untangle catchup" in told.screen.text
    await bot.at_rest(team.room)
    assert await bot.holds("deployctl")


async def test_a_slack_app_without_the_optional_scopes_works_and_says_what_is_off(
    redis_url, engine, tmp_path
):
    manifest = copy.deepcopy(MANIFEST)
    manifest["oauth_config"]["scopes"]["bot"] = list(SCOPES)
    async with (
        SlackStandIn(manifest, rate_limits=False) as chat,
        Bot(chat, redis_url, engine, tmp_path) as bot,
    ):
        team = Team(chat)
        chat.react(team.open, team.cy, "✅")
        await bot.start()
        assert "invoice" in (await chat.command(team.room, team.ada, "unanswered")).text
        assert "im:write" in (await chat.command(team.room, team.ada, "dm daily 9am")).text
        status = (await chat.command(team.room, team.ada, "status")).text
        findings = await check(bot.settings)
    for scope in ("reactions:read", "im:write"):
        assert scope in status
        assert any(scope in each.text for each in findings if each.level == "warn")
    assert "fail" not in [finding.level for finding in findings]
    assert chat.refusals == []


async def test_help_is_short_and_plain_words_are_a_search(chat, bot, team):
    short = await chat.command(team.room, team.dee, "help")
    assert short.text.count("/untangle") == 5
    assert "/untangle retention" in (await chat.click(short, "All commands")).text
    await until(lambda: chat.asides[team.dee], "the welcome")
    question = "how do I rotate a deploy key?"
    found = await answer_to_mention(chat, team, team.dee, f"@Unbraid {question}")
    assert "deployctl" in found.text
    if chat.name == "slack":  # Discord takes only the commands that it lists.
        assert "deployctl" in (await chat.command(team.room, team.dee, question)).text
