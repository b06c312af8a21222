"""Reading a channel's past, threads included."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Collection, Iterable, Sequence
from contextlib import aclosing, suppress
from datetime import datetime

from unbraid.adapters.slack import translate
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.manifest import features_off
from unbraid.adapters.slack.translate import time_of, ts_of
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.platform import GoneError, ThreadFilter, ThreadOutline
from unbraid.bot.contract.times import NEVER
from unbraid.core.message import Message

# Slack cannot list replies by time. So many earlier messages are searched for new ones.
LOOK_BACK = 5000
_THREADS_A_PAGE = 20


async def records_after(
    api: Api, channel: str, after: datetime, threads: Collection[str], choose: ThreadFilter | None
) -> AsyncGenerator[list[Record], None]:
    """Pages of the records posted after a time. `threads` are read however long ago they began."""
    unread_threads = set(threads)
    earlier = 0
    pages = api.pages(api.web.conversations_history, "messages", channel=channel)
    async with aclosing(pages):
        async for page in pages:
            recent = [record for record in page if time_of(record["ts"]) > after]
            yield recent
            outlines = [_outline(record) for record in page if _has_replies_after(record, after)]
            ids = [outline.id for outline in outlines]
            unread_threads -= set(ids)
            for thread in await choose(outlines) if choose else ids:
                async for replies in replies_after(api, channel, thread, after):
                    yield replies
            earlier += len(page) - len(recent)
            if earlier >= LOOK_BACK:
                break
    for thread in unread_threads:
        async for replies in replies_after(api, channel, thread, after):
            yield replies


async def records_between(
    api: Api, channel: str, after: datetime, before: datetime
) -> AsyncGenerator[list[Record], None]:
    """Pages of what began between two times, each with its threads whole.

    A page has few threads, as each takes a call, and a reader resumes only between pages.
    """
    span = {"oldest": ts_of(after), "latest": ts_of(before)}
    async for page in api.pages(api.web.conversations_history, "messages", channel=channel, **span):
        records, threads = [], 0
        for record in page:
            # A reply that was also sent to the channel comes with its thread.
            if record.get("thread_ts", record["ts"]) == record["ts"]:
                records.append(record)
            if record.get("reply_count"):
                threads += 1
                async for replies in replies_after(api, channel, record["ts"], after):
                    records += replies
            if threads == _THREADS_A_PAGE:
                yield records
                records, threads = [], 0
        yield records


async def replies_after(
    api: Api, channel: str, thread: str, after: datetime
) -> AsyncGenerator[list[Record], None]:
    """Pages of a thread's replies. A thread that is gone has none."""
    pages = api.pages(
        api.web.conversations_replies,
        "messages",
        channel=channel,
        ts=thread,
        oldest=ts_of(after),
        include_all_metadata=True,
    )
    with suppress(GoneError):
        async for page in pages:
            # Slack puts the thread's first message on the page whatever its time.
            replies = [record for record in page if record["ts"] != thread]
            yield [record for record in replies if time_of(record["ts"]) > after]


async def newest_records(api: Api, channel: str, after: datetime) -> list[Record]:
    """A few of the records posted after a time, in one call that waits out no rate limit."""
    method = api.web.conversations_history
    page = await api.call(method, channel=channel, oldest=ts_of(after), limit=20)
    return list(page["messages"])


async def current_records(api: Api, channel: str, messages: Sequence[Message]) -> list[Record]:
    """The records of those messages that still exist."""
    ids_by_thread: dict[str | None, set[str]] = defaultdict(set)
    for message in messages:
        ids_by_thread[message.thread].add(message.id)
    records = await _records_with_ids(api, channel, None, ids_by_thread.pop(None, set()))
    for thread, ids in ids_by_thread.items():
        try:
            records += await _records_with_ids(api, channel, thread, ids)
        except GoneError:
            # Only the thread may be gone. If the channel is, this raises.
            await api.read(api.web.conversations_history, channel=channel, limit=1)
    return records


async def _records_with_ids(
    api: Api, channel: str, thread: str | None, ids: set[str]
) -> list[Record]:
    """One listing of their span takes far fewer calls than one for each message."""
    found: list[Record] = []
    while ids:
        oldest = min(ids, key=time_of)
        span = {"oldest": oldest, "latest": max(ids, key=time_of), "inclusive": True}
        if thread is not None:
            method = api.web.conversations_replies
            pages = api.pages(method, "messages", channel=channel, ts=thread, **span)
            return [record async for page in pages for record in page if record["ts"] in ids]
        pages = api.pages(api.web.conversations_history, "messages", channel=channel, **span)
        reached = time_of(oldest)
        async with aclosing(pages):
            # The next listing starts at the newest that is left, however far back that is.
            async for page in pages:
                if page:
                    found += [record for record in page if record["ts"] in ids]
                    reached = min(time_of(record["ts"]) for record in page)
                    break
        ids = {id_ for id_ in ids if time_of(id_) < reached}
    return found


async def revisions_of(
    records: Iterable[Record], identity: translate.Identity, directory: Directory, asked: datetime
) -> list[Revision]:
    """People's messages among records that history gave at the time `asked`."""
    spoken = [record for record in records if translate.is_chat(record, identity)]
    named = {id_ for record in spoken for id_ in translate.named_in(record)}
    names = await directory.names(named)
    if "reactions" in features_off(identity.scopes):
        # History has them all the same, but no event would tell of their removal.
        spoken = [{**record, "reactions": []} for record in spoken]
    is_bot = await directory.are_bots(translate.app_users(spoken))
    return [translate.past_revision(record, names, asked, is_bot=is_bot) for record in spoken]


def _outline(first: Record) -> ThreadOutline:
    last = first.get("latest_reply") or ts_of(NEVER)
    started = time_of(first["ts"])
    return ThreadOutline(first["ts"], started, last, time_of(last), first["reply_count"])


def _has_replies_after(record: Record, after: datetime) -> bool:
    latest = record.get("latest_reply")
    return bool(record.get("reply_count")) and (not latest or time_of(latest) > after)
