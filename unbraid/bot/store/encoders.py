"""Which encoder the running workers have, and what it has made of the stored messages."""

from collections.abc import Sequence
from typing import Literal

from unbraid.bot.contract.events import Channel
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key

Note = Literal["as_set", "fallen_back"]


async def note(store: Store, what: Note, seconds: float) -> None:
    """Say, for a while, that a worker has the encoder that was set, or `static` in its place."""
    await store.call("SET", key("encoders", what), 1, "PX", int(1000 * seconds))


async def is_noted(store: Store, what: Note) -> bool:
    """Whether such a worker runs."""
    return bool(await store.call("EXISTS", key("encoders", what)))


async def read_encodings(
    store: Store, channel: Channel, ids: Sequence[str], fingerprint: str
) -> dict[str, bytes]:
    """By id, less those that are missing or that another engine made."""
    made_by = await store.call("HGET", key(channel, "state"), "engine")
    if not ids or made_by != fingerprint.encode():
        return {}
    encodings = await store.call("HMGET", key(channel, "encodings"), *ids)
    return {message_id: each for message_id, each in zip(ids, encodings, strict=True) if each}
