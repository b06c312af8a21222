"""An in-memory platform, and a whole service on it with real Redis and the real engine."""

import asyncio
import random
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from unbraid.bot.contract import view as views
from unbraid.bot.contract.events import (
    Channel,
    ChannelJoined,
    Deleted,
    Posted,
    Revision,
    Space,
    SpaceRemoved,
)
from unbraid.bot.contract.platform import GoneError, Request, Standing
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.publishing.scheduler import Scheduler
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.store import loading, posts
from unbraid.bot.store.keys import key
from unbraid.bot.worker.worker import Worker
from unbraid.core.message import Message

SPACE = Space("memory", "T1")
GENERAL, OTHER, SECRET = (Channel(SPACE, name) for name in ("GENERAL", "OTHER", "SECRET"))


def text_of(view):
    """All that a reader sees, menus included."""

    def word(span):
        match span:
            case views.Link():
                return f"[{span.url}]"
            case views.When():
                return span.time.isoformat(timespec="minutes")
            case views.ChannelName():
                return f"#{span.id}"
        return span.text

    return "\n".join([body_of(view, word), *(each.label for each in controls(view))])


def body_of(view, word=lambda span: getattr(span, "text", "")):
    """What a reader sees without opening a menu."""
    return "\n".join(
        [
            view.title,
            *("".join(map(word, line)) for section in view.sections for line in section.lines),
        ]
    )


def controls(view):
    return [*view.buttons, *(option for menu in view.menus for option in menu.options)]


def action(view, label, menu=""):
    """The action of the button or option whose label holds `label`."""
    options = [
        each for one in view.menus if one.placeholder.startswith(menu) for each in one.options
    ]
    found = [each.action for each in (options if menu else controls(view)) if label in each.label]
    assert found, f"no {label!r} in {text_of(view)}"
    return found[0]


def check_limits(view):
    actions = [each.action for each in controls(view)]
    assert len(set(actions)) == len(actions)
    assert all(
        len(each.action) <= views.MAX_ACTION and 0 < len(each.label) <= views.MAX_LABEL
        for each in controls(view)
    )
    assert all(0 < len(menu.options) <= views.MAX_OPTIONS for menu in view.menus)
    assert len(view.buttons) <= views.MAX_BUTTONS
    assert len(view.menus) + len(view.pickers) <= views.MAX_MENUS
    assert 0 < len(view.sections) <= views.MAX_SECTIONS


