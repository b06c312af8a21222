"""Answers that outlive the retention period."""

from contextlib import nullcontext

import pytest

from tests.scenarios.stage import addresses
from tests.standins import ago, until
from unbraid.bot.ingest import older_history
from unbraid.bot.store import keeping, kept
from unbraid.bot.store.state import read_state

ROTATING = ("How do I rotate the deploy key on staging?", "Run `deployctl rotate --env staging`")
EXPORTING = ("Why does the invoice export drop the last row?", "Untick Skip footer in the dialog")
PRINTING = ("Which driver does the label printer need?", "Install zebra-cups from the portal")


class Desk:
    """A channel in which each question is answered in its thread, and the asker ticks that."""

    def __init__(self, chat, bot, **traits):
        self.chat, self.bot = chat, bot
        self.ada, self.bo, self.cy = people = [chat.person(name) for name in ("Ada", "Bo", "Cyrus")]
        self.admin = chat.person("Admin", admin=True)
        self.room = chat.channel("help", [*people, self.admin], **traits)

    def solve(self, texts, days):
        chat, time = self.chat, ago(days=days)
        question = chat.say(self.room, self.ada, texts[0], at=time)
        answer = chat.say(self.room, self.bo, texts[1], thread=question, at=ago(days=days - 0.001))
        chat.say(
            self.room, self.ada, "thanks, splendid", thread=question, at=ago(days=days - 0.002)
        )
        chat.react(answer, self.ada, "✅")
        return question, answer

    async def keep(self, question, person=None):
        await self.bot.caught_up()
        return await self.chat.click(
            await self.chat.shortcut(question, person or self.admin), "Keep"
        )

    async def shelf(self, person=None):
        settings = await self.chat.command(self.room, person or self.admin, "settings")
        return await self.chat.click(settings, "Kept answers")

    async def search(self, words, person=None):
        return await self.chat.command(self.room, person or self.cy, f"search {words}")

    async def expire(self):
        await self.chat.command(self.room, self.admin, "retention 1")

    async def has_kept(self, number):
        return await kept.count(self.bot.store, self.bot.id(self.room)) == number

    async def state(self):
        return await read_state(self.bot.store, self.bot.id(self.room))


async def test_only_what_staff_keep_is_found_after_the_rest_has_expired(chat, bot):
    desk = Desk(chat, bot, private=True)
    question, answer = desk.solve(ROTATING, days=5)
    desk.solve(EXPORTING, days=4)
    assert "until staff choose" in (await chat.command(desk.room, desk.ada, "status")).text
    assert "for this channel's staff" in (await desk.keep(question, desk.ada)).text
    assert "Kept" in (await desk.keep(question)).text
    await desk.expire()
    for words in ("splendid", "Skip footer"):
        await bot.erases(words)
    assert "it keeps 1 answer" in (await chat.command(desk.room, desk.ada, "status")).text

    found = await desk.search("rotate deploy key")
    assert "4 days old" in found.text
    assert {chat.link(question), chat.link(answer)} <= set(addresses(found.screen))
    opened = await chat.click(found, "rotate the deploy key")
    assert "deployctl rotate" in opened.text
    assert "Drop" not in [control.label for control in opened.screen.controls]
    assert "staff" in (await desk.shelf(desk.cy)).text

    again = chat.say(desk.room, desk.cy, "How can I rotate the deploy key on staging?")
    await bot.caught_up()
    assert "deployctl" in (await chat.shortcut(again, desk.cy, "Asked before?")).text

    outsider = chat.person("Outsider")
    lobby = chat.channel("lobby", [outsider])
    assert "deployctl" not in (await chat.command(lobby, outsider, "search deploy key")).text
    chat.leave(desk.room, desk.cy)
    await bot.caught_up()
    assert "deployctl" not in (await chat.click(found, "rotate the deploy key")).text


async def test_a_suggestion_leads_to_a_kept_answer_and_the_list_counts_the_repeat(chat, bot):
    desk = Desk(chat, bot)
    for texts, days in ((ROTATING, 6), (EXPORTING, 5), (PRINTING, 4)):
        desk.solve(texts, days)
    await bot.caught_up()
    listed = await chat.click(await desk.shelf(), "Keep all solved")
    assert listed.text.index("label printer") < listed.text.index("deploy key")
    await desk.expire()
    await chat.command(desk.room, desk.admin, "suggestions on")

    chat.say(desk.room, desk.cy, ROTATING[0])
    await bot.at_rest(desk.room)
    await until(
        lambda: [one for one in chat.shown if "answered before" in one.text], "a suggestion"
    )
    [suggestion] = [screen for screen in chat.shown if "answered before" in screen.text]
    assert "deployctl" in suggestion.text
    assert "5 days old" in suggestion.text

    async def is_first():
        text = (await desk.shelf()).text
        return "asked again 1 time" in text and text.index("deploy key") < text.index("printer")

    await until(is_first, "the repeat to be counted")


