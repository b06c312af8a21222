"""After any sequence of events, no erased word is left anywhere.

Every text carries a marker word of its own. To cover a new feature, add a method with `@step` that
uses it, and add any new place where words are kept to `Story.check`. New keys are covered as soon
as they are in the table of keys.
"""

import json
import random
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import timedelta
from unittest.mock import patch

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    SPACE,
    MemoryPlatform,
    controls,
    eventually,
    everything_in,
    running_bot,
    text_of,
    values_in,
)
from tests.bot.store.indexes import check_index
from unbraid.bot.contract.events import (
    Channel,
    ChannelRemoved,
    Posted,
    Reacted,
    Revision,
    SpaceConnected,
    SpaceRemoved,
)
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import now
from unbraid.bot.store import keeping, kept, loading, model_queue, posts
from unbraid.bot.store.backup import make_backup
from unbraid.bot.store.keys import FORMAT_KEY, Erased, declared_for, key
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.restoring import restore
from unbraid.bot.worker.reviewer import Reviewer
from unbraid.bot.worker.worker import Worker
from unbraid.core.message import Message, Reaction

CHANNELS = (GENERAL, OTHER)
PEOPLE = ("ann", "bob", "cat", "dan", "eve")
MARKER = re.compile(r"marker\d{4}")
STEPS = []


def step(weight):
    def register(method):
        STEPS.extend([method] * weight)
        return method

    return register


@dataclass
class Said:
    channel: Channel
    message: Message
    marker: str


def declaration_of(name):
    """It fails for a key that is not in the table."""
    owner, key_name = re.fullmatch(r"unbraid:\{(.+)\}:(\w+)(?::.+)?", name).groups()
    kind = {2: "channel", 1: "space"}.get(owner.count(":"), owner)
    return declared_for(kind)[key_name]


