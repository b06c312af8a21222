"""Digest schedules, as JSON."""

import json
from dataclasses import asdict
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.posts import Post
from unbraid.bot.store.timetables import DIGESTS


def _pack(schedule: Schedule) -> str:
    return json.dumps(asdict(schedule), default=datetime.isoformat)


def _unpack(record: bytes) -> Schedule:
    fields = json.loads(record)
    since, due = (datetime.fromisoformat(fields[name]) for name in ("since", "due"))
    return Schedule(
        fields["target"], Recurrence(**fields["rhythm"]), since, due, fields["last_post"]
    )


async def read_schedules(store: Store, channel: Channel) -> list[Schedule]:
    """A channel's schedules, the next one due first."""
    records = await store.call("HVALS", key(channel, "schedules"))
    return sorted(map(_unpack, records), key=lambda each: (each.due, each.target))


async def save_schedule(store: Store, channel: Channel, schedule: Schedule) -> None:
    """Add a schedule, in place of any to the same target."""
    await store.call("HSET", key(channel, "schedules"), schedule.target, _pack(schedule))
    await index_schedules(store, channel)


async def drop_schedule(store: Store, channel: Channel, target: str) -> None:
    """Stop the digest to one target."""
    await store.call("HDEL", key(channel, "schedules"), target)
    await index_schedules(store, channel)


async def index_schedules(store: Store, channel: Channel) -> None:
    """Put the channel's next due time in the timetable, again if someone changed a schedule meanwhile."""
    written = None
    while (schedules := await read_schedules(store, channel)) != written:
        await DIGESTS.put(store, channel, schedules[0].due if schedules else None)
        written = schedules


async def fire(
    store: Store, channel: Channel, old: Schedule, new: Schedule, post: Post, replaces: Post | None
) -> None:
    """Advance a schedule and queue its digest in one step, unless either changed since it was read."""
    before = replaces.pack() if replaces else ""
    await scripts.run(
        store, "fire", channel, old.target, _pack(old), _pack(new), post.key, before, post.pack()
    )
