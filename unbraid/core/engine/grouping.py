"""From rankings to conversations, under the constraints that the engine never overrules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from unbraid.core.engine.ranking import Ranking
from unbraid.core.message import Conversation, Message, Placement

MAX_CANDIDATES = 20


def place(
    message: Message,
    ranking: Ranking | None,
    conversation_of: Mapping[str, str],
    *,
    pinned: str | None = None,
) -> Placement:
    """Put a message in its likeliest conversation, unless a constraint settles it.

    Args:
        message: The message to place. Place a channel's messages oldest first.
        ranking: Its ranking, or None for a notice.
        conversation_of: The conversations of earlier messages. Only the ranking's parents and the
            message's `reply_to` and `thread` are looked up; any that is missing counts as gone.
        pinned: The conversation that a person moved the message to.
    """
    parents = [each for each in ranking.parents if each[0] in conversation_of] if ranking else []
    conversation, confidence = pinned or _native_conversation(message, conversation_of), 1.0
    if conversation is None:
        mass: defaultdict[str, float] = defaultdict(
            float, {message.id: ranking.opens if ranking else 1.0}
        )
        for earlier, probability in parents:
            mass[conversation_of[earlier]] += probability
        conversation = max(mass, key=mass.__getitem__)
        confidence = min(1.0, round(mass[conversation], 4))

    candidates = [earlier for earlier, _ in parents]
    choices = (message.reply_to, *candidates, message.thread)
    parent = next(
        (each for each in choices if each and conversation_of.get(each) == conversation), None
    )
    if parent is not None and (parent == message.reply_to or parent not in candidates):
        candidates = [parent, *(each for each in candidates if each != parent)]
    return Placement(
        message.id, conversation, parent, confidence, tuple(candidates[:MAX_CANDIDATES])
    )


def _native_conversation(message: Message, conversation_of: Mapping[str, str]) -> str | None:
    """Replies to a message that is gone still belong together, under its id."""
    if message.title:
        return message.id
    for target in (message.thread, message.reply_to):
        if target and target != message.id:
            return conversation_of.get(target, target)
    return None


def place_in_turn(ranked: Iterable[tuple[Message, Ranking | None]]) -> list[Placement]:
    """Place a whole channel as its messages and their rankings come, oldest first."""
    conversation_of: dict[str, str] = {}
    placements = []
    for message, ranking in ranked:
        placements.append(place(message, ranking, conversation_of))
        conversation_of[message.id] = placements[-1].conversation
    return placements


def conversations(
    messages: Sequence[Message], placements: Sequence[Placement]
) -> list[Conversation]:
    """Gather placed messages into conversations, in the order of their first messages."""
    members: defaultdict[str, list[tuple[Message, Placement]]] = defaultdict(list)
    for message, placement in zip(messages, placements, strict=True):
        members[placement.conversation].append((message, placement))
    return [
        Conversation(
            key, tuple(message for message, _ in pairs), tuple(placement for _, placement in pairs)
        )
        for key, pairs in members.items()
    ]
