"""A language model's reviews of a channel, and the messages that it is to read."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.queue import Backlog
from unbraid.bot.store.records import pack, unpack_message, unpack_placement
from unbraid.core.items.llm.reviews import Review, ReviewedItem
from unbraid.core.message import Message, Placement


@dataclass(frozen=True, slots=True)
class Latest:
    """A channel's latest messages, oldest first, and the SHA-1 of each one's record by its id."""

    messages: list[Message]
    placements: list[Placement]
    hashes: Mapping[str, str]
    is_cut_short: bool


async def read_latest(store: Store, channel: Channel, since: datetime, most: int) -> Latest:
    """Those that are placed, of the last `most` after a time."""
    order, start = key(channel, "order"), f"({stamp(since)}"
    ids = await store.call("ZREVRANGEBYSCORE", order, "+inf", start, "LIMIT", 0, most)
    messages, placements, hashes = [], [], {}
    for chunk in chunks(ids[::-1]):
        records = await store.call("HMGET", key(channel, "messages"), *chunk)
        packed = await store.call("HMGET", key(channel, "placements"), *chunk)
        for record, placement in zip(records, packed, strict=True):
            if record and placement:
                message = unpack_message(json.loads(record))
                messages.append(message)
                placements.append(unpack_placement(message.id, placement.decode()))
                hashes[message.id] = hashlib.sha1(record, usedforsecurity=False).hexdigest()
    return Latest(messages, placements, hashes, len(ids) == most)


async def stored_versions(store: Store, channel: Channel) -> set[str]:
    """The versions of the stretches that have been read."""
    return {each.decode() for each in await store.call("HKEYS", key(channel, "model_readings"))}


async def read_reviews(
    store: Store, channel: Channel, versions: Collection[str]
) -> dict[str, Review]:
    """Those of the reviews that are stored, by version."""
    if not versions:
        return {}
    records = await store.call("HMGET", key(channel, "model_readings"), *versions)
    reviews = [unpack_review(record) for record in records if record]
    return {review.version: review for review in reviews}


async def save_review(
    store: Store, channel: Channel, review: Review, hashes: Mapping[str, str]
) -> Backlog | None:
    """None means that a message's record no longer has its hash, and nothing was stored."""
    record = pack(asdict(review) | {"until": stamp(review.until)})
    seen = [hashes[message_id] for message_id in review.seen]
    flags = await scripts.run(store, "save_review", channel, record, *seen)
    return None if flags is None else Backlog(*flags)


def unpack_review(record: str | bytes) -> Review:
    """From what `save_review` stored."""
    fields = json.loads(record)
    items = None
    if fields["items"] is not None:
        items = tuple(
            ReviewedItem(**{**item, "openings": tuple(item["openings"])})
            for item in fields["items"]
        )
    return Review(
        version=fields["version"],
        own=tuple(fields["own"]),
        seen=tuple(fields["seen"]),
        authors=tuple(fields["authors"]),
        until=moment(fields["until"]),
        items=items,
    )
