"""Recognising bridges in a saved chat, where all of a channel's messages are at hand."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from unbraid.adapters.content.bridges import (
    PEOPLE_OF_A_BRIDGE,
    Relayed,
    as_relayed,
    is_named,
    sender_of,
)
from unbraid.core.message import Message

# Who may be a bridge without being named. A log or a table does not say who is a bot.
Suspects = Literal["bots", "anyone", "nobody"]


def attribute(
    messages: Sequence[Message], named: Collection[str], suspects: Suspects
) -> tuple[list[Message], Counter[str]]:
    """Give relayed messages to their people, and count them for each bridge."""
    bridges = {sender_of(message) for message in messages if named and is_named(message, named)}
    aliased = [message for message in messages if sender_of(message) != message.author]
    renaming = _with_several((sender_of(message), message.author) for message in aliased)
    relayed: dict[int, Relayed] = {}
    for position, message in enumerate(messages):
        sender = sender_of(message)
        is_suspect = suspects == "anyone" or (suspects == "bots" and message.bot)
        if not is_suspect and sender not in bridges:
            continue
        if found := as_relayed(message, named, renames=sender in renaming):
            relayed[position] = found
    members = {message.author.casefold() for message in messages}
    if suspects == "anyone":
        bridges |= _relays_among_people(messages, relayed.values(), members)
    else:
        bridges |= _with_several((each.sender, each.message.author) for each in relayed.values())

    attributed = list(messages)
    counts: Counter[str] = Counter()
    for position, message in enumerate(messages):
        found = relayed.get(position)
        if found and found.sender in bridges:
            counts[found.sender] += 1
            attributed[position] = _person(found.message, message, members)
        elif suspects == "bots" and sender_of(message) != message.author:
            attributed[position] = replace(message, author=sender_of(message))
    return attributed, counts


def _person(relayed: Message, original: Message, members: Collection[str]) -> Message:
    """Where authors are plain nicks, so is this one, unless someone in the channel has it."""
    if original.author_name is None and relayed.name.casefold() not in members:
        return replace(relayed, author=relayed.name, author_name=None)
    return relayed


def _with_several(pairs: Iterable[tuple[str, str]]) -> set[str]:
    """The senders that come with several authors, among pairs of a sender and an author."""
    authors: defaultdict[str, set[str]] = defaultdict(set)
    for sender, author in pairs:
        authors[sender].add(author)
    return {sender for sender in authors if len(authors[sender]) >= PEOPLE_OF_A_BRIDGE}


def _relays_among_people(
    messages: Sequence[Message], relayed: Collection[Relayed], members: Collection[str]
) -> set[str]:
    """People write `<nick>` too, to quote or address someone here. A relay does little else."""
    outsiders = [found for found in relayed if found.message.name.casefold() not in members]
    spoken = Counter(message.author for message in messages if not message.system)
    prefixed = Counter(found.sender for found in relayed)
    from_outside = Counter(found.sender for found in outsiders)
    relays = set()
    for sender in _with_several((found.sender, found.message.author) for found in outsiders):
        mostly_prefixed = prefixed[sender] * 3 >= spoken[sender] * 2
        if mostly_prefixed and from_outside[sender] * 2 >= prefixed[sender]:
            relays.add(sender)
    return relays
