"""Playing a recorded chat into a stand-in."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tests.standins.base import StandIn, until
from tests.standins.model import Channel, Said
from unbraid.core.message import Message, Placement


async def replay(
    chat: StandIn, name: str, messages: Sequence[Message]
) -> tuple[Channel, list[Message]]:
    """Play a chat into a new channel, ending now and without its notices.

    Returns the channel and the messages as they were typed into it: authors by name, with the
    platform's ids and times.
    """
    spoken = [message for message in messages if not message.system]
    known = {person.name: person for person in chat.people.values()}
    for message in spoken:
        known[message.name] = known.get(message.name) or chat.person(message.name, bot=message.bot)
    channel = chat.channel(name, {known[message.name] for message in spoken})
    shift = datetime.now(UTC) - timedelta(minutes=1) - spoken[-1].time
    said: dict[str, Said] = {}
    typed = []
    for message in spoken:
        thread = said.get(message.thread)
        parent = said.get(message.reply_to) if chat.name == "discord" else None
        new = chat.say(
            channel,
            known[message.name],
            message.text,
            at=message.time + shift,
            thread=thread,
            reply_to=parent,
        )
        said[message.id] = new
        mentioned = (
            chat.people[id_].name for id_ in re.findall(r"<@(\w+)>", new.text) if id_ in chat.people
        )
        who = {
            "author": message.name,
            "author_name": None,
            "mentions": tuple(dict.fromkeys(mentioned)),
        }
        links = {"thread": thread.id if thread else None, "reply_to": parent.id if parent else None}
        typed.append(replace(message, id=new.id, time=new.time, bot=new.author.bot, **who, **links))
        await asyncio.sleep(0)
        if chat.name == "slack":
            await until(lambda: len(chat.sockets.unacknowledged) < 200)
    return channel, typed


def grouping_of(placements: Iterable[Placement]) -> set[frozenset[str]]:
    """The conversations as sets of message ids, whatever their own ids."""
    members = defaultdict(set)
    for placement in placements:
        members[placement.conversation].add(placement.id)
    return set(map(frozenset, members.values()))
