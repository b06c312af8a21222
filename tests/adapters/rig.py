"""An adapter between a stand-in and a service that only takes notes."""

import secrets
from contextlib import asynccontextmanager

from tests.standins import until
from tests.standins.running import platform_for, running, settings_for
from unbraid.bot.contract.events import Channel, Posted, Space, SpaceConnected
from unbraid.bot.contract.platform import StoreUnavailableError
from unbraid.bot.contract.view import Button, Menu, Prompt, Section, View, line, notice

CONTROLS = View(
    "Controls",
    (Section((line("Choose."),)),),
    (Menu("Open", (Button("First", "open|1"), Button("Second", "open|2"))),),
    (Button("Next", "page|2"), Button("Rename", "rename|1")),
)


def new_key() -> str:
    return secrets.token_hex(10)


class Rig:
    def __init__(self, chat, **settings):
        self.chat, self.events, self.requests, self.store_is_down = chat, [], [], False
        self.platform = platform_for(chat, settings_for(chat, **settings))
        self.space = Space(chat.name, chat.space)

    @asynccontextmanager
    async def connected(self):
        async with running(
            self.platform.run(self), lambda: self.of(SpaceConnected) and self.chat.connected
        ) as self.run:
            yield self

    def id(self, channel) -> Channel:
        return Channel(Space(self.chat.name, channel.space), channel.id)

    def of(self, kind) -> list:
        return [event for event in self.events if isinstance(event, kind)]

    def revisions(self, said) -> list:
        return [event.revision for event in self.of(Posted) if event.revision.message.id == said.id]

    async def heard(self, said):
        return (await until(lambda: self.revisions(said), f"the message {said.text!r}"))[-1].message

    async def settle(self):
        """Wait until the adapter has read all that happened so far."""
        await self.heard(
            self.chat.say(self.chat.channel("marker"), self.chat.person("Marker"), "marker")
        )

    async def history(self, channel, after, threads=()) -> dict:
        pages = self.platform.history(self.id(channel), after, threads)
        return {revision.message.id: revision.message async for page in pages for revision in page}

    async def is_within(self, target, source) -> bool:
        return bool(await self.platform.sources_within(self.id(target), [self.id(source)]))

    # The service's side

    async def receive(self, event):
        if self.store_is_down:
            raise StoreUnavailableError
        self.events.append(event)

    async def catch_up(self, channel, revisions):
        known = {event.revision.message.id for event in self.of(Posted)}
        new = [revision for revision in revisions if revision.message.id not in known]
        self.events += [Posted(channel, revision) for revision in new]
        return len(new)

    async def command(self, request, text):
        self.requests.append((request, text))
        await request.responder.show_progress(notice("Working…"))
        await request.responder.show(CONTROLS)

    async def command_with_options(self, request, name, options):
        values = [f"<#{text}>" if option == "channel" else text for option, text in options.items()]
        await self.command(request, " ".join([name, *values]))

    async def message_menu(self, request, name, message_id):
        assert name == "show_conversation"
        self.requests.append((request, message_id))
        await request.responder.show(notice("A conversation."))

    def prompt_for(self, action):
        return Prompt("Rename", "New title", 100) if action.startswith("rename") else None

    async def act(self, request, action, text=""):
        self.requests.append((request, action, text))
        await request.responder.show_progress(notice("Working…"))
        await request.responder.show(notice("Done."))
