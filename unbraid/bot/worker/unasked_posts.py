"""The posts that a reading may lead to, in a channel that has turned them on."""

from datetime import datetime, timedelta

from unbraid.bot.contract.query import Query
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.reading_jobs import ReadingJob, ReadingResult
from unbraid.core.items import deserves_reply_link

_FRESH_FOR = timedelta(minutes=5)
_MOST_SUGGESTIONS = 5


def unasked_posts(job: ReadingJob, result: ReadingResult, present: datetime) -> list[Post]:
    """A reply link, and a suggestion to look for under each new question."""
    link = _reply_link(job, result, present)
    return [*([link] if link else []), *_suggestions(job, result, present)]


def _suggestions(job: ReadingJob, result: ReadingResult, present: datetime) -> list[Post]:
    channel, posts = job.lease.channel, []
    for item in result.items:
        record = item.record
        is_new = record.opening.message in job.fresh and present - item.started < _FRESH_FOR
        if is_new and record.waiting_on == "helpers" and not record.doubtful:
            query = Query("suggestion", message=record.opening.message)
            key = post_key(channel, "suggestion", record.opening.message)
            posts.append(Post(key, query, channel.id, present))
    return posts[-_MOST_SUGGESTIONS:]


def _reply_link(job: ReadingJob, result: ReadingResult, present: datetime) -> Post | None:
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
