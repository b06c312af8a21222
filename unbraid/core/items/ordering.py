"""Putting a channel's conversations back into one run of messages."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from unbraid.core.errors import UnbraidError
from unbraid.core.message import Conversation, Message, Placement


def in_channel_order(
    conversations: Sequence[Conversation],
) -> tuple[list[Message], list[Placement]]:
    """The messages and their placements, oldest first.

    A log may give times only to the minute. Within one, a message comes after those before it in
    its conversation and after its candidate parents. The rest is settled by id, 9 before 10.
    """
    pairs: list[tuple[Message, Placement]] = []
    earlier_ids: list[list[str]] = []
    for conversation in conversations:
        previous: list[str] = []
        for message, placement in zip(conversation.messages, conversation.placements, strict=True):
            pairs.append((message, placement))
            earlier_ids.append([*previous, *placement.candidates])
            previous = [message.id]

    times = {message.id: message.time for message, _ in pairs}
    waiting_for: Counter[int] = Counter()
    waiters = defaultdict(list)
    for number, (message, _) in enumerate(pairs):
        for key in earlier_ids[number]:
            if times.get(key) == message.time:
                waiting_for[number] += 1
                waiters[key].append(number)

    keys = [(each.time, len(each.id), each.id, number) for number, (each, _) in enumerate(pairs)]
    ready = sorted(key for number, key in enumerate(keys) if not waiting_for[number])
    ordered = []
    while ready:
        number = heapq.heappop(ready)[-1]
        ordered.append(pairs[number])
        for waiter in waiters.pop(pairs[number][0].id, ()):
            waiting_for[waiter] -= 1
            if not waiting_for[waiter]:
                heapq.heappush(ready, keys[waiter])
    if len(ordered) < len(pairs):
        raise UnbraidError(
            "The placements' candidates go round in a circle. Give what `untangle` returned."
        )
    return [message for message, _ in ordered], [placement for _, placement in ordered]
