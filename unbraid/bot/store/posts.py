"""The outbox's records: what each public post is about and whom it quotes, but not its text."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.queue import Backlog, announce
from unbraid.bot.store.records import pack_fields, unpack_fields

_CHANNELS_PAUSE_SECONDS = 60
_PERSONS_PAUSE_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Post:
    """A public post, kept with the channel that it is about.

    Attributes:
        key: The same whenever the same post is asked for.
        query: What it shows.
        target: The id of the channel that it goes to.
        created: When it was queued.
        thread: The thread that it goes to.
        attempted: Whether the platform may have it, although no id came back.
        id: The platform's id for it.
        sources: The ids of the messages that it derives from and, after an `@`, of the people.
        shown: A hash of what the platform was last sent.
        failures: How many tries in a row have failed.
        retry_at: When to try again.
        retry_of: The `DuePost.changes` of the try that failed. A later change does not wait.
        problem: Why it will never be posted.
        record: What the presenter needs to make the same page again. It holds no words.
        also: The ids of the other channels that it draws on.
        only_for: The one person who is to see it, if it is whispered and not posted.
        owner: Set on the copy that each of those holds, to the id of the channel that has the post.
            The copy is never sent: when it becomes due, it makes the post due.
    """

    key: str
    query: Query
    target: str
    created: datetime
    thread: str | None = None
    attempted: bool = False
    id: str | None = None
    sources: tuple[str, ...] = ()
    shown: str = ""
    failures: int = 0
    retry_at: datetime | None = None
    retry_of: int = 0
    problem: str | None = None
    record: str = ""
    also: tuple[str, ...] = ()
    only_for: str = ""
    owner: str = ""

    def pack(self) -> str:
        """The post as JSON."""
        return pack_fields(self).decode()


@dataclass(frozen=True, slots=True)
class DuePost:
    """A post to send or correct. `changes` counts the times that it was made due."""

    post: Post
    changes: int


def post_key(source: Channel, *parts: object) -> str:
    """Twenty hex digits that stand for a post."""
    name = "|".join(map(str, (source, *parts)))
    return hashlib.sha256(name.encode()).hexdigest()[:20]


async def read_post(store: Store, source: Channel, post: str) -> Post | None:
    """The post with a key."""
    record = await store.call("HGET", key(source, "posts"), post)
    return unpack_fields(Post, record) if record else None


async def all_posts(store: Store, source: Channel) -> list[Post]:
    """Every post that is about a channel."""
    return [unpack_fields(Post, record) async for record in store.scan(key(source, "posts"))]


async def due_posts(store: Store, source: Channel) -> list[DuePost]:
    """The posts to send or correct, oldest first."""
    found = []
    counts = await store.call("HGETALL", key(source, "due"))
    for name, changes in counts.items():
        if post := await read_post(store, source, name.decode()):
            found.append(DuePost(post, int(changes)))
    return sorted(found, key=lambda due: due.post.created)


async def stored_record(store: Store, source: Channel, post: Post) -> bytes | None:
    """The post as Redis holds it, for a script to compare. None if it is no longer that post."""
    record: bytes | None = await store.call("HGET", key(source, "posts"), post.key)
    return record if record and unpack_fields(Post, record) == post else None


async def swap(
    store: Store, source: Channel, old: Post, new: Post | None, *, done: int | None = None
) -> bool:
    """Replace or drop a post, unless it changed since it was read.

    With `done`, it is no longer due, unless it has had more than that many changes.
    """
    before = await stored_record(store, source, old)
    if before is None:
        return False
    after = pack_fields(new, over=before) if new else b""
    return bool(await scripts.run(store, "swap_post", source, old.key, before, after, done or ""))


async def add(store: Store, source: Channel, post: Post, *, due: bool) -> bool:
    """Store a post, unless one with its key was already posted or is on its way."""
    record = await store.call("HGET", key(source, "posts"), post.key)
    refused = record if record and unpack_fields(Post, record).problem else b""
    arguments = (post.key, refused, post.pack(), "due" if due else "")
    return bool(await scripts.run(store, "swap_post", source, *arguments))


async def enqueue(store: Store, source: Channel, post: Post) -> bool:
    """Add a post, and tell the outbox."""
    added = await add(store, source, post, due=True)
    await announce(store, {source: Backlog(posts=True)})
    return added


async def register_copy(
    store: Store, owner: Channel, post: Post, source: Channel, sources: Sequence[str]
) -> None:
    """Set which of another channel's messages and people a post derives from. Empty for none."""
    copy = Post(post.key, post.query, post.target, post.created, owner=owner.id)
    wanted = replace(copy, sources=tuple(sources)) if sources else None
    is_done = False
    while not is_done:
        if old := await read_post(store, source, post.key):
            is_done = await swap(store, source, old, wanted)
        else:
            is_done = wanted is None or await add(store, source, wanted, due=False)


async def pass_to_owner(store: Store, source: Channel, due: DuePost) -> None:
    """Make the post that a copy stands for due. The copy stays due until that is done."""
    owner = Channel(source.space, due.post.owner)
    exists = await scripts.run(store, "make_due", owner, due.post.key)
    await announce(store, {owner: Backlog(posts=True)})
    await swap(store, source, due.post, due.post if exists else None, done=due.changes)


async def claim_suggestion(store: Store, channel: Channel, person: str, post: str) -> bool:
    """Whether the pauses since the last suggestions, here and to this person, are over."""
    pauses = {
        key(channel.space, "suggested", person): _PERSONS_PAUSE_SECONDS,
        key(channel, "suggested"): _CHANNELS_PAUSE_SECONDS,
    }
    for name, seconds in pauses.items():
        await store.call("SET", name, post, "NX", "EX", seconds)
        if await store.call("GET", name) != post.encode():
            return False
    return True


async def withdraw_suggestion(store: Store, channel: Channel, post_key: str) -> None:
    """Leave a posted suggestion nothing to show, so that the outbox takes it down."""
    while post := await read_post(store, channel, post_key):
        if await swap(store, channel, post, replace(post, query=replace(post.query, parent=""))):
            await scripts.run(store, "make_due", channel, post_key)
            await announce(store, {channel: Backlog(posts=True)})
            return


async def drop_posts_before(store: Store, source: Channel, cutoff: datetime) -> None:
    """Forget old posts, which are then no longer corrected."""
    for post in await all_posts(store, source):
        if post.created < cutoff:
            await swap(store, source, post, None)
