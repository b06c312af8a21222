"""Who talks to whom: the social network that the reply graph implies (Ding et al., figure 1)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from unbraid.core.message import Message, Placement


@dataclass(frozen=True, slots=True)
class Tie:
    """How many of `author`'s messages answer one of `addressee`'s.

    Both are `Message.author` values.
    """

    author: str
    addressee: str
    replies: int


@dataclass(frozen=True, slots=True)
class Person:
    """Someone who answers others: how often, how many people, and in how many conversations."""

    author: str
    name: str
    replies: int
    people: int
    conversations: int


@dataclass(frozen=True, slots=True)
class Network:
    """`ties` has the strongest first; `people` has those who answer most first."""

    ties: tuple[Tie, ...]
    people: tuple[Person, ...]


def network(messages: Iterable[Message], placements: Iterable[Placement]) -> Network:
    """Count the replies between different people.

    Bots, notices and messages that are not given count for nothing.
    """
    spoken = {message.id: message for message in messages if not message.bot and not message.system}
    answered: defaultdict[str, Counter[str]] = defaultdict(Counter)
    joined: defaultdict[str, set[str]] = defaultdict(set)
    for placement in placements:
        reply, parent = spoken.get(placement.id), spoken.get(placement.parent or "")
        if reply and parent and reply.author != parent.author:
            answered[reply.author][parent.author] += 1
            joined[reply.author].add(placement.conversation)

    names = {message.author: message.name for message in spoken.values()}
    ties = [
        Tie(author, other, count)
        for author, others in answered.items()
        for other, count in others.items()
    ]
    people = [
        Person(author, names[author], others.total(), len(others), len(joined[author]))
        for author, others in answered.items()
    ]
    return Network(
        tuple(sorted(ties, key=lambda tie: (-tie.replies, tie.author, tie.addressee))),
        tuple(sorted(people, key=lambda person: (-person.replies, -person.people, person.author))),
    )
