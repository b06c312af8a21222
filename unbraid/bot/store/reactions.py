"""Reactions into the store. Each message's are JSON, from "emoji person" to an entry.

An entry is the time of its event (0 if it is from history), its count, and whether it is a
manager's. A count of 0 keeps a late event from putting back what was taken away. The time is
a string, since Lua writes no more than 14 digits of a number into JSON.
"""

import json
from collections.abc import Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel, Reacted
from unbraid.bot.contract.times import stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.records import pack
from unbraid.core.message import Message, Reaction


async def react(store: Store, event: Reacted) -> Backlog:
    """Add a person's reaction, or take it away."""
    reaction = event.reaction
    entry = (stamp(event.time), reaction.count, int(reaction.by_manager))
    arguments = (event.message, reaction.emoji, reaction.person, *entry)
    return Backlog(*await scripts.run(store, "react", event.channel, *arguments))


async def replace_reactions(
    store: Store, channel: Channel, messages: Sequence[Message], asked: datetime
) -> None:
    """Take the reactions that history gave. Events that came after it was `asked` still hold."""
    for chunk in chunks(messages):
        found = {}
        for message in chunk:
            found[message.id] = {
                f"{reaction.emoji} {reaction.person}": (
                    "0",
                    reaction.count,
                    int(reaction.by_manager),
                )
                for reaction in message.reactions
            }
        await scripts.run(store, "replace_reactions", channel, stamp(asked), pack(found))


def unpack_reactions(record: str) -> tuple[Reaction, ...]:
    """Those that stand, of a message's record."""
    reactions = []
    for name, (_, count, by_manager) in sorted(json.loads(record).items()):
        emoji, _, person = name.partition(" ")
        if count:
            reactions.append(Reaction(emoji, person, bool(by_manager), count))
    return tuple(reactions)
