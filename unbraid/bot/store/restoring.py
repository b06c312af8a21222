"""Adding a backup to a store, which may be empty or in use.

Where both have an entry, the store's stays, and so does what was turned off since. Of two opt-outs
or floors, the later holds. Every step can be repeated.
"""

import re
from dataclasses import replace
from datetime import datetime

from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.times import EPOCH, now, stamp
from unbraid.bot.store import ingest, keeping, posts, removal, schedules, scripts
from unbraid.bot.store.backup import Backup, SavedChannel, SavedSpace
from unbraid.bot.store.connection import Store
from unbraid.bot.store.copying import Entries, add_entries, read_entries
from unbraid.bot.store.durability import on_disk
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import SETTINGS, cleared_since, read_state, set_state
from unbraid.core.errors import UnbraidError


async def restore(store: Store, backup: Backup, retention_days: int) -> None:
    """Return once all is on disk."""
    for saved in backup.spaces:
        await _check_aliases(store, saved)
    async with on_disk(store):
        for saved in backup.spaces:
            await _restore_space(store, saved, backup.made, retention_days)


async def _check_aliases(store: Store, saved: SavedSpace) -> None:
    secret = await store.call("GET", key(saved.space, "secret"))
    has_aliases = any(map(_is_alias, saved.cutoffs))
    if has_aliases and secret and secret.decode() != saved.secret:
        raise UnbraidError(
            f"the backup and this Redis each hide the opt-outs of {saved.space} under a key of "
            "their own, so they cannot be joined: restore into an empty Redis (nothing was changed)"
        )


async def _restore_space(store: Store, saved: SavedSpace, made: datetime, days: int) -> None:
    space = saved.space
    await _restore_cutoffs(store, saved)
    for name, entries in saved.keys.items():
        await add_entries(store, space, name, entries)
    newly_erased = await _erased_since(store, saved)
    for person in newly_erased:
        await scripts.run(store, "raise_cutoff", space, person, 0)

    for channel in saved.channels:
        if await _restore_channel(store, channel, made):
            if newly_erased:
                await store.call("SADD", key(channel.channel, "erasing"), *newly_erased)
            await ingest.register(store, channel.channel)
            await ingest.expire(store, channel.channel, now(), days)
    for known in await ingest.channels_of(store, space):
        await ingest.register(store, known)


async def _restore_cutoffs(store: Store, saved: SavedSpace) -> None:
    space, cutoffs = saved.space, dict(saved.cutoffs)
    if any(map(_is_alias, cutoffs)):
        await scripts.run(store, "secret", space, saved.secret)
        # A store that began empty knows by id some whom the backup knows only by an alias.
        known = set((await read_entries(store, space, "cutoffs")).values)
        for channel in await ingest.channels_of(store, space):
            known.update((await read_entries(store, channel, "spoke")).values)
        for person in known - cutoffs.keys():
            if cutoff := cutoffs.get(ingest.alias_of(person, saved.secret.encode())):
                cutoffs[person] = cutoff
    for person, cutoff in cutoffs.items():
        if cutoff > int(await store.call("HGET", key(space, "cutoffs"), person) or 0):
            under_alias = await ingest.cutoff_of(store, space, person) or EPOCH
            await scripts.run(store, "raise_cutoff", space, person, max(cutoff, stamp(under_alias)))


async def _erased_since(store: Store, saved: SavedSpace) -> list[str]:
    """Those who were erased after the backup was made, and whom it may therefore still name."""
    cutoffs = (await read_entries(store, saved.space, "cutoffs")).values
    later = {name for name, cutoff in cutoffs.items() if int(cutoff) > saved.cutoffs.get(name, 0)}
    if any(map(_is_alias, later)):
        secret = await store.call("GET", key(saved.space, "secret"))
        for word in set(re.findall(r"[\w.-]+", repr(saved))):  # The ids are among its words.
            if ingest.alias_of(word, secret) in later:
                later.add(word)
    return sorted(person for person in later if not _is_alias(person))


def _is_alias(person: str) -> bool:
    return person.startswith("#")


async def _restore_channel(store: Store, saved: SavedChannel, made: datetime) -> bool:
    """Returns whether the bot is in the channel, as far as either knows."""
    channel, before = saved.channel, saved.state
    current = await read_state(store, channel)
    was_removed = await store.call("HEXISTS", key(channel, "state"), "removed")
    if not current.registered and (was_removed or not before.registered):
        await _restore_lasting_choices(store, saved)
        return False

    await ingest.register(store, channel)
    if current.kept_dropped > made:
        saved = _without_kept(saved)
        before = saved.state
    was_turned_on = current.floor > made  # So it was off meanwhile, which erased all the rest.
    if before.off and not was_turned_on:
        await removal.turn_off(store, channel)
    current = await read_state(store, channel)
    names = ("retention", "managers_correct") if current.off or was_turned_on else SETTINGS
    cleared = await cleared_since(store, channel, made)
    settings = {}
    for name in set(names) - cleared:
        if getattr(before, name) and not getattr(current, name):
            settings[name] = getattr(before, name)
    expiry = max(before, current, key=lambda state: state.expired)
    settings |= {"expired": expiry.expired, "expired_days": expiry.expired_days}
    await set_state(store, channel, **settings, floor=max(before.floor, current.floor))

    for post in saved.posts:
        await posts.add(store, channel, post, due=False)
    if not current.off and not was_turned_on:
        await _restore_corrections(store, saved)
        for schedule in saved.schedules:
            is_set = await schedules.read_schedule(store, channel, schedule.slot)
            if not is_set and schedule.slot not in cleared:
                await schedules.save_schedule(store, channel, _resumed(schedule))
    return True


def _without_kept(saved: SavedChannel) -> SavedChannel:
    keys = {name: each for name, each in saved.keys.items() if not name.startswith("kept")}
    return replace(saved, keys=keys, kept={}, state=replace(saved.state, keeps_solved=False))


async def _restore_lasting_choices(store: Store, saved: SavedChannel) -> None:
    """Those that `lua/purge.lua` leaves of a channel."""
    state = saved.state
    choices = {
        "off": int(state.off),
        "floor": stamp(state.floor),
        "retention": state.retention,
        "managers_correct": int(state.managers_correct),
    }
    if made := {name: str(value) for name, value in choices.items() if value}:
        await add_entries(store, saved.channel, "state", Entries("hash", made))
        await store.call("PERSIST", key(saved.channel, "state"))


async def _restore_corrections(store: Store, saved: SavedChannel) -> None:
    channel = saved.channel
    for name, entries in saved.keys.items():
        await add_entries(store, channel, name, entries)
    await keeping.reshelve(store, channel, saved.kept)
    for chunk in ingest.chunks(list(saved.times.items()), 100):
        await scripts.run(store, "restored", channel, *(part for pair in chunk for part in pair))


def _resumed(schedule: Schedule) -> Schedule:
    """What fell due since the backup may have been posted, so it is not posted again."""
    present = now()
    if schedule.due > present:
        return schedule
    since = schedule.rhythm.last_due(schedule.due, present)
    return replace(schedule, since=since, due=schedule.rhythm.next_after(since), covered=None)
