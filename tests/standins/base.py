"""The driver that a scenario uses, whichever platform stands behind it."""

import asyncio
import inspect
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Self

from aiohttp import web

from tests.standins.faults import Faults, RateLimits
from tests.standins.model import Answer, Channel, Control, Person, Said, Screen

PATIENCE = 60.0
# "Fertig" has a tick as its emoji.
FORUM_TAGS = ("Bug", "✅ Solved", "Not solved", "✅", "Done", "Duplicate", "Fertig")


def ago(**span) -> datetime:
    return datetime.now(UTC) - timedelta(**span)


async def until(condition: Callable, what: str = "", patience: float = PATIENCE):
    """Wait for a plain or async function to return something true, and return that."""
    deadline = asyncio.get_running_loop().time() + patience
    while True:
        result = condition()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(
                f"waited {patience:.0f} s for {what or inspect.getsource(condition).strip()}"
            )
        await asyncio.sleep(0.02)


class Outlet:
    """A websocket that plain functions can write to, in order."""

    def __init__(self, socket: web.WebSocketResponse, request: web.Request):
        self._socket, self._transport = socket, request.transport
        self._frames = asyncio.Queue()
        self._writer = asyncio.create_task(self._write())

    def send(self, frame: dict) -> None:
        self._frames.put_nowait(frame)

    def drop(self) -> None:
        """Cut the connection with no goodbye. Frames on their way are lost."""
        self._writer.cancel()
        self._transport.abort()

    async def _write(self) -> None:
        try:
            while True:
                await self._socket.send_json(await self._frames.get())
        except ConnectionError:
            return


