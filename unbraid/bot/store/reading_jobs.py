"""A reading job: load conversations under the channel's lease, then store their items."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal, TypedDict

from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.loading import read_messages
from unbraid.bot.store.notes import Note
from unbraid.bot.store.posts import Post
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.reactions import unpack_reactions
from unbraid.bot.store.records import pack, unpack_message, unpack_placement
from unbraid.bot.store.reviews import unpack_review
from unbraid.core.items import NEIGHBOURS, ItemRecord
from unbraid.core.items.llm.reviews import Review
from unbraid.core.message import Message, Placement

JOB_MESSAGES = 4000
LINK_PAUSE = timedelta(minutes=5)


class Part(TypedDict):
    """What is read of a conversation, which is all of it unless it is very long.

    Attributes:
        changes: The conversation's count of changes so far.
        first: The items with ids from this to `last` are replaced.
        done: The changes up to this id are then dealt with.
    """

    changes: str
    first: str
    last: str
    done: str


@dataclass(frozen=True, slots=True)
class ReadingJob:
    """Conversations whose items are out of date.

    Attributes:
        lease: The lease under which they were loaded.
        conversations: Their ids, each with the part that is to be read.
        messages: Their messages and the neighbours of those, oldest first.
        placements: One for each message.
        notes: People's notes on their messages.
        fresh: The ids of those that came live, and that no reading has seen.
        reviews: A language model's, of the stretches that they lie in.
        cited: By id, the answers that those name, which may lie beyond the neighbours.
        attempts: How many reading jobs in a row have begun here, this one included.
    """

    lease: Lease
    conversations: Mapping[str, Part]
    messages: Sequence[Message]
    placements: Sequence[Placement]
    notes: Mapping[str, Note]
    fresh: frozenset[str]
    reviews: Sequence[Review]
    cited: Mapping[str, Message]
    attempts: int

    def covers(self, record: ItemRecord) -> bool:
        """Whether an item lies in the part that is read, and not just in its context."""
        part = self.conversations[record.conversation]
        return part["first"] <= record.id <= part["last"]


@dataclass(frozen=True, slots=True)
class ReadingResult:
    """A job's items, and the conversations that the reader failed on."""

    items: Sequence[StoredItem]
    failed: Sequence[str] = ()


async def claim(
    store: Store, lease: Lease, fingerprint: str
) -> ReadingJob | Literal["busy", "idle"]:
    """Begin a job, unless another worker has the lease, or nothing is ready to be read."""
    arguments = (lease.token, lease.milliseconds, fingerprint, NEIGHBOURS, JOB_MESSAGES)
    found = await scripts.run(store, "claim_reading", lease.channel, *arguments)
    if isinstance(found, bytes):
        return "busy" if found == b"busy" else "idle"
    header = json.loads(found[0])
    messages, placements = [], []
    reactions = dict(header["reactions"])
    for record, placement in zip(json.loads(found[1]), header["placements"], strict=True):
        # One that has just arrived has no placement. It will make its neighbours unread again.
        if placement:
            message = unpack_message(record)
            if message.id in reactions:
                message = replace(message, reactions=unpack_reactions(reactions[message.id]))
            messages.append(message)
            placements.append(unpack_placement(message.id, placement))
    notes = {}
    for message_id, note in dict(header["notes"]).items():
        notes[message_id] = Note.from_json(json.loads(note))
    conversations = dict(header["conversations"])
    fresh = frozenset(header["fresh"])
    reviews = [unpack_review(record) for record in dict(header["reviews"]).values()]
    outcomes = {item.outcome for each in reviews for item in each.items or () if item.outcome}
    cited = await read_messages(store, lease.channel, outcomes)
    # One whose answer has just been erased is itself gone by now.
    reviews = [each for each in reviews if (outcomes - cited.keys()).isdisjoint(each.seen)]
    return ReadingJob(
        lease,
        conversations,
        messages,
        placements,
        notes,
        fresh,
        reviews,
        cited,
        header["attempts"],
    )


async def commit(
    store: Store, job: ReadingJob, result: ReadingResult, posts: Sequence[Post]
) -> Backlog | None:
    """End a job. None means that the lease was lost and nothing was written."""
    queued = []
    for post in posts:
        switch = "links" if post.query.kind == "link" else "suggests"
        queued.append({"key": post.key, "record": post.pack(), "switch": switch})
    header = pack(
        {
            "conversations": job.conversations,
            "failed": result.failed,
            "fresh": sorted(job.fresh),
            "posts": queued,
            "link_pause": int(LINK_PAUSE.total_seconds() * 1000),
        }
    )
    records = [pack(item.to_json()) for item in result.items]
    lease = job.lease
    flags = await scripts.run(store, "commit_reading", lease.channel, lease.token, header, *records)
    return None if flags is None else Backlog(*flags)
