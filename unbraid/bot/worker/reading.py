"""From a reading job to its items. All of it runs off the event loop."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.notes import Note
from unbraid.bot.store.reading_jobs import ReadingJob, ReadingResult
from unbraid.bot.telemetry import metrics
from unbraid.core.items import Reader
from unbraid.core.items.status import decide_items

# A job that has begun this often, and never ended, may be what kills its workers.
_MOST_ATTEMPTS = 4


def read_job(reader: Reader, job: ReadingJob, encodings: Mapping[str, bytes]) -> ReadingResult:
    """A conversation that the reader fails on costs the others nothing."""
    if job.attempts > _MOST_ATTEMPTS:
        metrics.log.error("reading %s never ends; it is tried again later", job.lease.channel)
        return ReadingResult([], failed=list(job.conversations))
    read = partial(_read, reader, job, encodings)
    return _read_or_halve(read, job, list(job.conversations))


def _read_or_halve(
    read: Callable[[Collection[str]], list[StoredItem]],
    job: ReadingJob,
    conversations: Sequence[str],
) -> ReadingResult:
    try:
        return ReadingResult(read(set(conversations)))
    except Exception as error:
        if len(conversations) <= 1:
            metrics.report("reader", error, f"a conversation of {job.lease.channel} has no items")
            return ReadingResult([], failed=conversations)
    middle = len(conversations) // 2
    first = _read_or_halve(read, job, conversations[:middle])
    second = _read_or_halve(read, job, conversations[middle:])
    return ReadingResult([*first.items, *second.items], [*first.failed, *second.failed])


def _read(
    reader: Reader, job: ReadingJob, encodings: Mapping[str, bytes], conversations: Collection[str]
) -> list[StoredItem]:
    if not job.messages:
        return []
    records = reader.read(job.messages, job.placements, conversations, encodings)
    messages = {**job.cited, **{message.id: message for message in job.messages}}
    placements = [each for each in job.placements if each.conversation in conversations]
    marks = {message_id: note.mark for message_id, note in job.notes.items()}
    records = decide_items(records, messages, placements, job.reviews, marks)
    records = [record for record in records if job.covers(record)]
    return [StoredItem.of(each, messages, Note.on(each, job.notes)) for each in records]