class StandIn(ABC):
    """A chat platform on loopback.

    Plain methods act as people do; the bot hears of it as it would for real.

    Attributes:
        refusals: Each call that the platform refused, and each late acknowledgement. Faults and
            rate limits are not among them.
        shown: Everything that the bot ever showed to anybody.
        asides: What each person was shown in private, other than in answer to their request.
        inboxes: The bot's direct messages with each person.
        calls: How often each method or route was called.
        stalled: Methods or routes whose calls wait until they are taken out of this set.
        is_progress: Tells a note that work is under way from an answer.
    """

    name: str
    history_call: str
    bot: Person
    space: str
    acknowledge_within = 3.0

    def __init__(self, *, faults: Faults | None = None, rate_limits: bool = True):
        self.faults = faults or Faults()
        self.limits = RateLimits(lifted=not rate_limits)
        self.people: dict[str, Person] = {}
        self.channels: dict[str, Channel] = {}
        self.group_names: dict[str, str] = {}
        self.refusals: list[str] = []
        self.shown: list[Screen] = []
        self.asides: dict[Person, list[Answer]] = defaultdict(list)
        self.inboxes: dict[Person, Channel] = {}
        self.calls = Counter()
        self.stalled: set[str] = set()
        self.is_progress: Callable[[Screen], bool] = lambda screen: False
        self.url = ""
        self._held: list[Callable[[], None]] | None = None

    async def __aenter__(self) -> Self:
        app = web.Application()
        app.add_routes(self._routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_) -> None:
        self.drop_sockets()
        await self._runner.cleanup()

    # People and channels

    def person(self, name: str, **traits: bool) -> Person:
        person = Person(self._new_id("U"), name, **traits)
        self.people[person.id] = person
        return person

    def channel(
        self,
        name: str,
        members: Iterable[Person] = (),
        *,
        private: bool = False,
        bot: bool = True,
        creator: Person | None = None,
        forum: bool = False,
        space: str | None = None,
    ) -> Channel:
        """Make a channel.

        With `bot=False` the bot cannot read it until `join(channel, chat.bot)`.
        """
        ids = {person.id for person in members} | ({self.bot.id} if bot else set())
        channel = Channel(
            self._new_id("C"),
            name,
            space or self.space,
            private,
            ids,
            creator.id if creator else "U0",
            forum,
            {tag: self._new_id("") for tag in FORUM_TAGS if forum},
        )
        self.channels[channel.id] = channel
        self._channel_created(channel)
        return channel

    def join(self, channel: Channel, person: Person) -> None:
        channel.members.add(person.id)
        self._membership_changed(channel, person)

    def leave(self, channel: Channel, person: Person) -> None:
        channel.members.discard(person.id)
        self._membership_changed(channel, person)

    def delete_channel(self, channel: Channel) -> None:
        del self.channels[channel.id]
        self._channel_deleted(channel)

    # Messages

    def say(
        self, channel: Channel, person: Person, text: str, *, at: datetime | None = None, **details
    ) -> Said:
        """Post what a person typed: `@Name` becomes a mention. `details` are fields of `Said`."""
        if not channel.private:
            channel.members.add(person.id)
        return self._add(channel, person, self._markup(text), at, **details)

    def edit(self, said: Said, text: str) -> None:
        before = self._payload(said)
        said.text, said.edited = self._markup(text), datetime.now(UTC)
        self._changed(said, before)

    def preview(self, said: Said) -> None:
        """Attach a link preview, as the platform does a moment after a post."""
        before = self._payload(said)
        said.previewed = True
        self._changed(said, before)

    def delete(self, said: Said) -> None:
        before = self._payload(said)
        said.deleted = True
        if said.thread:
            said.thread.replies.remove(said)
        self._deleted(said, before)

    def react(self, said: Said, person: Person, emoji: str) -> None:
        """Add a reaction, or take it back if it is there. `emoji` is the character."""
        people = said.reactions.setdefault(emoji, [])
        is_added = person not in people
        (people.append if is_added else people.remove)(person)
        self._reacted(said, person, emoji, is_added=is_added)

    @contextmanager
    def held(self) -> Iterator[list[Callable[[], None]]]:
        """Hold back the events of a block.

        Call each to deliver it, in any order, or none to lose them.
        """
        self._held = held = []
        try:
            yield held
        finally:
            self._held = None

    # Using the bot

    async def command(self, channel: Channel, person: Person, text: str = "") -> Answer:
        """Type `/untangle <text>` and wait for the answer."""
        return await self.answered(self.send_command(channel, person, text))

    async def shortcut(self, said: Said, person: Person, name: str = "Show conversation") -> Answer:
        """Choose from a message's menu and wait for the answer."""
        return await self.answered(self._send_shortcut(said, person, name))

    async def click(
        self,
        on: Answer | Said,
        label: str,
        *,
        menu: str = "",
        by: Person | None = None,
        typed: str | None = None,
    ) -> Answer:
        """Press a button or pick an option, fill any form with `typed`, and await the answer."""
        answer = self.send_click(on, on.screen.control(label, menu), by or on.person)
        if typed is not None:
            await until(lambda: answer.form, "a form")
            answer = self._send_form(answer, typed)
        return await self.answered(answer)

    async def pick(self, on: Answer, label: str, chosen: Person | Channel | str) -> Answer:
        """Choose in a picker, or type in a text box, and await the answer."""
        [picker] = [c for c in on.screen.controls if c.takes and label in c.label]
        filled = replace(picker, value=chosen if isinstance(chosen, str) else chosen.id)
        return await self.answered(self.send_click(on, filled, on.person))

    async def answered(self, answer: Answer) -> Answer:
        try:
            await until(lambda: answer.screens and not self.is_progress(answer.screen), "an answer")
        except TimeoutError as error:
            raise TimeoutError(
                f"{error}: shown {answer.screens}, refused {self.refusals}"
            ) from None
        return answer

    def posts(self, channel: Channel) -> list[Said]:
        """The bot's public messages that still stand in a channel and its threads, oldest first."""
        return [
            said
            for said in channel.messages.values()
            if said.author is self.bot and not said.deleted
        ]

    def direct_messages(self, person: Person) -> list[Said]:
        return self.posts(self.inboxes[person]) if person in self.inboxes else []

    @property
    def pings(self) -> list[str]:
        """Everybody whom the bot ever pinged."""
        return [ping for screen in self.shown for ping in screen.pings]

    # For the platforms

    def _add(
        self, channel: Channel, person: Person, text: str, at: datetime | None = None, **details
    ) -> Said:
        id_, time = self._message_id(channel, at or datetime.now(UTC))
        said = channel.messages[id_] = Said(id_, channel, person, text, time, **details)
        if said.thread:
            said.thread.replies.append(said)
        self._posted(said)
        return said

    def _open_inbox(self, person: Person) -> Channel:
        if person not in self.inboxes:
            members = {person.id, self.bot.id}
            self.inboxes[person] = Channel(self._new_id("D"), "", "", True, members, person.id)
        return self.inboxes[person]

    def _inbox(self, id_: str) -> Channel | None:
        return next((inbox for inbox in self.inboxes.values() if inbox.id == id_), None)

    def _show_aside(self, channel: Channel, person: Person, screen: Screen, thread=None) -> None:
        self.asides[person].append(Answer(channel, person, screens=[screen], thread=thread))

    def _emit(self, send: Callable[[], None]) -> None:
        """Deliver an event, through the faults."""
        if self._held is not None:
            self._held.append(send)
            return
        later = partial(asyncio.get_running_loop().call_later, callback=send)
        if self.faults.strikes("delay_event"):
            later(self.faults.delay())
        else:
            send()
        if self.faults.strikes("repeat_event"):
            later(self.faults.delay())
        if self.faults.strikes("drop_socket"):
            self.drop_sockets()

    def _expect_acknowledgement(self, answer: Answer) -> None:
        def check():
            if not answer.acknowledged:
                self.refusals.append("an interaction was not acknowledged in time")

        asyncio.get_running_loop().call_later(self.acknowledge_within, check)

    def _rate_scale(self) -> dict[str, str]:
        """Where the limits are lifted, background work need not keep to them."""
        return {f"UNBRAID_{self.name.upper()}_RATE_SCALE": "1000"} if self.limits.lifted else {}

    def _with_mentions(self, text: str) -> str:
        if "@" not in text:
            return text
        ids = {
            person.name: person.id for person in self.people.values() if f"@{person.name}" in text
        }
        names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
        return (
            re.sub(rf"(?<![\w/])@({names})(?!\w)", lambda match: f"<@{ids[match[1]]}>", text)
            if ids
            else text
        )

    @property
    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The settings that point Unbraid at this stand-in."""

    @property
    @abstractmethod
    def connected(self) -> bool:
        """Whether the bot is listening."""

    @abstractmethod
    def group(self, name: str, *people: Person) -> str:
        """Make a role or a user group, which a command can name as `@name`. Returns its id."""

    @abstractmethod
    def link(self, said: Said) -> str:
        """The address that leads to a message."""

    @abstractmethod
    def send_command(self, channel: Channel, person: Person, text: str) -> Answer: ...

    @abstractmethod
    def send_click(self, on: Answer | Said, control: Control, person: Person) -> Answer: ...

    @abstractmethod
    def drop_sockets(self) -> None: ...

    @abstractmethod
    def uninstall(self) -> None:
        """Remove the bot from the workspace or the first server."""

    @abstractmethod
    def _routes(self) -> list[web.RouteDef]: ...

    @abstractmethod
    def _new_id(self, kind: str) -> str: ...

    @abstractmethod
    def _message_id(self, channel: Channel, at: datetime) -> tuple[str, datetime]: ...

    @abstractmethod
    def _markup(self, typed: str) -> str: ...

    @abstractmethod
    def _payload(self, said: Said) -> dict: ...

    @abstractmethod
    def _posted(self, said: Said) -> None: ...

    @abstractmethod
    def _changed(self, said: Said, before: dict) -> None: ...

    @abstractmethod
    def _deleted(self, said: Said, before: dict) -> None: ...

    @abstractmethod
    def _reacted(self, said: Said, person: Person, emoji: str, *, is_added: bool) -> None: ...

    @abstractmethod
    def _channel_created(self, channel: Channel) -> None: ...

    @abstractmethod
    def _membership_changed(self, channel: Channel, person: Person) -> None: ...

    @abstractmethod
    def _channel_deleted(self, channel: Channel) -> None: ...

    @abstractmethod
    def _send_shortcut(self, said: Said, person: Person, name: str) -> Answer: ...

    @abstractmethod
    def _send_form(self, opened: Answer, typed: str) -> Answer: ...
