"""A channel's items, kept answers and weekly totals as rows, with secrets masked."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import now, stamp
from unbraid.bot.store import Store, items, kept
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.keys import key
from unbraid.bot.store.state import read_state
from unbraid.bot.views.items import QuotedItem, quote_items, with_notes
from unbraid.bot.views.kept_items import KeptItem
from unbraid.core.items.desk import DeskStats, Question
from unbraid.core.masking import mask_secrets

Cell = str | int | float | None
Row = dict[str, Cell]

_PLACE = ("platform", "space", "channel")
_EXCHANGE = ("id", "kind", "title", "time", "author", "text")
_ANSWER = ("answer_id", "answer_time", "answer_author", "answer")
_STATUS = ("status", "waiting_on", "replies", "first_reply_time", "importance", "confidence")
_WAITS = ("median_first_reply_seconds", "median_answer_seconds", "p90_answer_seconds")


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` takes the store, a channel and the operator's retention period."""

    columns: tuple[str, ...]
    rows: Callable[[Store, Channel, int], AsyncIterator[Row]]


async def _held_items(store: Store, channel: Channel, days: int) -> AsyncIterator[list[StoredItem]]:
    """A few at a time, by when each was last active. What has expired is left out."""
    oldest = (await read_state(store, channel)).oldest_kept(now(), days)
    ids = await store.call("ZRANGEBYSCORE", key(channel, "item_order"), stamp(oldest), "+inf")
    for chunk in chunks(ids, 200):
        yield [
            item for item in await items.read_items(store, channel, chunk) if item.started > oldest
        ]


async def _item_rows(store: Store, channel: Channel, days: int) -> AsyncIterator[Row]:
    async for stored_items in _held_items(store, channel, days):
        for quoted in await quote_items(store, await with_notes(store, channel, stored_items)):
            stored, record = quoted.listed.stored, quoted.listed.record
            replies = (stored.replies, _written(stored.first_reply))
            scores = (round(record.importance, 2), round(record.confidence, 2))
            status = (record.status, record.waiting_on, *replies, *scores)
            yield _exchange(quoted) | dict(zip(_STATUS, status, strict=True))


async def _kept_rows(store: Store, channel: Channel, _days: int) -> AsyncIterator[Row]:
    async for answer in kept.read_all(store, channel):
        if answer.question.text or answer.question.title:  # Else it is yet to be fetched.
            for quoted in await quote_items(store, [KeptItem(channel, answer.item)]):
                chosen_by = "staff" if answer.record.by_staff else "reader"
                yield _exchange(quoted) | {"repeats": answer.repeats, "chosen_by": chosen_by}


async def _weekly_rows(store: Store, channel: Channel, days: int) -> AsyncIterator[Row]:
    by_week: defaultdict[date, list[Question]] = defaultdict(list)
    async for stored_items in _held_items(store, channel, days):
        for item in stored_items:
            if item.record.kind == "ask":
                monday = item.started.date() - timedelta(days=item.started.weekday())
                times = (item.started, item.answered, item.first_reply)
                by_week[monday].append(Question(item.record.status, *times))
    for monday, questions in sorted(by_week.items()):
        stats = DeskStats.of(questions)
        row = _place(channel) | {"week": monday.isoformat()}
        row |= {"asked": stats.asked, "answered": stats.answered, "solved": stats.solved}
        waits = (stats.median_first_reply, stats.median_wait, stats.long_wait)
        for name, wait in zip(_WAITS, waits, strict=True):
            row[name] = None if wait is None else round(wait.total_seconds())
        yield row


def _place(channel: Channel) -> Row:
    return dict(zip(_PLACE, (channel.space.platform, channel.space.id, channel.id), strict=True))


def _exchange(quoted: QuotedItem) -> Row:
    item, opening = quoted.item, quoted.opening
    title = mask_secrets(quoted.listed.note.title or item.title)
    said = (_written(opening.time), mask_secrets(opening.name), mask_secrets(opening.text))
    row = _place(quoted.channel) | dict(
        zip(_EXCHANGE, (opening.id, item.kind, title, *said), strict=True)
    )
    if item.outcome is None:
        return row | dict.fromkeys(_ANSWER)
    answer = quoted.messages[item.outcome.message]
    answered = (_written(answer.time), mask_secrets(answer.name), mask_secrets(answer.text))
    return row | dict(zip(_ANSWER, (answer.id, *answered), strict=True))


def _written(time: datetime | None) -> str | None:
    return time.isoformat(timespec="seconds") if time else None


TABLES = {
    "items": Table((*_PLACE, *_EXCHANGE, *_ANSWER, *_STATUS), _item_rows),
    "kept": Table((*_PLACE, *_EXCHANGE, *_ANSWER, "repeats", "chosen_by"), _kept_rows),
    "stats": Table((*_PLACE, "week", "asked", "answered", "solved", *_WAITS), _weekly_rows),
}