async def eventually(condition, seconds=40):
    """The condition's first true value. It may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.02)


@dataclass
class PublicPost:
    channel: Channel
    key: str
    view: views.View
    thread: str | None
    reply_to: str | None


@dataclass
class MemoryPlatform:
    """`faults` has the errors of each method's next calls. "posted" ones follow a post."""

    name: str = "memory"
    may_show_ties: bool = True
    reads_uninvited: bool = False
    can_whisper: bool = False
    features_off: dict = field(default_factory=dict)
    size_limit: int = 4000
    messages: dict = field(default_factory=lambda: {GENERAL: {}, OTHER: {}, SECRET: {}})
    readers: dict = field(default_factory=lambda: {SECRET: {"ann", "boss"}})
    members_of: dict = field(default_factory=dict)  # Each group's.
    muted: set = field(default_factory=set)
    posts: dict = field(default_factory=dict)
    threads: dict = field(default_factory=dict)
    faults: dict = field(default_factory=lambda: defaultdict(list))
    made: int = 0
    said: int = 0

    def _fail(self, call):
        if self.faults[call]:
            raise self.faults[call].pop(0)

    def _reaches(self, channel):
        return channel in self.messages or bool(channel.recipient and self.messages)

    async def run(self, service):
        await asyncio.Future()

    def serves(self, space):
        return True

    def is_forum(self, channel):
        return False

    def permalink(self, channel, message):
        return f"https://chat.example/{channel.id}/{message.id}"

    def linked_message(self, channel, url):
        place, _, message = url.rpartition("/")
        return message if place == f"https://chat.example/{channel.id}" else None

    def fits(self, view):
        return len(body_of(view)) <= self.size_limit

    async def channels(self, space):
        self._fail("channels")
        return [channel for channel in self.messages if channel.space == space]

    async def history(self, channel, after, threads=(), choose=None):
        if channel not in self.messages:
            raise GoneError("Invite the bot to the channel.")
        found = [each for each in self.messages[channel].values() if each.message.time > after]
        found.sort(key=lambda each: each.message.time, reverse=True)
        found.sort(key=lambda each: bool(each.message.thread))  # Discord's threads come last.
        self._fail("history")
        for start in range(0, len(found), 20):
            yield found[start : start + 20]
            self._fail("history page")

    async def older_history(self, channel, after, before):
        if channel not in self.messages:
            raise GoneError("Invite the bot to the channel.")
        held = sorted(self.messages[channel].values(), key=lambda each: each.message.time)
        outside = [each for each in reversed(held) if not each.message.in_thread]
        found = [each for each in outside if after < each.message.time < before]
        for start in range(0, len(found), 20):
            self._fail("older history")
            ids = {each.message.id for each in found[start : start + 20]}
            yield [each for each in held if {each.message.id, each.message.thread} & ids]

    async def fetch(self, channel, messages):
        if channel not in self.messages:
            raise GoneError("Invite the bot to the channel.")
        self._fail("fetch")
        held = self.messages[channel]
        return [held[message.id] for message in messages if message.id in held]

    async def can_read(self, channel, user):
        return user in self.readers.get(channel, {user})

    async def can_post(self, channel, user, *, in_thread=False):
        return await self.can_read(channel, user) and user not in self.muted

    async def can_manage(self, channel, user):
        return user == "boss"

    async def readable_among(self, channels, user):
        return [channel for channel in channels if await self.can_read(channel, user)]

    async def sources_within(self, target, sources):
        return [source for source in sources if self._is_within(target, source)]

    async def groups(self, space):
        return {group: group for group in self.members_of}

    async def standings(self, channel, people, patience=None):
        standings = {}
        for person in people:
            groups = frozenset(each for each in self.members_of if person in self.members_of[each])
            standings[person] = Standing(person, False, person == "boss", groups)
        return standings

    def _is_within(self, target, source):
        return source not in self.readers or (
            target in self.readers and self.readers[target] <= self.readers[source]
        )

    async def post(self, channel, view, *, key, thread=None, reply_to=None):
        self._fail("post")
        check_limits(view)
        assert self.fits(view)
        self.made += 1
        self.posts[f"P{self.made}"] = PublicPost(channel, key, view, thread, reply_to)
        self._fail("posted")
        return f"P{self.made}"

    async def find_post(self, channel, *, key, after, thread=None):
        return next(
            (
                each
                for each, post in self.posts.items()
                if (post.key, post.channel) == (key, channel)
            ),
            None,
        )

    async def edit(self, channel, post, view, *, key, thread=None):
        self._fail("edit")
        if post not in self.posts or not self._reaches(channel):
            raise GoneError("no such post")
        self.posts[post].view = view

    async def delete(self, channel, post, *, thread=None):
        self._fail("delete")
        if not self._reaches(channel) or self.posts.pop(post, None) is None:
            raise GoneError("no such post")

    async def start_thread(self, channel, message_id, name):
        self.threads.setdefault(message_id, name)
        return message_id

    async def rename_thread(self, channel, thread, name):
        self._fail("rename")
        self.threads[thread] = name


class Screen:
    def __init__(self):
        self.views, self.asides = [], []

    async def show(self, view):
        check_limits(view)
        self.views.append(view)

    show_progress = show

    async def show_aside(self, view):
        check_limits(view)
        self.asides.append(view)


class Bot:
    """People's side of a running service."""

    def __init__(self, store, platform, gateway):
        self.store, self.platform, self.gateway = store, platform, gateway
        self.ahead = timedelta()
        self.screen = Screen()

    def clock(self):
        return now() + self.ahead

    async def say(self, author, text, *, channel=GENERAL, ago=0, to=None, live=True, **fields):
        """Post `ago` minutes back, as a native reply `to` a message if one is given."""
        self.platform.said += 1
        time = now() - timedelta(minutes=ago)
        message = Message(
            f"{self.platform.said:019}", time, author, text, reply_to=to and to.id, **fields
        )
        await self._change(channel, Revision(message), live)
        return message

    async def edit(self, message, text, *, channel=GENERAL, live=True):
        await self._change(channel, Revision(replace(message, text=text), now()), live)

    async def _change(self, channel, revision, live):
        self.platform.messages[channel][revision.message.id] = revision
        if live:
            await self.gateway.receive(Posted(channel, revision))

    async def delete(self, message, *, channel=GENERAL, live=True):
        del self.platform.messages[channel][message.id]
        if live:
            await self.gateway.receive(Deleted(channel, (message.id,)))

    @asynccontextmanager
    async def removed(self, event):
        """The bot is out of a channel or the space meanwhile. It gives their messages."""
        messages = self.platform.messages
        channels = list(messages) if isinstance(event, SpaceRemoved) else [event.channel]
        unreachable = {channel: messages.pop(channel) for channel in channels}
        await self.gateway.receive(event)
        yield unreachable
        messages.update(unreachable)
        for channel in channels:
            await self.gateway.receive(ChannelJoined(channel))

    async def flushed(self, channel=GENERAL):
        """The public posts, once those about a channel are sent and corrected."""

        async def is_empty():
            return not await posts.due_posts(self.store, channel)

        await eventually(is_empty)
        return list(self.platform.posts.values())

    async def two_talks(self, channel=GENERAL):
        """A solved question and, hours later, an open one. Native replies settle the grouping."""
        question = await self.say(
            "ann", "How do I rotate the deploy key on staging?", channel=channel, ago=600
        )
        text = "Run `vault rotate deploy --env staging` and then restart the runner."
        answer = await self.say("bob", text, channel=channel, ago=599, to=question)
        thanks = await self.say("ann", "thanks, that worked", channel=channel, ago=598, to=answer)
        other = await self.say(
            "cat",
            "Why does the invoice export time out for large accounts?",
            channel=channel,
            ago=9,
        )
        return question, answer, thanks, other

    async def _request(self, call, user, channel, *arguments):
        self.screen = screen = Screen()
        await call(Request(channel, user, screen, name=user), *arguments)
        assert 1 <= len(screen.views) <= 2
        return screen.views[-1]

    async def ask(self, text, *, user="boss", channel=GENERAL):
        return await self._request(self.gateway.command, user, channel, text)

    async def read(self, text, **who):
        return text_of(await self.ask(text, **who))

    async def click(self, action, text="", *, user="boss", channel=GENERAL):
        return await self._request(self.gateway.act, user, channel, action, text)

    async def show(self, message, *, user="boss", channel=GENERAL):
        return await self._request(
            self.gateway.message_menu, user, channel, "show_conversation", message.id
        )

    async def make_thread(self, message):
        preview = await self.click(action(await self.show(message), "Make a thread"))
        await self.click(action(preview, "Post it"))

    def public_text(self):
        return "\n".join(
            [
                *(text_of(post.view) for post in self.platform.posts.values()),
                *self.platform.threads.values(),
            ]
        )


