"""From a reading job to its items. All of it runs off the event loop."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from unbraid.bot.store.item_records import Note, StoredItem, plain_record
from unbraid.bot.store.reading_jobs import ReadingJob, ReadingResult
from unbraid.bot.telemetry import metrics
from unbraid.core.items import ItemRecord, Reader
from unbraid.core.items.llm.overlay import overlay

# A job that has begun this often, and never ended, may be what kills its workers.
_MOST_ATTEMPTS = 4


def read_job(reader: Reader, job: ReadingJob) -> ReadingResult:
    """A conversation that the reader fails on costs the others nothing."""
    if job.attempts > _MOST_ATTEMPTS:
        metrics.log.error("reading %s never ends; it is tried again later", job.lease.channel)
        return ReadingResult([], failed=list(job.conversations))
    return _read_or_halve(reader, job, list(job.conversations))


def _read_or_halve(reader: Reader, job: ReadingJob, conversations: Sequence[str]) -> ReadingResult:
    try:
        return ReadingResult(_read(reader, job, set(conversations)))
    except Exception as error:
        if len(conversations) <= 1:
            metrics.report("reader", error, f"a conversation of {job.lease.channel} has no items")
            return ReadingResult([], failed=conversations)
    middle = len(conversations) // 2
    first = _read_or_halve(reader, job, conversations[:middle])
    second = _read_or_halve(reader, job, conversations[middle:])
    return ReadingResult([*first.items, *second.items], [*first.failed, *second.failed])


def _read(reader: Reader, job: ReadingJob, conversations: Collection[str]) -> list[StoredItem]:
    if not job.messages:
        return []
    records = reader.read(job.messages, job.placements, only=conversations)
    messages = {**job.cited, **{message.id: message for message in job.messages}}
    placements = [each for each in job.placements if each.conversation in conversations]
    if job.model_readings:
        records = overlay(records, job.model_readings, messages, placements, job.notes)
    for placement in placements:
        if placement.id in job.notes:
            records = _holding_note(job, records, placement.id, placement.conversation)
    return [StoredItem.of(each, messages).indexed(Note.on(each, job.notes)) for each in records]


def _holding_note(
    job: ReadingJob, records: list[ItemRecord], noted: str, conversation: str
) -> list[ItemRecord]:
    """A person's note is never overruled, so some item must hold the message that it is on."""
    holder_of = {}
    for record in records:
        if record.conversation == conversation:
            holder_of.update(dict.fromkeys(record.messages, record))
    if noted in holder_of:
        return records

    members = [each.id for each in job.placements if each.conversation == conversation]
    related = [
        member for member in members if member == noted or member in job.notes[noted].messages
    ]
    for message_id in related:
        if holder := holder_of.get(message_id):
            held = {noted, *holder.messages}
            widened = replace(holder, messages=tuple(each for each in members if each in held))
            return [widened if record is holder else record for record in records]

    messages = [message for message in job.messages if message.id in related]
    return [*records, plain_record(conversation, messages)]
