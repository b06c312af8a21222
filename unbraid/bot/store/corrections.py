"""People's corrections: the pins that regroup messages, and the notes on items."""

import json
from collections.abc import Iterable, Mapping, Sequence

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key
from unbraid.bot.store.notes import VERDICT_FIELDS, Note
from unbraid.bot.store.queue import Backlog, announce
from unbraid.bot.store.records import pack

# A corrected conversation's id starts with this. No message's does, so the engine never makes one.
PINNED = "~"
_HEIRS_OF_A_NOTE = 50


async def notes_on(store: Store, channel: Channel, items: Iterable[StoredItem]) -> dict[str, Note]:
    """The notes on some items, by the message that each is kept under."""
    ids = [message_id for item in items for message_id in item.record.messages]
    notes = {}
    for chunk in chunks(ids):
        found = await store.call("HMGET", key(channel, "notes"), *chunk)
        for message_id, record in zip(chunk, found, strict=True):
            if record:
                notes[message_id] = Note.from_json(json.loads(record))
    return notes


async def change_note(
    store: Store,
    channel: Channel,
    messages: Sequence[str],
    changes: Mapping[str, object],
    *,
    unless_taken: bool = False,
) -> Note:
    """Change fields of the note on an item's messages, in one step, and give it as it was.

    None clears a field. With `unless_taken`, a note that has a taker is left as it is.
    """
    fields = {**changes, "messages": messages[:_HEIRS_OF_A_NOTE]}
    arguments = (pack(fields), int(unless_taken), " ".join(VERDICT_FIELDS))
    before, flags = await scripts.run(store, "change_note", channel, *arguments, *messages)
    await announce(store, {channel: Backlog(*flags)})
    return Note.from_json(json.loads(before))


async def read_pins(store: Store, channel: Channel, ids: Sequence[str]) -> dict[str, str]:
    """The conversation that people put each of these messages in, where they did."""
    pins = {}
    for chunk in chunks(ids):
        found = await store.call("HMGET", key(channel, "pins"), *chunk)
        for message_id, conversation in zip(chunk, found, strict=True):
            if conversation:
                pins[message_id] = conversation.decode()
    return pins


async def regroup(store: Store, channel: Channel, pins: Mapping[str, str]) -> None:
    """Fix messages in conversations, whatever the engine says from now on."""
    await scripts.run(store, "regroup", channel, pack(dict(pins)))


async def undo_regrouping(store: Store, channel: Channel, conversation: str) -> list[str]:
    """Undo the last regrouping that touched a conversation, and give the messages that changed."""
    changed = await scripts.run(store, "undo_regrouping", channel, conversation)
    return [message_id.decode() for message_id in changed]


async def correct_posts(store: Store, channel: Channel, ids: Sequence[str]) -> None:
    """Have the outbox look again at the posts that derive from these messages."""
    for chunk in chunks(ids):
        flags = await scripts.run(store, "correct_posts", channel, *chunk)
        await announce(store, {channel: Backlog(*flags)})
