"""A worker's turn at a channel: take the lease and read, then write only if the lease still holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate, pairwise
from typing import Literal

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.posts import Post
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.records import pack, pack_placement, unpack_message
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE
from unbraid.core.message import Message, Placement

TURN_MESSAGES = 600
LINK_PAUSE = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class RankingJob:
    """The messages to rank, `messages[start:stop]`, in their context.

    Attributes:
        lease: The lease under which it was read.
        messages: Oldest first.
        encodings: One for each message; empty where there is none yet.
        placements: Each message's stored placement; empty where there is none yet.
        start: The first to rank.
        stop: One past the last to rank.
        distant: The conversations of messages before the context that are natively replied to.
        pins: The conversations that people put messages in.
        aside: The ids of messages that the engine cannot read.
        fresh: The ids of messages that came live and may get a reply link.
        version: The channel's version that is settled once nothing is stale, or 0.
        retried: Whether the last turn that began here never ended.
    """

    lease: Lease
    messages: Sequence[Message]
    encodings: Sequence[bytes]
    placements: Sequence[str]
    start: int
    stop: int
    distant: Mapping[str, str]
    pins: Mapping[str, str]
    aside: frozenset[str]
    fresh: frozenset[str]
    version: int
    retried: bool


@dataclass(frozen=True, slots=True)
class Outcome:
    """The placements of a turn's ranked messages, and the encodings that it lacked."""

    placements: Sequence[Placement]
    encodings: Mapping[str, bytes]


async def claim(
    store: Store, lease: Lease, fingerprint: str
) -> RankingJob | Literal["busy", "idle"]:
    """Begin a turn, unless another worker has the lease or there is nothing to do."""
    limits = (CONTEXT_BEFORE, CONTEXT_AFTER, TURN_MESSAGES)
    found = await scripts.run(
        store, "claim", lease.channel, lease.token, lease.milliseconds, fingerprint, *limits
    )
    if isinstance(found, bytes):
        return "busy" if found == b"busy" else "idle"
    head, messages = (
        json.loads(found[0]),
        [unpack_message(record) for record in json.loads(found[1])],
    )
    return RankingJob(
        lease=lease,
        messages=messages,
        encodings=[
            found[2][start:stop] for start, stop in pairwise(accumulate(head["sizes"], initial=0))
        ],
        placements=head["placements"],
        start=head["start"],
        stop=head["stop"],
        distant=dict(head["distant"]),
        pins={messages[at].id: pin for at, pin in enumerate(head["pins"], head["start"]) if pin},
        aside=frozenset(head["aside"]),
        fresh=frozenset(head["fresh"]),
        version=head["version"],
        retried=head["retried"],
    )


async def commit(
    store: Store, turn: RankingJob, outcome: Outcome, link: Post | None
) -> Backlog | None:
    """End a turn. None means that the lease was lost and nothing was written."""
    packed = [(placement.id, pack_placement(placement)) for placement in outcome.placements]
    results = {
        "ranked": [placement.id for placement in outcome.placements],
        "placements": [
            pair for at, pair in enumerate(packed, turn.start) if pair[1] != turn.placements[at]
        ],
        "version": turn.version,
        "link": link
        and {
            "key": link.key,
            "record": link.pack(),
            "pause": int(LINK_PAUSE.total_seconds() * 1000),
        },
    }
    encodings = (part for pair in outcome.encodings.items() for part in pair)
    flags = await scripts.run(
        store,
        "commit",
        turn.lease.channel,
        turn.lease.token,
        CONTEXT_BEFORE,
        pack(results),
        *encodings,
    )
    return None if flags is None else Backlog(*flags)


async def begin_trial(store: Store, lease: Lease, name: str) -> int | None:
    """Count the workers that began this trial before and never came back. None means that the lease was lost."""
    deaths: int | None = await scripts.run(store, "begin_trial", lease.channel, lease.token, name)
    return deaths


async def end_trial(store: Store, channel: Channel, name: str) -> None:
    """Note that a trial does not kill its worker."""
    await scripts.run(store, "end_trial", channel, name)


async def set_aside(store: Store, lease: Lease, message_id: str) -> bool:
    """Keep a message's text from the engine until it is edited or the model changes. False if nothing was stored."""
    return bool(await scripts.run(store, "set_aside", lease.channel, lease.token, message_id))
