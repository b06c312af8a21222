"""From rankings to conversations, under the constraints that the engine never overrules."""

from collections import defaultdict
from collections.abc import Container, Mapping, MutableMapping, Sequence
from typing import NamedTuple

from unbraid.core.engine.ranking import Ranking, Review, Span, Verdict
from unbraid.core.message import Conversation, Message, Placement

MAX_CANDIDATES = 20


class Placed(NamedTuple):
    """A message, its placement, and whether that is the second look's."""

    message: Message
    placement: Placement
    reviewed: bool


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


def place_span(
    span: Span,
    messages: Sequence[Message],
    rankings: Sequence[Ranking],
    review: Review | None,
    conversation_of: MutableMapping[str, str],
    *,
    earlier: Sequence[Placed] = (),
    pins: Mapping[str, str] | None = None,
    unread: Container[str] = (),
) -> list[Placed]:
    """Place messages in turn, with a second look at the doubtful ones.

    Args:
        span: What was ranked. It may go on after the messages, for the look to read.
        messages: The span's, from its start or from after the `earlier` ones, and any notices.
        rankings: The span's.
        review: The second look at the span, if the engine has one.
        conversation_of: As for `place`. It is brought up to date.
        earlier: The span's first messages, as they were placed before the rest came. One is placed
            again only if the rest may move it.
        pins: The conversations that people moved messages to.
        unread: The ids of messages whose rankings mean nothing.
    """
    first_new = span.start + sum(not each.message.system for each in earlier)
    for each in earlier:
        conversation_of.pop(each.message.id, None)

    def place_anew(message: Message, at: int) -> Placed:
        ranking = None if message.system or message.id in unread else rankings[at - span.start]
        pinned = pins.get(message.id) if pins else None
        placement = place(message, ranking, conversation_of, pinned=pinned)
        if review is None or placement.confidence >= review.sure:
            return Placed(message, placement, reviewed=False)
        if verdict := review.judge(at):
            placement = _overruled(placement, verdict, conversation_of)
        return Placed(message, placement, reviewed=True)

    found: list[Placed] = []
    at, has_moved = span.start, False
    for number, message in enumerate([*(each.message for each in earlier), *messages]):
        old = earlier[number] if number < len(earlier) else None
        is_answered = old and old.reviewed and review and review.last_read(at) >= first_new
        new = old if old and not has_moved and not is_answered else place_anew(message, at)
        conversation = conversation_of[message.id] = new.placement.conversation
        has_moved |= old is not None and conversation != old.placement.conversation
        found.append(new)
        if not message.system:
            if review:
                review.note(at, conversation)
            at += 1
    return found


def _overruled(first: Placement, verdict: Verdict, conversation_of: Mapping[str, str]) -> Placement:
    """The parent is the linker's likeliest in the conversation, or else its last message."""
    conversation, parent, candidates = first.id, None, first.candidates
    if verdict.last is not None:
        conversation = conversation_of[verdict.last]
        inside = (each for each in candidates if conversation_of.get(each) == conversation)
        parent = next(inside, verdict.last)
        if conversation != first.conversation:
            candidates = tuple(dict.fromkeys([parent, *candidates]))[:MAX_CANDIDATES]
    # Any finer, and rounding errors would show as changes.
    return Placement(first.id, conversation, parent, round(verdict.confidence, 2), candidates)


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
