"""What people did and saw outlasts the second look's change of mind."""

import pytest

from tests.bot.memory import GENERAL, action, grouping, running_bot, text_of
from tests.bot.working import ChaoticReview
from unbraid.bot.store import queue
from unbraid.core.engine.ranking import Ranking, Verdict

CUE = "it is the same expired key"


class Persuaded(ChaoticReview):
    """Once the cue is said, the question before it joins the message before that."""

    def __init__(self, span, rankings, said):
        super().__init__(span, rankings)
        self._said = said

    def judge(self, at):
        later = self._span.ids[at + 1 : self.last_read(at) + 1]
        if at and any(self._said[key] == CUE for key in later):
            return Verdict(self._span.ids[at - 1], 0.9)
        return None


class Persuadable:
    """The engine, with rankings that are always doubtful, and that second look."""

    def __init__(self, engine):
        self._engine, self._said = engine, {}

    def __getattr__(self, name):
        return getattr(self._engine, name)

    def encode(self, messages):
        self._said |= {each.id: each.text for each in messages}
        return self._engine.encode(messages)

    def rank(self, spans):
        return [[Ranking(0.5, ())] * (span.stop - span.start) for span in spans]

    def review(self, span, rankings, conversation_of):
        return Persuaded(span, rankings, self._said)


@pytest.fixture
async def bot(store, engine, settings):
    async with running_bot(store, Persuadable(engine), settings) as running:
        yield running


async def say_the_cue(bot, other):
    """Gives the number of conversations after it."""
    await bot.say("dee", CUE, to=other)
    await queue.settle(bot.store, GENERAL)
    return len(await grouping(bot.store))


async def test_a_mark_a_title_and_an_old_button_outlast_a_regrouping(bot):
    *_, other = await bot.two_talks()
    renamed = await bot.click(action(await bot.show(other), "Rename"), "Slow invoices")
    marked = await bot.click(action(renamed, "Mark solved"))
    assert len(await grouping(bot.store)) == 2
    assert await say_the_cue(bot, other) == 1

    shown = text_of(await bot.show(other))
    assert "Slow invoices" in shown
    assert "Unmark solved" in shown
    unmarked = text_of(await bot.click(action(marked, "Unmark solved")))
    assert "Slow invoices" in unmarked
    assert "Unmark solved" not in unmarked


async def test_a_post_is_neither_changed_nor_repeated_by_a_regrouping(bot):
    *_, other = await bot.two_talks()
    await bot.click(action(await bot.ask("unanswered"), "Share to channel"))
    before = [text_of(post.view) for post in await bot.flushed()]
    assert before
    assert await say_the_cue(bot, other) == 1
    assert [text_of(post.view) for post in await bot.flushed()] == before


async def test_a_threads_summary_still_follows_its_item_after_a_regrouping(bot):
    *_, other = await bot.two_talks()
    await bot.make_thread(other)
    assert len(await bot.flushed()) == 1
    assert await say_the_cue(bot, other) == 1
    (post,) = await bot.flushed()
    assert "invoice export" in text_of(post.view)
    assert "deploy key" not in text_of(post.view)


async def test_the_second_look_leaves_what_a_person_grouped(bot):
    *_, other = await bot.two_talks()
    await bot.say("eve", "same here", to=other)
    await bot.click(action(await bot.show(other), "same here", "Split"))
    assert await say_the_cue(bot, other) == 3
