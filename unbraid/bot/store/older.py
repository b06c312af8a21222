"""Older history on its way from a gateway to a worker, one batch at a time.

A batch is one hash of messages' records, which lasts seconds. Edits and deletions take a message
out of it, and erasing a person withdraws it whole. Under "#" it has a heading.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from unbraid.bot.contract.events import Channel, Revision
from unbraid.bot.contract.times import moment, now, stamp
from unbraid.bot.store import kept, scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.leases import Lease
from unbraid.bot.store.reactions import unpack_reactions
from unbraid.bot.store.records import pack, pack_revision, unpack_message
from unbraid.bot.store.state import set_state
from unbraid.core.message import Message


@dataclass(frozen=True, slots=True)
class Batch:
    """Some messages of older history, oldest first.

    Attributes:
        heading: As it is stored.
        asked: When the platform gave them, at the earliest.
        attempts: How many workers have taken it, this one included.
    """

    heading: bytes
    messages: Sequence[Message]
    asked: datetime
    attempts: int


async def begin(store: Store, channel: Channel, since: datetime, until: datetime) -> None:
    """Have the history between two times read for its solved questions."""
    period = {"older_from": since, "older_until": until, "older_reached": until}
    await set_state(store, channel, **period, older_skipped=None, older_problem=None)
    await kept.announce_kept(store, channel)


async def stop(store: Store, channel: Channel) -> None:
    """What was kept so far stays."""
    await set_state(store, channel, older_from=None, older_reached=None, older_problem=None)
    await store.call("UNLINK", key(channel, "older"))
    store.note_erasure()


async def offer(
    store: Store, lease: Lease, revisions: Sequence[Revision], asked: datetime, reached: datetime
) -> bool:
    """Hand a batch to the workers, unless the lease was lost or the reading was stopped.

    Once it is done, the channel's `older_reached` is `reached`.
    """
    ticks = {}
    for message in (revision.message for revision in revisions):
        if own := [reaction for reaction in message.reactions if reaction.is_tick]:
            entries = {f"{each.emoji} {each.person}": ("0", 1, each.by_manager) for each in own}
            ticks[message.id] = entries
    times = {"asked": str(stamp(asked)), "reached": str(stamp(reached))}
    heading, records = pack({**times, "reactions": ticks}), map(pack_revision, revisions)
    if not await scripts.run(store, "offer_older", lease.channel, lease.token, heading, *records):
        return False
    await kept.FOR_WORKERS.put_by(store, lease.channel, now())
    return True


async def is_waiting(store: Store, channel: Channel) -> bool:
    """Whether a batch is neither done nor withdrawn."""
    return bool(await store.call("EXISTS", key(channel, "older")))


async def take(store: Store, channel: Channel) -> Batch | None:
    """The batch that is waiting, if there is one."""
    found = await scripts.run(store, "take_older", channel)
    if not found:
        return None
    stored = dict(zip(found[::2], found[1::2], strict=True))
    packed, attempts = stored.pop(b"#"), int(stored.pop(b"#attempts"))
    heading = json.loads(packed)
    ticks = dict(heading["reactions"])
    messages = []
    for message in map(unpack_message, map(json.loads, stored.values())):
        reactions = unpack_reactions(json.dumps(ticks.get(message.id, {})))
        messages.append(replace(message, reactions=reactions))
    messages.sort(key=lambda message: (message.time, message.id))
    return Batch(packed, messages, moment(int(heading["asked"])), attempts)


async def finish(store: Store, channel: Channel, batch: Batch, *, failed: bool) -> None:
    """Erase the batch, and note how far the reading has come."""
    skipped = len(batch.messages) if failed else 0
    await scripts.run(store, "finish_older", channel, batch.heading, skipped)
    store.note_erasure()
