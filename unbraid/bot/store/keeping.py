"""The work that kept answers need: following the reader, vectors, checks and counts of repeats."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import stamp
from unbraid.bot.store import items, kept, scripts
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.index_terms import pack_terms
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.kept import KeptRecord
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack_fields, unpack_message
from unbraid.bot.store.state import read_state
from unbraid.core.message import Message


async def follow_items(store: Store, channel: Channel, read: Sequence[StoredItem]) -> None:
    """Act on items that were just read: any question may repeat a kept one, or be one to keep."""
    if not read:
        return
    has_changed = False
    if (await read_state(store, channel)).keeps_solved:
        has_changed = await keep_solved(store, channel, read) > 0
        unsolved = [item.record.opening.message for item in read if _is_unsolved(item)]
        stored = await kept.read(store, channel, unsolved)
        await kept.drop(store, channel, [each.record.id for each in stored], by_staff=False)
    questions = [item.record.opening.message for item in read if item.record.kind == "ask"]
    if await compare_later(store, channel, questions) or has_changed:
        await kept.announce_kept(store, channel)


def _is_unsolved(item: StoredItem) -> bool:
    """A mere doubt about the asker's thanks does not undo a keeping."""
    return item.record.status in ("unanswered", "discussion")


async def keep_solved(
    store: Store, channel: Channel, read: Sequence[StoredItem], checked: datetime | None = None
) -> int:
    """Keep those that are solved and have an answer, and count the changes. See `kept.keep`."""
    solved = [item for item in read if item.record.status == "solved" and item.record.outcome]
    changes = 0
    for record in (KeptRecord.of(item, by_staff=False) for item in solved):
        if await store.call("HGET", key(channel, "kept"), record.id) != pack_fields(record):
            changes += await kept.keep(store, channel, record, checked)
    return changes


async def keep_held(store: Store, channel: Channel, until: datetime) -> None:
    """Keep the solved questions among the stored messages up to a time."""
    ids = await store.call("ZRANGEBYSCORE", key(channel, "order"), "-inf", stamp(until))
    for chunk in chunks(ids):
        await keep_solved(store, channel, await items.read_items(store, channel, chunk))
    await kept.announce_kept(store, channel)


async def before_expiry(store: Store, channel: Channel, present: datetime, days: int) -> None:
    """Make up for whatever a crash left undone, while the messages are still there."""
    state = await read_state(store, channel)
    if state.keeps_solved:
        await keep_held(store, channel, state.oldest_kept(present, days))
    elif state.is_fetching_older or await kept.count(store, channel):
        await kept.announce_kept(store, channel)


async def compare_later(
    store: Store, channel: Channel, questions: Sequence[str], *, again: bool = False
) -> int:
    """Queue held questions to be compared with the kept answers, and count those that were not.

    With `again`, also those that repeated none of them the last time.
    """
    added = 0
    for chunk in chunks(questions):
        how = "again" if again else "once"
        added += await scripts.run(store, "compare_later", channel, how, *chunk)
    return added


async def next_to_compare(store: Store, channel: Channel) -> str | None:
    """It stays queued until `count_repeat` is told of it."""
    question = await store.call("SRANDMEMBER", key(channel, "kept_to_compare"))
    return question.decode() if question else None


async def count_repeat(store: Store, channel: Channel, question: str, repeated: str | None) -> None:
    """Note which kept answer a question repeats, if any. A question counts once."""
    await scripts.run(store, "count_repeat", channel, question, repeated or "")


async def least_checked(store: Store, channel: Channel, before: datetime, limit: int) -> list[str]:
    """The kept messages that the platform was last asked about before a time, the longest first."""
    period = ("-inf", f"({stamp(before)}", "LIMIT", 0, limit)
    ids = await store.call("ZRANGEBYSCORE", key(channel, "kept_checked"), *period)
    return [message_id.decode() for message_id in ids]


async def unchecked(
    store: Store, channel: Channel, messages: Sequence[Message], since: datetime
) -> list[Message]:
    """Those that are kept, and that the platform has not been asked about since a time."""
    if not messages:
        return []
    ids = [message.id for message in messages]
    found = []
    checks = await store.call("ZMSCORE", key(channel, "kept_checked"), *ids)
    for message, checked in zip(messages, checks, strict=True):
        if checked is not None and float(checked) < stamp(since):
            found.append(message)
    return found


async def note_checked(
    store: Store, channel: Channel, messages: Sequence[Message], time: datetime
) -> None:
    """Those of the messages that are kept were as the platform had them at a time."""
    if pairs := [part for message in messages for part in (stamp(time), message.id)]:
        await scripts.run(store, "note_checked", channel, *pairs)


async def take_unencoded(
    store: Store, channel: Channel, fingerprint: str, limit: int
) -> dict[bytes, Message]:
    """Kept messages that lack an engine's vectors, by their records. None is given twice."""
    records = await scripts.run(store, "take_unencoded", channel, fingerprint, limit)
    return {record: unpack_message(json.loads(record)) for record in records}


async def save_encodings(store: Store, channel: Channel, by_record: Mapping[bytes, bytes]) -> None:
    """Store what an engine made of the messages that `take_unencoded` gave."""
    pairs = [part for pair in by_record.items() for part in pair]
    await scripts.run(store, "save_kept_encodings", channel, *pairs)


async def reshelve(store: Store, channel: Channel, records: Mapping[str, str]) -> None:
    """Give the answers that were copied into `kept` their messages, whose records these are by id.

    A record with no text stands for its message until the platform is asked.
    """
    async for question, answer in store.scan_fields(key(channel, "kept")):
        ids = [each for each in json.loads(answer)["messages"] if each in records]
        arguments: list[Argument] = []
        for message_id in ids:
            record = await store.call("HGET", key(channel, "messages"), message_id)
            message = unpack_message(json.loads(record := record or records[message_id]))
            arguments += [record, pack_terms(message) if message.text or message.title else ""]
        if arguments:
            await scripts.run(store, "reshelve", channel, question, *arguments)
    if records:
        await kept.announce_kept(store, channel)