@asynccontextmanager
async def running_bot(store, engine, settings, platform=None):
    """A gateway and a worker at work. Tests tick `bot.scheduler` themselves."""
    platform = platform or MemoryPlatform()
    bot = Bot(store, platform, Gateway(store, platform, settings))
    bot.scheduler = Scheduler(store, settings, bot.clock)
    running = asyncio.create_task(
        run_until_first_ends(bot.gateway.run(), Worker(store, engine, settings).run())
    )
    try:
        yield bot
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running


async def stored_conversations(store, channel=GENERAL):
    placements = await store.call("HVALS", key(channel, "placements"))
    assert len(placements) == await store.call("HLEN", key(channel, "messages"))
    ids = {placement.split()[0].decode() for placement in placements}
    found = [await loading.read_conversation(store, channel, each, EPOCH, NEVER) for each in ids]
    return sorted(found, key=lambda conversation: conversation.messages[0].time)


async def grouping(store, channel=GENERAL):
    return {
        tuple(each.id for each in one.messages)
        for one in await stored_conversations(store, channel)
    }


async def everything_in(store):
    """Every key and value in Redis, as text."""
    return "\n".join(f"{name} {value}" for name, value in (await values_in(store)).items())


async def values_in(store):
    """Each key's value, as text."""
    reads = {
        b"string": ["GET"],
        b"hash": ["HGETALL"],
        b"set": ["SMEMBERS"],
        b"zset": ["ZRANGE", 0, -1],
        b"stream": ["XRANGE", "-", "+"],
    }
    names = await store.call("KEYS", "*")
    async with store.client.pipeline(transaction=False) as pipeline:
        for name in names:
            pipeline.type(name)
        for name, kind in zip(names, await pipeline.execute(), strict=True):
            command, *arguments = reads.get(kind, ["EXISTS"])
            pipeline.execute_command(command, name, *arguments)
        values = await pipeline.execute()
    return {name.decode(): str(value) for name, value in zip(names, values, strict=True)}


TOPICS = [
    ["printer", "driver", "cups", "queue", "paper"],
    ["invoice", "export", "timeout", "account", "billing"],
    ["deploy", "staging", "runner", "token", "pipeline"],
    ["offsite", "venue", "train", "hotel", "budget"],
    ["backup", "bucket", "restore", "snapshot", "nightly"],
]


def made_up_messages(seed, count):
    """Interleaved talk with mentions, native replies and threads, ending about now."""
    chance, messages, time = random.Random(seed), [], now() - timedelta(seconds=60 * count)
    for at in range(count):
        time += timedelta(seconds=chance.choice([0, 5, 20, 90]))
        topic = (at // 40 + chance.randrange(2)) % len(TOPICS)
        author, other = (f"user{topic * 2 + each}" for each in chance.sample([0, 1], 2))
        words = " ".join(chance.choices(TOPICS[topic], k=4))
        text, mentions = chance.choice(
            [(f"how do I fix the {words}?", ()), (f"@{other} try the {words}", (other,))]
        )
        native = {}
        if messages and chance.random() < 0.1:
            native[chance.choice(["reply_to", "thread"])] = chance.choice(messages).id
        messages.append(Message(f"{at:06}", time, author, text, mentions, **native))
    return messages
