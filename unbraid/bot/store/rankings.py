"""A ranking job: take the channel's lease and read, then write only if the lease still holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.records import pack, pack_placement, unpack_message
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE
from unbraid.core.message import Message, Placement

JOB_MESSAGES = 600


@dataclass(frozen=True, slots=True)
class RankingJob:
    """The stale messages, `ids[start:stop]`, with their context on both sides.

    Attributes:
        lease: The lease under which it was read.
        ids: Oldest first.
        messages: By id, those to place and any other that has no encoding.
        encodings: One for each message; empty where there is none yet.
        placements: Each message's stored placement; empty where there is none yet.
        start: The first that is stale.
        stop: One past the last.
        distant: The conversations of messages before the context that are natively replied to.
        pins: The conversations that people put messages in.
        aside: The ids of messages that the engine cannot read.
        retried: Whether the last job that began here never ended.
    """

    lease: Lease
    ids: Sequence[str]
    messages: Mapping[str, Message]
    encodings: Sequence[bytes]
    placements: Sequence[str]
    start: int
    stop: int
    distant: Mapping[str, str]
    pins: Mapping[str, str]
    aside: frozenset[str]
    retried: bool

    @property
    def channel(self) -> Channel:
        return self.lease.channel

    @property
    def reopened(self) -> int:
        """The first to place: the second look reads the stale messages for a few before them."""
        return max(0, self.start - CONTEXT_AFTER)

    def messages_from(self, first: int) -> list[Message]:
        """Up to `stop`."""
        return [self.messages[message_id] for message_id in self.ids[first : self.stop]]

    @property
    def unencoded(self) -> list[Message]:
        pairs = zip(self.ids, self.encodings, strict=True)
        return [self.messages[message_id] for message_id, encoding in pairs if not encoding]


@dataclass(frozen=True, slots=True)
class RankingResult:
    """A job's placements, up to its `stop`, and the encodings that it lacked.

    If it `failed`, only native replies and corrections placed its messages. Answers admit that,
    and it is tried again later.
    """

    placements: Sequence[Placement]
    encodings: Mapping[str, bytes]
    failed: bool = False


async def make_stale_if_outdated(store: Store, channel: Channel, fingerprint: str) -> bool:
    """Give a channel work to do if another engine ranked it, and say whether one did."""
    ranked_by = await store.call("HGET", key(channel, "state"), "engine")
    if ranked_by in (None, fingerprint.encode()):
        return False
    await store.call("ZUNIONSTORE", key(channel, "stale"), 1, key(channel, "order"))
    return True


async def claim(
    store: Store, lease: Lease, fingerprint: str
) -> RankingJob | Literal["busy", "idle"]:
    """Begin a job, unless another worker has the lease or there is nothing to rank."""
    limits = (CONTEXT_BEFORE, CONTEXT_AFTER, JOB_MESSAGES)
    arguments = (lease.token, lease.milliseconds, fingerprint, *limits)
    found = await scripts.run(store, "claim", lease.channel, *arguments)
    if isinstance(found, bytes):
        return "busy" if found == b"busy" else "idle"
    header, records, joined_encodings = found
    return _unpack_job(lease, json.loads(header), json.loads(records), joined_encodings)


def _unpack_job(
    lease: Lease, header: Mapping[str, Any], records: Sequence[Any], joined_encodings: bytes
) -> RankingJob:
    ids = list(header["ids"])
    boundaries = accumulate(header["sizes"], initial=0)
    encodings = [joined_encodings[start:stop] for start, stop in pairwise(boundaries)]
    pins = {}
    for position, conversation in enumerate(header["pins"], header["stop"] - len(header["pins"])):
        if conversation:
            pins[ids[position]] = conversation
    return RankingJob(
        lease=lease,
        ids=ids,
        messages={message.id: message for message in map(unpack_message, records)},
        encodings=encodings,
        placements=list(header["placements"]),
        start=header["start"],
        stop=header["stop"],
        distant=dict(header["distant"]),
        pins=pins,
        aside=frozenset(header["aside"]),
        retried=header["retried"],
    )


async def commit(store: Store, job: RankingJob, result: RankingResult) -> Backlog | None:
    """End a job. None means that the lease was lost and nothing was written."""
    changed = []
    for position, placement in enumerate(result.placements, job.stop - len(result.placements)):
        record = pack_placement(placement)
        if record != job.placements[position]:
            changed.append((placement.id, record))
    header = {
        "ranked": [placement.id for placement in result.placements],
        "placements": changed,
        "failed": result.failed,
    }
    encodings: list[str | bytes] = []
    for message_id, encoding in result.encodings.items():
        encodings += [message_id, encoding]
    arguments = (job.lease.token, CONTEXT_BEFORE, pack(header))
    flags = await scripts.run(store, "commit", job.channel, *arguments, *encodings)
    return None if flags is None else Backlog(*flags)


async def begin_trial(store: Store, lease: Lease, name: str) -> int | None:
    """Count the workers that began this trial and never came back. None means a lost lease."""
    deaths: int | None = await scripts.run(store, "begin_trial", lease.channel, lease.token, name)
    return deaths


async def end_trial(store: Store, channel: Channel, name: str) -> None:
    """Note that a trial does not kill its worker."""
    await scripts.run(store, "end_trial", channel, name)


async def set_aside(store: Store, lease: Lease, message_id: str) -> bool:
    """Keep a message from the engine until it or the model changes. False if nothing was stored."""
    return bool(await scripts.run(store, "set_aside", lease.channel, lease.token, message_id))
