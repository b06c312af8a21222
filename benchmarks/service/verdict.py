"""What Redis and the platforms hold after a run, against what was said and what was due."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.service.traffic import Room
from tests.bot.memory import stored_conversations
from tests.standins.replaying import grouping_of
from unbraid.bot.store import Store, loading, posts, queue
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state
from unbraid.core.message import Placement

log = logging.getLogger(__name__)

Digest = tuple[Room, Room]


async def stored_faults(store: Store, rooms: Sequence[Room]) -> Counter:
    """Messages that Redis lacks, holds in another wording, or holds although they were deleted."""
    found = Counter()
    for room in rooms:
        ids = [each.decode() for each in await store.call("HKEYS", key(room.id, "messages"))]
        held = await loading.read_messages(store, room.id, ids)
        for id_ in room.messages.keys() | held.keys():
            if (said := room.messages.get(id_)) != (kept := held.get(id_)):
                found[
                    "messages out of date"
                    if said and kept
                    else "messages missing"
                    if said
                    else "deleted messages kept"
                ] += 1
                log.info("%s: said %s, kept %s", room.id, said, kept)
    return found


async def unfinished(store: Store, rooms: Sequence[Room]) -> int:
    """Jobs in the queue, and channels with work or posts waiting.

    It only looks: nothing is woken.
    """
    waiting = [
        await store.call("EXISTS", *(key(room.id, name) for name in ("changed", "stale", "due")))
        for room in rooms
    ]
    return (await queue.lag(store))[0] + sum(map(bool, waiting))


async def log_unfinished(store: Store, rooms: Sequence[Room]) -> None:
    for room in rooms:
        state, due = await read_state(store, room.id), await posts.due_posts(store, room.id)
        if due or state.settled < state.version:
            lease = await store.call("PTTL", key(room.id, "lease"))
            log.info("%s: %s, due %s, lease %d ms", room.id, state, due, lease)
    log.info("the queue's length and lag: %s", await queue.lag(store))


async def placement_faults(store: Store, expected: Mapping[Room, Sequence[Placement]]) -> Counter:
    """Conversations and parents that differ from those expected."""
    found = Counter()
    for room, placements in expected.items():
        conversations = await stored_conversations(store, room.id)
        held = {each.id: each for conversation in conversations for each in conversation.placements}
        found["conversations that differ"] += len(
            grouping_of(placements) - grouping_of(held.values())
        )
        found["parents that differ"] += sum(
            held.get(each.id, each).parent != each.parent for each in placements
        )
    return found


def post_faults(digests: Iterable[Digest]) -> Counter:
    """Told apart as a reader would, by where a digest's links lead.

    A copy that was taken down again still counts.
    """
    found = Counter()
    for source, target in digests:
        links = {source.chat.link(said) for said in source.channel.messages.values()}
        posts = [
            said for said in target.channel.messages.values() if said.author is target.chat.bot
        ]
        copies = [
            said for said in posts if any(address in links for _, address in said.screen.links)
        ]
        found["digests missing"] += all(said.deleted for said in copies)
        found["posts doubled"] += max(0, len(copies) - 1)
    return found


def leaks(logs: str, rooms: Sequence[Room], secrets: Iterable[str]) -> int:
    """How many secrets, and ends of messages, the logs hold."""
    lines = "\n".join({line.partition(": ")[2] or line for line in logs.splitlines()})
    endings = {message.text[-16:] for room in rooms for message in room.messages.values()}
    return sum(each in logs for each in secrets) + sum(each in lines for each in endings)
