"""Erasing a whole channel or space, and keeping what must hold if the bot is added again."""

import secrets
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.times import NEVER, now, stamp
from unbraid.bot.store import ingest, posts, scripts, timetables
from unbraid.bot.store.connection import Store
from unbraid.bot.store.durability import on_disk
from unbraid.bot.store.keys import Erased, key, names_erased

POSTS_KEPT = timedelta(days=365)
# Slack's policy wants a workspace's data gone 14 business days after an uninstall.
POSTS_KEPT_AFTER_UNINSTALL = timedelta(days=14)


async def turn_off(store: Store, channel: Channel) -> None:
    """Erase a channel's messages and schedules, and take no more. That is then on disk."""
    names = names_erased("channel", Erased.WITH_MESSAGE, Erased.WHEN_OFF)
    async with on_disk(store):
        await scripts.run(store, "turn_off", channel, *names)
        store.note_erasure()


async def purge_channel(
    store: Store, channel: Channel, cause: Literal["channel", "space", "moved"] = "channel"
) -> None:
    """Erase a channel, because the bot left it or its space, or because it has a new id.

    Its managers' choices stay, and so for a time do the records of its posts. If the bot left
    only the channel, its posts elsewhere are taken down, since deletions no longer reach them.
    """
    kept_for = {"channel": POSTS_KEPT, "space": POSTS_KEPT_AFTER_UNINSTALL, "moved": timedelta()}
    erased = names_erased("channel", Erased.WITH_MESSAGE, Erased.WHEN_OFF, Erased.ON_REMOVAL)
    kept = names_erased("channel", Erased.AFTER_REMOVAL)
    seconds = int(kept_for[cause].total_seconds())
    arguments = (cause, channel.id, stamp(now()), " ".join(erased), " ".join(kept), seconds)
    await scripts.run(store, "purge", channel, *arguments)
    store.note_erasure()
    await _hide_people_in_posts(store, channel)

    has_posts = cause == "channel" and await store.call("EXISTS", key(channel, "due"))
    outbox = timetables.outbox(channel.space.platform)
    await outbox.put(store, channel, now() if has_posts else None)
    await timetables.DIGESTS.put(store, channel, None)
    await store.call("SREM", key(channel.space, "channels"), channel.id)
    await timetables.UPKEEP.put(store, channel, None)
    await timetables.MODEL.put(store, channel, None)


async def purge_space(store: Store, space: Space) -> None:
    """Erase all of a space. Its opt-outs stay, under keyed hashes in place of people's ids."""
    for channel in await ingest.channels_of(store, space):
        await purge_channel(store, channel, "space")
    if await store.call("EXISTS", key(space, "cutoffs")):
        await scripts.run(store, "hide_cutoffs", space, await _secret_of(store, space))
    for name in names_erased("space", Erased.ON_REMOVAL):
        await store.call("UNLINK", key(space, name))
    store.note_erasure()


async def _secret_of(store: Store, space: Space) -> bytes:
    secret: bytes = await scripts.run(store, "secret", space, secrets.token_hex(16))
    return secret


async def _hide_people_in_posts(store: Store, channel: Channel) -> None:
    """The outbox may change a post meanwhile, so it goes round until no swap has failed."""
    is_done = False
    while not is_done:
        is_done = True
        for post in await posts.all_posts(store, channel):
            secret = await _secret_of(store, channel.space)
            sources = tuple(_hidden(source, secret) for source in post.sources)
            is_done &= await posts.swap(store, channel, post, replace(post, sources=sources))


def _hidden(source: str, secret: bytes) -> str:
    is_person = source.startswith("@") and not source.startswith("@#")
    return "@" + ingest.alias_of(source[1:], secret) if is_person else source


async def awaited_times(store: Store, channel: Channel) -> dict[str, float]:
    """The messages that posts quoted when the bot was removed, with their times as stamps."""
    found = await store.call("ZRANGE", key(channel, "awaited"), 0, -1, "WITHSCORES")
    pairs = zip(found[::2], found[1::2], strict=True)
    return {message_id.decode(): float(time) for message_id, time in pairs}


async def stop_awaiting(store: Store, channel: Channel, after: float) -> None:
    """Note that history was searched for those of them after a time."""
    await store.call("ZREMRANGEBYSCORE", key(channel, "awaited"), f"({after:.0f}", "+inf")


async def known_spaces(store: Store, platform: str) -> set[Space]:
    """The spaces of a platform that have a registered channel."""
    entries = await timetables.UPKEEP.due(store, NEVER)
    return {channel.space for channel, _ in entries if channel.space.platform == platform}


async def record_credential(store: Store, space: Space, credential: str) -> None:
    """Remember a hash of the token that a space is reached with."""
    await store.call("SET", key(space, "credential"), credential)


async def spaces_using(store: Store, platform: str, credential: str) -> list[Space]:
    """The spaces that a token belongs to. Format 1 recorded none, so a platform's only one does."""
    spaces = await known_spaces(store, platform)
    found = []
    for space in spaces:
        recorded = await store.call("GET", key(space, "credential"))
        if recorded == credential.encode() or (recorded is None and len(spaces) == 1):
            found.append(space)
    return found