class Story:
    """Random events, and what must be gone after them.

    `unheld` markers must be out of Redis and of answers. `withdrawn` ones must be out of public
    posts too, which stay when their messages only expire or their channel is turned off.
    `expired` ones may be only in kept answers, and in the batch of history that is read for them.
    """

    def __init__(self, seed, start_bot, model):
        self.chance, self._start_bot, self._model = random.Random(seed), start_bot, model
        self.model_wrote, self.backup = False, None
        self.running, self.platform = AsyncExitStack(), MemoryPlatform()
        self.said, self.titles, self.markers = [], {}, 0
        self.unheld, self.withdrawn, self.unheld_ids = set(), set(), set()
        self.opted_out, self.off = set(), set()
        self.expired, self.expired_ids = set(), set()
        self.chose_to_keep, self.outlived = set(), set()

    async def start(self):
        self.bot = await self.running.enter_async_context(self._start_bot(self.platform))
        await self.bot.gateway.receive(SpaceConnected(SPACE))

    def new_marker(self):
        self.markers += 1
        return f"marker{self.markers:04}"

    def erase(self, saids, *, from_posts=True):
        for said in saids:
            self.unheld.add(said.marker)
            self.unheld_ids.add(said.message.id)
            if from_posts:
                self.withdrawn.add(said.marker)

    def age(self, saids):
        self.expired.update(said.marker for said in saids)
        self.expired_ids.update(said.message.id for said in saids)

    async def pick_held(self, *, or_kept=False):
        for said in self.chance.sample(self.said, len(self.said)):
            ids = [said.message.id]
            if await loading.read_messages(self.bot.store, said.channel, ids, or_kept=or_kept):
                return said
        return None

    @step(6)
    async def say(self):
        channel, author = self.chance.choice(CHANNELS), self.chance.choice(PEOPLE)
        marker = self.new_marker()
        ago = self.chance.choice([0, self.chance.uniform(0, 6 * 24 * 60)])
        text = f"How do I configure {marker} on the staging server?"
        said = Said(channel, await self.bot.say(author, text, channel=channel, ago=ago), marker)
        self.said.append(said)
        if author in self.opted_out or channel in self.off:
            self.erase([said])

    async def solve(self, channel, days, *, live=True):
        """A question, and an answer that its asker ticks."""
        asker, helper = self.chance.sample(PEOPLE, 2)
        markers, ago = (self.new_marker(), self.new_marker()), days * 24 * 60
        place = {"channel": channel, "live": live}
        text = f"How do I configure {markers[0]} on the staging server?"
        question = await self.bot.say(asker, text, ago=ago, **place)
        tick, text = Reaction("✅", asker), f"Set {markers[1]} to true in the staging settings."
        answer = await self.bot.say(
            helper, text, ago=ago - 1, to=question, reactions=(tick,), **place
        )
        if live:
            await self.bot.gateway.receive(Reacted(channel, answer.id, tick, now()))
        both = [Said(channel, *pair) for pair in zip((question, answer), markers, strict=True)]
        self.said += both
        self.erase(
            [said for said in both if said.message.author in self.opted_out or channel in self.off]
        )
        return both

    @step(2)
    async def keep(self):
        channel = self.chance.choice(CHANNELS)
        question, _ = await self.solve(channel, self.chance.uniform(3, 6))
        self.chose_to_keep.add(channel)
        await self.bot.click(str(Action("keep", channel.id, question.message.id)), channel=channel)

    @step(1)
    async def keep_all_or_older(self, choice=None):
        channel = GENERAL if choice else self.chance.choice(CHANNELS)
        verb, argument = choice or self.chance.choice([("keep solved", "on"), ("keep older", "92")])
        self.chose_to_keep.add(channel)
        await self.bot.click(str(Action(verb, channel.id, argument=argument)), channel=channel)

    @step(1)
    async def replace_or_drop(self):
        if said := await self.pick_held():
            for answer in await kept.read_ranked(self.bot.store, said.channel, 0, 1):
                verb = self.chance.choice(["kept answer", "kept drop"])
                choice = Action(verb, said.channel.id, answer.record.id, said.message.id)
                await self.bot.click(str(choice), channel=said.channel)

    @step(2)
    async def change_kept(self):
        """Half of the time, while the bot is down."""
        held = await everything_in(self.bot.store)
        saids = [each for each in self.said if each.marker in self.expired and each.marker in held]
        if saids and self.chance.random() < 0.5:
            await self.edit_or_delete(self.chance.choice(saids), live=True)
        elif saids:
            await self.restart(self.chance.choice(saids))

    @step(1)
    async def restore_an_earlier_backup(self):
        if self.backup:
            await restore(self.bot.store, self.backup, 30)
        self.backup = await make_backup(self.bot.store)

    @step(4)
    async def post_in_public(self):
        if said := await self.pick_held():
            listed = await self.bot.ask("7d", channel=said.channel)
            opened = await self.bot.show(said.message, channel=said.channel)
            view, label = self.chance.choice(
                [(listed, "Share"), (opened, "Share"), (opened, "Make a thread")]
            )
            answer = await self.press(view, label, said.channel)
            if answer:
                await self.press(answer, "Post it", said.channel)

    @step(3)
    async def have_the_language_model_read(self):
        """Its titles and gists repeat the markers."""
        for channel in CHANNELS:
            await self.bot.ask("7d", channel=channel)
        with patch.object(model_queue, "MODEL_PAUSE", timedelta()):
            while await self._model.step():
                pass
        self.model_wrote |= "Re: How do I configure marker" in await self.bot.read("7d")

    @step(1)
    async def react(self):
        if said := await self.pick_held():
            reaction = Reaction(self.chance.choice("✅👀👍"), self.chance.choice(PEOPLE))
            await self.bot.gateway.receive(Reacted(said.channel, said.message.id, reaction, now()))

    @step(1)
    async def send_digests(self):
        """Each draws on a channel that does not own it."""
        for command in ("dm daily 9am", "digest daily 9am", f"digest include <#{OTHER.id}>"):
            await self.bot.ask(command)
        for owner, target in ((SPACE.outbox, "@boss"), (GENERAL, GENERAL.id)):
            query = Query("digest", now() - timedelta(days=7), now() - timedelta(seconds=5))
            post = Post(post_key(owner, now()), query, target, now(), also=(OTHER.id,))
            await posts.enqueue(self.bot.store, owner, post)

    @step(2)
    async def work_the_queue(self):
        person = self.chance.choice(PEOPLE)
        queue = await self.bot.ask("queue", user=person)
        if options := [option for menu in queue.menus for option in menu.options]:
            await self.bot.click(self.chance.choice(options).action, user=person)
        question, answer = await self.pick_held(), await self.pick_held()
        if question and answer and question.channel == answer.channel:
            choice = Action("answer", answer.channel.id, question.message.id, answer.message.id)
            await self.bot.click(str(choice), channel=answer.channel)

    @step(1)
    async def rename(self):
        person = self.chance.choice(PEOPLE)
        if said := await self.pick_held():
            marker = self.new_marker()
            self.titles[marker] = person
            opened = await self.bot.show(said.message, channel=said.channel, user=person)
            await self.press(opened, "Rename", said.channel, marker, user=person)

    async def press(self, view, label, channel, text="", **who):
        for control in controls(view):
            if control.label.startswith(label):
                return await self.bot.click(control.action, text, channel=channel, **who)
        return None

    @step(3)
    async def change(self):
        if self.said:
            said = self.chance.choice(self.said)
            await self.edit_or_delete(said, live=True)
            await self.bot.gateway.receive(Posted(said.channel, Revision(said.message)))  # A repeat

    async def edit_or_delete(self, said, *, live):
        if self.chance.random() < 0.5:
            self.erase([said])
            self.said.remove(said)
            await self.bot.delete(said.message, channel=said.channel, live=live)
            return
        old, said.marker = said.marker, self.new_marker()
        if old in self.unheld:
            self.unheld.add(said.marker)
        if old in self.expired:
            self.expired.add(said.marker)
        self.unheld.add(old)
        self.withdrawn.add(old)
        text = f"Why does {said.marker} fail on the staging server?"
        await self.bot.edit(said.message, text, channel=said.channel, live=live)

    @step(1)
    async def opt_out_or_in(self):
        person = self.chance.choice(PEOPLE)
        command = self.chance.choice(["forget", "optout"])
        await self.bot.ask("optin" if person in self.opted_out else command, user=person)
        if person in self.opted_out or command == "optout":
            self.opted_out ^= {person}
        self.erase(said for said in self.said if said.message.author == person)
        titles = {marker for marker, author in self.titles.items() if author == person}
        self.unheld |= titles
        self.withdrawn |= titles

    @step(1)
    async def expire(self):
        channel, days = self.chance.choice(CHANNELS), self.chance.randint(2, 5)
        await self.bot.ask("7d", channel=channel)
        cutoff = now() - timedelta(days=days)
        await self.bot.ask(f"retention {days}", channel=channel)
        await self.bot.ask("retention 30", channel=channel)
        old = [said for said in self.said if said.channel == channel and said.message.time < cutoff]
        self.age(old)

    @step(1)
    async def turn_off_or_on(self):
        await self.bot.ask("on" if OTHER in self.off else "off", channel=OTHER)
        self.off ^= {OTHER}
        self.erase([said for said in self.said if said.channel == OTHER], from_posts=False)

    @step(1)
    async def restart(self, said=None):
        said = said or await self.pick_held()
        await self.running.aclose()
        if said:
            await self.edit_or_delete(said, live=False)
        down = now()
        await self.start()
        await self.read_answers()

        async def is_checked():
            left = [await keeping.least_checked(self.bot.store, each, down, 1) for each in CHANNELS]
            return not any(left)

        await eventually(is_checked)

    @step(1)
    async def remove_and_add_again(self):
        await self.read_answers()
        said = await self.pick_held()
        event = self.chance.choice([ChannelRemoved(GENERAL), SpaceRemoved(SPACE)])
        async with self.bot.removed(event) as messages:
            for name, value in (await values_in(self.bot.store)).items():
                if any(f"{{{channel}}}" in name for channel in messages):
                    assert not declaration_of(name).words, name
                    assert not any(f"@{person}" in value for person in PEOPLE), name
            if said and said.channel in messages:
                self.erase([said])
                self.said.remove(said)
                del messages[said.channel][said.message.id]
        await self.read_answers()

    async def read_answers(self):
        gone = self.unheld | self.expired
        for channel in CHANNELS:
            answer = text_of(await self.bot.ask("30d", channel=channel))
            assert not gone.intersection(MARKER.findall(answer))
            listed = text_of(await self.bot.click(str(Action("kept", channel.id)), channel=channel))
            assert not self.unheld.intersection(MARKER.findall(listed))
        assert not gone.intersection(MARKER.findall(await self.bot.read("queue")))
        found = await self.bot.read(f"search staging {' '.join(self.unheld)}")
        assert not self.unheld.intersection(MARKER.findall(found))

    async def check_kept(self, channel):
        """Its keys hold just the messages of the answers that somebody chose to keep."""
        while True:
            answers = await self.bot.store.call("HGETALL", key(channel, "kept"))
            values = await values_in(self.bot.store)
            if await self.bot.store.call("HGETALL", key(channel, "kept")) == answers:
                break
        ids = {each for record in answers.values() for each in json.loads(record)["messages"]}
        assert channel in self.chose_to_keep or not ids
        assert not ids & self.unheld_ids
        for name in ("messages", "order", "links", "checked", "terms", "encodings", "unencoded"):
            assert entries_of(values.get(key(channel, f"kept_{name}"), "")) <= ids, name
        self.outlived |= ids & self.expired_ids

    async def check(self):
        for name, value in (await values_in(self.bot.store)).items():
            if name == FORMAT_KEY:
                continue
            declared, markers = declaration_of(name), set(MARKER.findall(value))
            assert not markers & self.unheld, name
            assert declared.name in ("kept_messages", "older") or not markers & self.expired, name
            assert declared.words or not markers, f"{name} holds words, and does not declare it"
            if declared.erased is Erased.WITH_MESSAGE:
                assert not (self.unheld_ids | self.expired_ids) & entries_of(value), name
            if declared.erased is Erased.WITH_MESSAGE or declared.words:
                assert not any(f"{{{channel}}}" in name for channel in self.off), name
        for channel in CHANNELS:
            await check_index(self.bot.store, channel)
            await self.check_kept(channel)
        for channel in (*CHANNELS, GENERAL, SPACE.outbox):  # A copy makes its owner's post due.
            await self.bot.flushed(channel)
        assert not self.withdrawn.intersection(MARKER.findall(self.bot.public_text()))


def entries_of(value):
    """The ids that are a key's fields or members, or end one, and not those it points at."""
    return set(re.findall(r"(\d{19})'[:,\]}]", value))


@pytest.mark.parametrize("seed", range(3))
async def test_no_erased_word_is_left_anywhere(store, engine, settings, endpoint, seed):
    with_model = ServiceSettings(**endpoint.settings).model_dump(exclude_unset=True)
    settings = settings.model_copy(update=with_model)
    model = Reviewer(store, settings, Worker(store, engine, settings).find_records)
    story = Story(seed, lambda platform: running_bot(store, engine, settings, platform), model)
    await story.start()
    async with story.running:
        for _ in range(10):
            await story.say()
        for days in (40, 50, 60):
            story.age(await story.solve(GENERAL, days, live=False))
        await story.keep_all_or_older(("keep older", "92"))
        await eventually(lambda: kept.count(store, GENERAL))
        await story.check()
        for take_step in story.chance.sample(STEPS * 2, 2 * len(STEPS)):
            await take_step(story)
            await story.check()

        await story.bot.say("fay", "How do I check that messages are still stored?")
        assert story.platform.made
        assert "still stored" in await story.bot.read("")
        assert story.withdrawn
        assert story.outlived
        assert story.model_wrote
