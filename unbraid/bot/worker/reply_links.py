"""Which reply link, if any, a reading leads to."""

from datetime import datetime, timedelta

from unbraid.bot.contract.query import Query
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.reading_jobs import ReadingJob, ReadingResult
from unbraid.core.items import deserves_reply_link

_FRESH_FOR = timedelta(minutes=5)


def reply_link(job: ReadingJob, result: ReadingResult, present: datetime) -> Post | None:
    """The link for the latest live answer that deserves one. A question gets at most one."""
    channel = job.lease.channel
    for item in reversed(result.items):
        record = item.record
        if not (record.outcome and item.answered and record.outcome.message in job.fresh):
            continue
        is_recent = present - item.answered < _FRESH_FOR
        if is_recent and deserves_reply_link(record, job.messages, job.placements):
            question = record.opening.message
            query = Query("link", message=record.outcome.message, parent=question)
            return Post(post_key(channel, "link", question), query, channel.id, present)
    return None
