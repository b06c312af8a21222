"""The steps from each format to the next. `formats` runs them in order, on every channel.

A step that was killed is run again from its first channel, so running it twice must do no harm.
A record may gain an optional field without a step.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import stamp
from unbraid.bot.store import (
    format_3_marks,
    loading,
    posts,
    queue,
    reactions,
    scripts,
    search_index,
    secrets,
)
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import unpack_message

Step = Callable[[Store, Channel], Awaitable[None]]


async def index_posts_by_author(store: Store, channel: Channel) -> None:
    """Format 1 left out the authors behind a language model's summary, whom it may name."""
    for post in await posts.all_posts(store, channel):
        quoted = await loading.read_messages(store, channel, post.sources)
        authors = {f"@{message.author}" for message in quoted.values()}
        sources = tuple(sorted({*post.sources, *authors}))
        await posts.swap(store, channel, post, replace(post, sources=sources))


async def move_notes_to_messages(store: Store, channel: Channel) -> None:
    """Format 1 had no items, and kept titles and solved marks by conversation."""
    flags = await scripts.run(store, "move_notes_to_messages", channel)
    await queue.announce(store, {channel: queue.Backlog(*flags)})


async def list_every_speaker(store: Store, channel: Channel) -> None:
    """Format 2 unlisted whoever was forgotten, although they might have spoken again by then."""
    latest: dict[str, int] = {}
    async for record in store.scan(key(channel, "messages")):
        message = unpack_message(json.loads(record))
        latest[message.author] = max(stamp(message.time), latest.get(message.author, 0))
    for author, time in latest.items():
        await store.call("ZADD", key(channel, "spoke"), "GT", time, author)


# By the format that they start from. A step's number is its place, so add new ones at the end.
STEPS: dict[int, tuple[Step, ...]] = {
    1: (index_posts_by_author, move_notes_to_messages),
    2: (
        search_index.index_again,  # First, as later steps may erase from the index.
        list_every_speaker,
        reactions.bound_reactions,
        secrets.take_back_secrets,
        format_3_marks.date_marks,
        format_3_marks.note_past_reminders,
    ),
}
