"""Reading a channel's past, threads included."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from datetime import datetime

from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.translate import time_of, ts_of
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import GoneError

# Slack cannot list replies by time. This many earlier messages are searched for threads with new ones.
LOOK_BACK = 5000


async def records_after(
    api: Api, channel: str, after: datetime, threads: Collection[str]
) -> AsyncGenerator[list[Record], None]:
    """Pages of the records posted after a time. `threads` are read however long ago they began."""
    unread, earlier = set(threads), 0
    async with aclosing(
        api.pages(api.web.conversations_history, "messages", channel=channel)
    ) as pages:
        async for page in pages:
            yield (recent := [record for record in page if time_of(record["ts"]) > after])
            for record in page:
                if _has_replies_after(record, after):
                    unread.discard(record["ts"])
                    async for replies in replies_after(api, channel, record["ts"], after):
                        yield replies
            earlier += len(page) - len(recent)
            if earlier >= LOOK_BACK:
                break
    for thread in unread:
        async for replies in replies_after(api, channel, thread, after):
            yield replies


async def replies_after(
    api: Api, channel: str, thread: str, after: datetime
) -> AsyncGenerator[list[Record], None]:
    """Pages of a thread's replies. A thread that is gone has none."""
    arguments = {
        "channel": channel,
        "ts": thread,
        "oldest": ts_of(after),
        "include_all_metadata": True,
    }
    try:
        async for page in api.pages(api.web.conversations_replies, "messages", **arguments):
            # Slack puts the thread's first message on the page whatever its time.
            yield [
                record
                for record in page
                if record["ts"] != thread and time_of(record["ts"]) > after
            ]
    except GoneError:
        return


def _has_replies_after(record: Record, after: datetime) -> bool:
    latest = record.get("latest_reply")
    return bool(record.get("reply_count")) and (not latest or time_of(latest) > after)
