"""Channels on the stand-ins, what is said in them, and the record to check Redis against."""

import itertools
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from tests.made_up import tangle
from tests.standins import StandIn
from tests.standins.model import Said
from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.core.message import Message


def made_up(count: int, seed: int) -> list[Message]:
    """A made-up chat of 70 people, who address each other by the platform's mentions."""
    return [
        replace(each, author=each.author[:5], text=re.sub(r"^(\w{5})\w+: ", r"@\1 ", each.text))
        for each in tangle(count, seed)[0]
    ]


class Cast:
    """A stand-in's people by name: all who speak in some lines."""

    def __init__(self, chat: StandIn, lines: Sequence[Message]):
        self.chat = chat
        self.people = {
            name: chat.person(name) for name in dict.fromkeys(each.name for each in lines)
        }
        chat.is_progress = lambda screen: screen.text.endswith("…") and "\n" not in screen.text


class Room:
    """A channel that plays a script. `messages` is what stands in it, as the bot should hold it."""

    def __init__(self, cast: Cast, name: str, script: Iterator[Message], space: str | None = None):
        self.chat, self._cast, self._script = cast.chat, cast, script
        self.channel = self.chat.channel(name, space=space)
        self.id = Channel(Space(self.chat.name, self.channel.space), self.channel.id)
        self.messages: dict[str, Message] = {}
        self._said: list[Said] = []

    def say(self, **links: Said) -> Message:
        """Post the script's next line."""
        line = next(self._script)
        message = self._post(line.name, line.text, **links)
        self._said.append(self.channel.messages[message.id])
        return message

    def ask(self, question: str) -> None:
        """Post a message that `stir` leaves alone."""
        self._post(next(self._script).name, question)

    def _post(self, name: str, text: str, **links: Said) -> Message:
        author = self._cast.people[name]
        said = self.chat.say(self.channel, author, text, **links)
        mentions = tuple(dict.fromkeys(re.findall(r"<@(\w+)>", said.text)))
        ids = {name: target.id for name, target in links.items()}
        message = Message(
            said.id, said.time, author.id, text, mentions, author_name=author.name, **ids
        )
        self.messages[said.id] = message
        return message

    def stir(self, rng: random.Random) -> None:
        """Post a message, perhaps in a thread or as a reply, and perhaps edit or delete one."""
        chance, earlier = rng.random(), rng.choice(self._said[-30:]) if self._said else None
        if earlier and chance < 0.01 and not (earlier.thread and earlier.thread.deleted):
            self.say(thread=earlier.thread or earlier)
        elif earlier and chance < 0.05 and self.chat.name == "discord" and not earlier.thread:
            self.say(reply_to=earlier)
        else:
            self.say()
        if earlier and chance > 0.99:
            self.chat.delete(earlier)
            self._said.remove(earlier)
            del self.messages[earlier.id]
        elif earlier and chance > 0.97:
            old = self.messages[earlier.id]
            self.messages[earlier.id] = new = replace(
                old, text=f"{old.text} or {rng.randrange(999)}"
            )
            self.chat.edit(earlier, new.text)

    async def untangle(self, text: str) -> float:
        """Ask as someone new, and give the seconds until the list of conversations is shown."""
        answer = await self.chat.command(self.channel, self.chat.person("Asker"), text)
        if "What happened" not in answer.text:
            raise RuntimeError(f"/untangle {text} was answered with: {answer.text}")
        return answer.screen.shown_at - answer.asked_at

    def digest(self, target: "Room", since: datetime, due: datetime) -> Schedule:
        """A daily digest whose first is due at any second, which a command cannot ask for."""
        return Schedule(
            target.id.id, Recurrence("UTC", hour=since.hour, minute=since.minute), since, due
        )

    def in_order(self) -> list[Message]:
        return sorted(self.messages.values(), key=lambda each: (each.time, each.id))


def script(chat: Sequence[Message], start: int) -> Iterator[Message]:
    """A chat from some line on, round and round."""
    return (chat[at % len(chat)] for at in itertools.count(start))
