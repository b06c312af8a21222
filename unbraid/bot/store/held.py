"""What is held around a message, for comparing it with its platform: reactions and replies."""

from collections.abc import Collection
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import loading
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.reactions import unpack_reactions
from unbraid.core.message import Message


async def with_reactions(
    store: Store, channel: Channel, ids: Collection[str]
) -> dict[str, Message]:
    """Those of the messages that are stored, with the reactions that stand."""
    messages = await loading.read_messages(store, channel, ids, or_kept=False)
    for chunk in chunks(list(messages)):
        records = await store.call("HMGET", key(channel, "reactions"), *chunk)
        for message_id, record in zip(chunk, records, strict=True):
            standing = [each for each in unpack_reactions(record or "{}") if each.count]
            messages[message_id] = replace(messages[message_id], reactions=tuple(standing))
    return messages


async def replies_in(store: Store, channel: Channel, thread: str) -> list[Message]:
    """The stored messages of a thread, but for its first."""
    pairs = await store.call("ZRANGEBYLEX", key(channel, "replies"), f"[{thread} ", f"({thread}!")
    ids = [pair.partition(b" ")[2].decode() for pair in pairs]
    found = await loading.read_messages(store, channel, ids)
    return [reply for reply in found.values() if reply.in_thread and reply.thread == thread]
