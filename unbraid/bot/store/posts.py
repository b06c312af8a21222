"""The outbox's records. They say what a post is about and whom it quotes; its text is made anew from the store."""

import hashlib
import json
from dataclasses import asdict, dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.queue import Backlog, announce
from unbraid.bot.store.records import pack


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
        sources: The ids of the messages that it quotes and, after an `@`, the people whom it names.
        shown: A hash of what the platform was last sent.
        failures: How many tries in a row have failed.
        retry_at: When to try again.
        problem: Why it will never be posted.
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
    problem: str | None = None

    def pack(self) -> str:
        """The record. Equal posts give equal records, which lets a script compare them."""
        return pack(json.loads(json.dumps(asdict(self), default=datetime.isoformat))).decode()

    @classmethod
    def unpack(cls, record: bytes) -> "Post":
        """The inverse of `pack`."""
        fields = json.loads(record)
        for holder, names in (
            (fields, ("created", "retry_at")),
            (fields["query"], ("since", "until")),
        ):
            holder.update(
                {name: datetime.fromisoformat(holder[name]) for name in names if holder[name]}
            )
        return cls(
            **fields | {"query": Query(**fields["query"]), "sources": tuple(fields["sources"])}
        )


def post_key(source: Channel, *parts: object) -> str:
    """Twenty hex digits that stand for a post."""
    return hashlib.sha256("|".join(map(str, (source, *parts))).encode()).hexdigest()[:20]


async def read_post(store: Store, source: Channel, post: str) -> Post | None:
    """The post with a key."""
    record = await store.call("HGET", key(source, "posts"), post)
    return Post.unpack(record) if record else None


async def due_posts(store: Store, source: Channel) -> list[tuple[Post, bytes]]:
    """The posts to send or correct, oldest first, each with the count to pass to `swap` once that is done."""
    due = await store.call("HGETALL", key(source, "due"))
    found = [(await read_post(store, source, each.decode()), count) for each, count in due.items()]
    return sorted(
        ((post, count) for post, count in found if post), key=lambda pair: pair[0].created
    )


async def swap(
    store: Store, source: Channel, old: Post, new: Post | None, *, done: bytes | None = None
) -> bool:
    """Replace or drop a post, unless it changed since it was read. `done` also ends its being due."""
    return bool(
        await scripts.run(
            store,
            "swap_post",
            source,
            old.key,
            old.pack(),
            new.pack() if new else "",
            done or "keep",
        )
    )


async def enqueue(store: Store, source: Channel, post: Post) -> bool:
    """Queue a post, unless one with its key was already posted or is on its way."""
    old = await read_post(store, source, post.key)
    refused = old.pack() if old and old.problem else ""
    added = await scripts.run(store, "swap_post", source, post.key, refused, post.pack(), "due")
    await announce(store, {source: Backlog(posts=True)})
    return bool(added)


async def drop_posts_before(store: Store, source: Channel, cutoff: datetime) -> None:
    """Forget old posts, which are then no longer corrected."""
    async for record in store.scan(key(source, "posts")):
        if (post := Post.unpack(record)).created < cutoff:
            await swap(store, source, post, None)