async def test_staff_replace_and_drop_answers_and_the_reader_never_overrules_them(chat, bot):
    desk = Desk(chat, bot)
    await bot.caught_up()
    await chat.click(await desk.shelf(), "Keep all solved")
    question, _ = desk.solve(ROTATING, 6)
    printing, _ = desk.solve(PRINTING, 5)
    chat.say(desk.room, desk.cy, EXPORTING[0], at=ago(days=4))
    await bot.at_rest(desk.room)
    await until(lambda: desk.has_kept(2))

    news = "Keys now rotate from the Vault console, under Staging"
    newer = chat.say(desk.room, desk.bo, news, at=ago(days=3))
    await bot.caught_up()
    opened = await chat.click(await desk.shelf(), "deploy key")
    refused = await chat.click(opened, "Replace the answer", typed="https://example.com/1")
    assert "no link to a message" in refused.text
    opened = await chat.click(await desk.shelf(), "deploy key")
    replaced = await chat.click(opened, "Replace the answer", typed=chat.link(newer))
    assert "Vault console" in replaced.text
    await chat.click(await chat.click(await desk.shelf(), "label printer"), "Drop")

    for said in (question, printing):
        chat.say(desk.room, desk.cy, "good to know", thread=said, at=ago(days=2))
    await bot.at_rest(desk.room)
    await desk.expire()
    for words in ("deployctl", "zebra-cups", "invoice"):
        await bot.erases(words)
    assert "Vault console" in (await desk.search("rotate deploy key")).text

    await chat.click(await chat.click(await desk.shelf(), "Drop all"), "Yes")
    assert not await bot.holds("Vault console")


@pytest.mark.parametrize("is_down", [False, True])
async def test_edits_and_deletions_reach_an_answer_however_old(chat, bot, is_down):
    desk = Desk(chat, bot)
    (_, edited), (_, deleted) = desk.solve(ROTATING, 6), desk.solve(EXPORTING, 5)
    desk.solve(PRINTING, 4)
    await bot.caught_up()
    await chat.click(await desk.shelf(), "Keep all solved")
    await desk.expire()
    if is_down:
        await bot.stop()
    with chat.held() if is_down else nullcontext():
        chat.edit(edited, "Use the Vault console")
        chat.delete(deleted)
    if is_down:
        await bot.start()
    for words in ("deployctl", "Skip footer", "invoice export"):
        await bot.erases(words)
    assert "rotate the deploy key" in (await desk.search("vault console")).text

    await chat.command(desk.room, desk.bo, "forget")
    assert await desk.has_kept(0)
    assert not await bot.holds("label printer")


async def test_what_changed_while_the_bot_was_down_is_never_shown(chat, bot, monkeypatch):
    desk = Desk(chat, bot)
    question, answer = desk.solve(ROTATING, 6)
    await desk.keep(question)
    await desk.expire()
    await bot.stop()

    async def none_yet(*_):
        return []

    monkeypatch.setattr(keeping, "least_checked", none_yet)
    with chat.held():
        chat.delete(answer)
    await bot.start()
    assert "deployctl" not in (await desk.search("rotate deploy key")).text


async def test_a_year_of_history_is_read_once_and_goes_on_after_a_restart(
    chat, idle_bot, monkeypatch
):
    bot = idle_bot
    monkeypatch.setattr(older_history, "BATCH_MESSAGES", 3)
    desk = Desk(chat, bot)
    desk.solve(("Where is the fax machine kept?", "In the basement"), days=400)
    for texts, days in ((ROTATING, 300), (EXPORTING, 200), (PRINTING, 100)):
        desk.solve(texts, days)
    chat.say(desk.room, desk.cy, "Who has the projector remote?", at=ago(days=90))
    withheld = chat.say(desk.room, desk.cy, "How do I get my payslip?", at=ago(days=80))
    reply = chat.say(desk.room, desk.bo, "Ask payroll", thread=withheld, at=ago(days=79.9))
    chat.react(reply, desk.cy, "✅")
    hand_over = older_history.OlderHistory._hand_over

    async def stalling(self, *arguments):
        if await desk.has_kept(1):
            await until(lambda: False, patience=3600)
        return await hand_over(self, *arguments)

    with monkeypatch.context() as stalled:
        stalled.setattr(older_history.OlderHistory, "_hand_over", stalling)
        await bot.start()
        await chat.command(desk.room, desk.cy, "optout")
        await chat.click(await desk.shelf(), "A year")
        await until(lambda: desk.has_kept(1))

        async def shows_progress():
            return "25% done" in (await chat.command(desk.room, desk.ada, "status")).text

        await until(shows_progress)
        await bot.stop()
    await bot.start()

    async def is_finished():
        return not (await desk.state()).is_fetching_older

    await until(is_finished)
    assert "it keeps 3 answers" in (await desk.shelf()).text
    assert "10 months old" in (await desk.search("rotate deploy key")).text
    for words in ("fax", "projector", "payslip", "splendid"):
        assert not await bot.holds(words)


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_a_kept_forum_post_stands_beside_its_heading_and_goes_with_its_thread(chat, bot):
    ada, bo, admin = chat.person("Ada"), chat.person("Bo"), chat.person("Admin", admin=True)
    room = chat.channel("questions", forum=True)
    post = chat.open_post(room, ada, "Cracked handles", "How do I stop that?", at=ago(days=5))
    answer = chat.say(room, bo, "Wrap them in plastic for a day", thread=post, at=ago(days=4))
    chat.react(answer, ada, "✅")
    chat.say(room, bo, "Mine have held since", thread=post)
    await bot.caught_up()
    await chat.click(await chat.shortcut(post, admin), "Keep")

    async def ask(text):
        return (await chat.answered(chat.send_command(room, admin, text, thread=post))).text

    await ask("retention 1")
    assert await bot.holds("How do I stop that?")
    assert "plastic" in await ask("search cracked handles")
    await bot.stop()
    chat.change_post(post, name="Split lids")
    await bot.start()
    await bot.erases("Cracked handles")
    assert "plastic" in await ask("search split lids")
    chat.delete_thread(post)
    for words in ("Split lids", "plastic"):
        await bot.erases(words)
