"""Reactions into the store. Each message's are JSON, from "emoji person" to an entry.

An entry is the time of its event (0 if it is from history), its count, and whether it is a
manager's. A count of 0 keeps a late event from putting back what was taken away. The time is
a string, since Lua writes no more than 14 digits of a number into JSON.

A record is bounded, so a reaction costs the same however many came before. A reaction is left out
if the record already has as many entries as its kind has room for. Importance stops growing well
before that, and the more a reaction could change, the more room it has.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel, Reacted
from unbraid.bot.contract.times import NEVER, moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.records import pack
from unbraid.core.message import Message, Reaction

_ROOM_FOR_ANY = 40
_ROOM_FOR_TICKS = 50
_ROOM_FOR_EYES = 60
_ROOM_FOR_MANAGERS = 80
# A tick by someone whom the message may answer, or a forum's tag.
_ROOM_FOR_PARTIES = 100


def _rooms(reaction: Reaction) -> tuple[int, int]:
    """The room for a reaction, and for the same if it is by a party to the message."""
    if reaction.by_manager:
        return _ROOM_FOR_MANAGERS if reaction.person else _ROOM_FOR_PARTIES, _ROOM_FOR_PARTIES
    if reaction.is_tick:
        return _ROOM_FOR_TICKS, _ROOM_FOR_PARTIES
    room = _ROOM_FOR_EYES if reaction.is_eyes else _ROOM_FOR_ANY
    return room, room


async def react(store: Store, event: Reacted) -> Backlog:
    """Add a person's reaction, or take it away. Of two with the same time, the second holds."""
    reaction = event.reaction
    entry = (stamp(event.time), reaction.count, int(reaction.by_manager))
    arguments = (event.message, reaction.emoji, reaction.person, *entry, *_rooms(reaction))
    return Backlog(*await scripts.run(store, "react", event.channel, *arguments))


async def replace_reactions(
    store: Store, channel: Channel, messages: Sequence[Message], asked: datetime
) -> None:
    """Take the reactions that history gave. Events that came after it was `asked` still hold."""
    for chunk in chunks(messages, 100):
        await _replace(store, channel, {message.id: message.reactions for message in chunk}, asked)


async def _replace(
    store: Store, channel: Channel, reactions: Mapping[str, Sequence[Reaction]], asked: datetime
) -> None:
    given: dict[str, list[object]] = {}
    for message_id, own in reactions.items():
        given[message_id] = []
        for reaction in sorted(own, key=lambda reaction: -reaction.count):
            name = f"{reaction.emoji} {reaction.person}"
            entry = (name, reaction.count, int(reaction.by_manager), *_rooms(reaction))
            given[message_id].append(entry)
    await scripts.run(store, "replace_reactions", channel, stamp(asked), pack(given))


async def bound_reactions(store: Store, channel: Channel) -> None:
    """Format 2 had an entry for everyone who reacted."""
    async for message_id, record in store.scan_fields(key(channel, "reactions")):
        reactions = [reaction for reaction in unpack_reactions(record) if reaction.count]
        if len(reactions) > _ROOM_FOR_PARTIES:
            await _replace(store, channel, {message_id.decode(): reactions}, NEVER)


def unpack_reactions(record: str | bytes) -> tuple[Reaction, ...]:
    """Those that stand, and any eyes that were taken back, as a wait then begins anew."""
    reactions = []
    for name, (time, count, by_manager) in sorted(json.loads(record).items()):
        emoji, _, person = name.partition(" ")
        when = moment(int(time)) if int(time) else None
        reaction = Reaction(emoji, person, bool(by_manager), count, when)
        if count or (reaction.is_eyes and person):
            reactions.append(reaction)
    return tuple(reactions)
