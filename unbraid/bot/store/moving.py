"""Following a channel to its new id.

The two ids lie in different slots of a cluster, so no script can move them at once. Instead every
step can be repeated, none overwrites what has arrived under the new id, and the old one goes last.
"""

import json
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import now
from unbraid.bot.store import ingest, keeping, loading, older, posts, queue, removal, schedules
from unbraid.bot.store.connection import Store
from unbraid.bot.store.copying import add_entries, read_entries
from unbraid.bot.store.keys import declared_for, key
from unbraid.bot.store.records import unpack_revision
from unbraid.bot.store.state import SETTINGS, read_state, set_state


async def move_channel(store: Store, old: Channel, new: Channel, retention_days: int) -> None:
    """Carry over a channel's settings, messages, corrections, posts and digests."""
    await ingest.register(store, new)
    await _move_settings(store, old, new)
    await _move_posts(store, old, new)
    if not (await read_state(store, new)).off:
        await _move_messages(store, old, new, retention_days)
    await ingest.expire(store, new, now(), retention_days)
    await removal.purge_channel(store, old, "moved")
    for channel in await ingest.channels_of(store, new.space):
        await _retarget(store, channel, old, new)
    await queue.announce_backlog(store, new)


async def _move_settings(store: Store, old: Channel, new: Channel) -> None:
    before, after = await read_state(store, old), await read_state(store, new)
    expiry = max(before, after, key=lambda state: state.expired)
    settings = {name: getattr(after, name) or getattr(before, name) for name in SETTINGS}
    await set_state(
        store,
        new,
        **settings,
        floor=max(before.floor, after.floor),
        expired=expiry.expired,
        expired_days=expiry.expired_days,
    )
    if before.is_fetching_older and before.older_from and before.older_reached:
        await older.begin(store, new, before.older_from, before.older_reached)
    if before.off:
        await removal.turn_off(store, new)
    taken = {schedule.slot for schedule in await schedules.read_schedules(store, new)}
    for schedule in await schedules.read_schedules(store, old):
        if schedule.slot not in taken:
            await schedules.save_schedule(store, new, schedule)


async def _move_posts(store: Store, old: Channel, new: Channel) -> None:
    due_keys = {due.post.key for due in await posts.due_posts(store, old)}
    for post in await posts.all_posts(store, old):
        # A post may be on its way under the old id, so the outbox is to look for it first.
        target = new.id if post.target == old.id else post.target
        carried = replace(post, target=target, attempted=True)
        await posts.add(store, new, carried, due=post.key in due_keys)


async def _move_messages(store: Store, old: Channel, new: Channel, retention_days: int) -> None:
    for name, declared in declared_for("channel").items():
        if declared.carried:
            await add_entries(store, new, name, await read_entries(store, old, name))
    await keeping.reshelve(store, new, (await read_entries(store, old, "kept_messages")).values)
    records = [record async for record in store.scan(key(old, "messages"))]
    for chunk in ingest.chunks(records):
        revisions = [unpack_revision(json.loads(record)) for record in chunk]
        await ingest.put(store, new, revisions, retention_days, from_history=True)
        # Those that were deleted under the new id before their posts had arrived.
        ids = [revision.message.id for revision in revisions]
        held = await loading.read_messages(store, new, ids)
        await ingest.delete(store, new, sorted({*ids} - held.keys()), missing=True)


async def _retarget(store: Store, channel: Channel, old: Channel, new: Channel) -> None:
    """Point a channel's digests and posts that name the old id at the new one."""

    def renamed(channel_id: str) -> str:
        return new.id if channel_id == old.id else channel_id

    for schedule in await schedules.read_schedules(store, channel):
        also = tuple(map(renamed, schedule.also))
        moved = replace(schedule, target=renamed(schedule.target), also=also)
        if moved != schedule:
            await schedules.save_schedule(store, channel, moved)
    await schedules.drop_schedule(store, channel, old.id)
    for listed in await posts.all_posts(store, channel):
        post: posts.Post | None = listed
        while post and old.id in (post.target, post.owner, *post.also):
            changed = replace(
                post,
                target=renamed(post.target),
                owner=renamed(post.owner),
                also=tuple(map(renamed, post.also)),
                record=post.record.replace(f'"{old.id}"', f'"{new.id}"'),
            )
            await posts.swap(store, channel, post, changed)
            post = await posts.read_post(store, channel, post.key)
