"""A channel's messages in order, parsed, and as arrays that features are computed from.

A message is known by its position, and -1 stands for none. To keep the promise of `NEIGHBOURS`,
whatever reads a timeline looks only at a conversation's own messages and that far around each.
Parsing looks that far back for names, so the parse of an *earlier* neighbour is out of reach.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from unbraid.core.items.forest import Flags, Floats, Indices
from unbraid.core.items.parsing import ParsedMessage, parse
from unbraid.core.message import Message, Placement

# A conversation's items depend on its own messages, and on this many on each side of each.
NEIGHBOURS = 40
# Across a longer silence, a neighbour tells nothing.
LONGEST_SILENCE = 7 * 24 * 3600

_FLOOD_COPIES = 5
_FLOOD_CHARACTERS = 12
_MENTION = re.compile(r"(?<!\w)@[\w.-]+")


@dataclass(frozen=True)
class Timeline:
    """The arrays have one value for each message.

    Attributes:
        members: The positions of each conversation's messages, by its id.
        seconds: When it was posted.
        author: A number for its author.
        conversation: A number for its conversation.
        parent: The position of its parent.
        text: A number that is the same for messages with the same text.
        human: Whether a person wrote it.
        vectors: `[messages, dim]`, its meaning.
    """

    messages: Sequence[Message]
    placements: Sequence[Placement]
    parsed: Sequence[ParsedMessage]
    members: dict[str, list[int]]
    seconds: Floats
    author: Indices
    conversation: Indices
    parent: Indices
    text: Indices
    human: Flags
    vectors: Floats

    @classmethod
    def build(
        cls, messages: Sequence[Message], placements: Sequence[Placement], vectors: Floats
    ) -> Self:
        """Lay out one channel's messages, given oldest first and without its notices."""
        members = defaultdict(list)
        parents = []
        positions: dict[tuple[str, str | None], int] = {}
        for position, placement in enumerate(placements):
            members[placement.conversation].append(position)
            parents.append(positions.get((placement.conversation, placement.parent), -1))
            positions[placement.conversation, placement.id] = position
        return cls(
            messages=messages,
            placements=placements,
            parsed=_parse_all(messages),
            members=dict(members),
            seconds=np.array([message.time.timestamp() for message in messages]),
            author=_number(message.author for message in messages),
            conversation=_number(placement.conversation for placement in placements),
            parent=np.array(parents),
            text=_number(map(_comparable_text, messages)),
            human=np.array([not message.bot for message in messages]),
            vectors=vectors,
        )

    def __len__(self) -> int:
        return len(self.messages)

    def conversation_at(self, position: int) -> list[int]:
        """The positions of the conversation that holds a message."""
        return self.members[self.placements[position].conversation]

    def neighbour(self, offset: int) -> Indices:
        """For each message, the one that many places after it in the channel."""
        others = np.arange(len(self)) + offset
        others[(others < 0) | (others >= len(self))] = -1
        return np.where(np.abs(self.seconds[others] - self.seconds) > LONGEST_SILENCE, -1, others)

    def similarity(self, first: Indices, second: Indices) -> Floats:
        """The cosine of each pair of messages."""
        cosines: Floats = np.einsum("pd,pd->p", self.vectors[first], self.vectors[second])
        return cosines

    def is_flood(self, positions: Indices, centres: Indices) -> Flags:
        """Whether each message's text was posted over and over around its centre."""
        stride = len(self) + 2 * NEIGHBOURS
        keys = np.sort(self.text * stride + np.arange(len(self)))
        wanted = self.text[positions] * stride + centres
        first = np.searchsorted(keys, wanted - NEIGHBOURS)
        last = np.searchsorted(keys, wanted + NEIGHBOURS, side="right")
        return last - first >= _FLOOD_COPIES


def _number(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _comparable_text(message: Message) -> Hashable:
    """The text, whomever it names. Many people say "thanks", so a short one equals no other."""
    text = " ".join(_MENTION.sub("", message.titled_text).casefold().split())
    return text if len(text) >= _FLOOD_CHARACTERS else (message.id,)


def _parse_all(messages: Sequence[Message]) -> list[ParsedMessage]:
    """Parse each message with the names of those who wrote shortly before it."""
    names: dict[str, str] = {}
    last_seen: dict[str, int] = {}
    parsed = []
    for position, message in enumerate(messages):
        names[message.name.lower()] = message.author
        last_seen[message.name.lower()] = position
        parsed.append(parse(message, names))
        if position >= NEIGHBOURS:
            leaving = messages[position - NEIGHBOURS].name.lower()
            if last_seen[leaving] == position - NEIGHBOURS:
                del names[leaving]
    return parsed
