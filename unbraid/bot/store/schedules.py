"""Digest schedules, as JSON."""

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.store import posts, scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.posts import Post
from unbraid.bot.store.records import pack_fields, unpack_fields
from unbraid.bot.store.state import note_cleared
from unbraid.bot.store.timetables import DIGESTS


async def read_schedules(store: Store, channel: Channel) -> list[Schedule]:
    """A channel's schedules, the next one due first."""
    records = await store.call("HVALS", key(channel, "schedules"))
    found = [unpack_fields(Schedule, record) for record in records]
    return sorted(found, key=lambda schedule: (schedule.due, schedule.target))


async def read_schedule(store: Store, channel: Channel, slot: str) -> Schedule | None:
    """The schedule in one slot."""
    record = await store.call("HGET", key(channel, "schedules"), slot)
    return unpack_fields(Schedule, record) if record else None


async def save_schedule(store: Store, channel: Channel, schedule: Schedule) -> None:
    """Add a schedule, in place of any in the same slot."""
    await store.call("HSET", key(channel, "schedules"), schedule.slot, pack_fields(schedule))
    await index_schedules(store, channel)


async def drop_schedule(store: Store, channel: Channel, slot: str) -> None:
    """Stop the schedule in one slot."""
    if await store.call("HDEL", key(channel, "schedules"), slot):
        await note_cleared(store, channel, slot)
    await index_schedules(store, channel)


async def index_schedules(store: Store, channel: Channel) -> None:
    """Put the channel's next due time in the timetable, again if a schedule changed meanwhile."""
    indexed = None
    while (schedules := await read_schedules(store, channel)) != indexed:
        await DIGESTS.put(store, channel, schedules[0].due if schedules else None)
        indexed = schedules


async def advance(
    store: Store,
    channel: Channel,
    old: Schedule,
    new: Schedule,
    post: Post | None = None,
    replaces: Post | None = None,
) -> None:
    """Replace a schedule and queue its digest in one step, unless either changed meanwhile."""
    before = await store.call("HGET", key(channel, "schedules"), old.slot)
    if before is None or unpack_fields(Schedule, before) != old:
        return
    arguments = [old.slot, before, pack_fields(new, over=before)]
    if post:
        post_before = await posts.stored_record(store, channel, replaces) if replaces else b""
        if post_before is None:
            return
        arguments += [post.key, post_before, pack_fields(post, over=post_before)]
    await scripts.run(store, "advance", channel, *arguments)
