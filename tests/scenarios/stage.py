"""The service between a stand-in and Redis, and a small made-up team to use it."""

from contextlib import AsyncExitStack, aclosing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from tests.bot.memory import stored_conversations
from tests.standins import ago, until
from tests.standins.running import platform_for, running, settings_for
from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.runtime.service import serve
from unbraid.bot.store import connect, loading, posts, queue, schedules
from unbraid.bot.store.state import read_state

_READERS = {
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"set": ("SMEMBERS",),
    b"zset": ("ZRANGE", 0, -1),
}
_READERS |= {b"list": ("LRANGE", 0, -1), b"stream": ("XRANGE", "-", "+"), b"none": ("EXISTS",)}


def in_an_hour(zone: str = "Europe/Berlin") -> str:
    return f"{ago(hours=-1).astimezone(ZoneInfo(zone)):%H:%M} {zone}"


def addresses(screen) -> list[str]:
    return [address for _, address in screen.links]


class Bot:
    """Gateway, worker and scheduler in this process, with a clock that a scenario can move."""

    def __init__(self, chat, redis_url, engine, data_dir):
        self.chat, self.engine = chat, engine
        self.settings = settings_for(
            chat, redis_url=redis_url, data_dir=data_dir, commands_per_minute=1000
        )
        self._ahead, self._service, self._marker = timedelta(), AsyncExitStack(), None
        chat.is_progress = lambda screen: screen.text.endswith("…") and "\n" not in screen.text

    async def __aenter__(self):
        self._stack = AsyncExitStack()
        url = self.settings.redis_url.get_secret_value()
        self.store = await self._stack.enter_async_context(aclosing(await connect(url)))
        self._stack.push_async_callback(self.stop)
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    def configure(self, **settings):
        self.settings = self.settings.model_validate(dict(self.settings) | settings)

    async def start(self):
        self._started = datetime.now(UTC)
        platform, space = (
            platform_for(self.chat, self.settings),
            Space(self.chat.name, self.chat.space),
        )
        work = serve(self.settings, platforms=[platform], engine=self.engine, clock=self.clock)
        await self._service.enter_async_context(
            running(work, lambda: self.chat.connected and platform.serves(space))
        )

    async def stop(self):
        await self._service.aclose()
        await until(lambda: not self.chat.connected)

    def clock(self) -> datetime:
        return datetime.now(UTC) + self._ahead

    def id(self, channel) -> Channel:
        return Channel(Space(self.chat.name, channel.space), channel.id)

    async def caught_up(self):
        """Wait until Redis holds all that has happened on the platform."""
        self._marker = self._marker or (
            self.chat.channel("marker", private=True),
            self.chat.person("Marker"),
        )
        said = self.chat.say(*self._marker, "ok", at=self.clock())
        await until(lambda: loading.read_messages(self.store, self.id(said.channel), [said.id]))
        if self.chat.name == "slack":
            await until(lambda: not self.chat.sockets.unacknowledged)

    async def is_read(self, channel) -> bool:
        """Whether a channel's history has been read since the last start."""
        read_until = (await read_state(self.store, self.id(channel))).read_until
        return bool(read_until and read_until > self._started)

    async def at_rest(self, channel):
        """Wait until a channel is untangled and its posts are sent and corrected."""
        await self.caught_up()
        await queue.settle(self.store, self.id(channel))

        async def sent():
            return not await posts.due_posts(self.store, self.id(channel))

        await until(sent)

    async def pass_time_for_inboxes(self, **span):
        """Move the clock, and wait until the personal digests that fell due are dealt with."""
        outbox = Space(self.chat.name, self.chat.space).outbox
        await self.pass_time(SimpleNamespace(space=outbox.space.id, id=outbox.id), **span)

    def move_clock(self, **span):
        self._ahead += timedelta(**span)

    async def pass_time(self, channel, **span):
        """Move the clock, and wait until whatever digest of a channel fell due is dealt with."""
        self.move_clock(**span)

        async def fired():
            return all(
                each.due > self.clock()
                for each in await schedules.read_schedules(self.store, self.id(channel))
            )

        await until(fired)
        await self.at_rest(channel)

    async def grouping(self, channel) -> set[frozenset[str]]:
        await self.at_rest(channel)
        found = await stored_conversations(self.store, self.id(channel))
        return {
            frozenset(message.id for message in conversation.messages) for conversation in found
        }

    async def holds(self, text: str) -> bool:
        """Whether any key or value in Redis holds a text."""
        for key in await self.store.call("KEYS", "*"):
            command, *arguments = _READERS[await self.store.call("TYPE", key)]
            if text in repr((key, await self.store.call(command, key, *arguments))):
                return True
        return False

    async def erases(self, text: str):
        async def gone():
            return not await self.holds(text)

        await until(gone, f"{text!r} to leave Redis")


class Team:
    """One solved question, one open question and a greeting, hours apart."""

    def __init__(self, chat, **traits):
        self.ada, self.bo, self.cy, self.dee = people = [
            chat.person(name) for name in ("Ada", "Bo", "Cyrus", "Dee")
        ]
        self.admin, self.outsider = chat.person("Admin", admin=True), chat.person("Outsider")
        self.room = room = chat.channel("help", [*people, self.admin], **traits)
        self.question = chat.say(
            room, self.ada, "How do I rotate the deploy key on staging?", at=ago(minutes=600)
        )
        answer = "@Ada run `deployctl rotate --env staging` and restart the agent"
        self.answer = chat.say(room, self.bo, answer, at=ago(minutes=599))
        self.thanks = chat.say(room, self.ada, "@Bo thanks, that worked", at=ago(minutes=598))
        self.open = chat.say(
            room, self.cy, "Why does the invoice export drop the last row?", at=ago(minutes=360)
        )
        self.greeting = chat.say(room, self.dee, "hi all", at=ago(minutes=60))
