"""A channel's settings and progress."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, moment, now, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.keys import key

# What a channel's managers chose. It follows the channel to a new id, and a backup has it.
SETTINGS = ("links", "suggests", "managers_correct", "staff", "keeps_solved", "retention")

Value = datetime | int | str | tuple[str, ...] | None

_PARSERS: dict[object, Callable[[bytes], Any]] = {
    bool: bool,
    int: int,
    int | None: int,
    datetime: moment,
    datetime | None: moment,
    str | None: bytes.decode,
    tuple[str, ...]: lambda stored: tuple(stored.decode().split()),
}


@dataclass(frozen=True, slots=True)
class ChannelState:
    """What is known of a channel besides its messages.

    Attributes:
        registered: Whether it takes messages.
        off: Whether a manager told the bot not to read it.
        links: Whether reply links are on.
        suggests: Whether askers are told of earlier answers.
        managers_correct: Whether only those who manage it may correct its items.
        staff: The ids of its staff and, after an `&`, of their roles or user groups.
        keeps_solved: Whether every solved question is kept, with its answer.
        retention: Its own retention period in days, if it has one.
        floor: Nothing up to this is stored: it was said while the channel was off, or has expired.
        expired: The time of the last message that expired.
        expired_days: The retention period under which it did.
        read_from: History is complete from here on, if it was ever read.
        read_until: When the last finished reading of history began.
        gap_from: After downtime, the messages from here to `gap_until` are yet to be read.
        unchecked_until: Messages up to this time may have changed unseen, while events were lost.
        last_event: The time of the newest message that came as an event.
        events_missing_since: Since when history has had messages for which no event came.
        kept_dropped: When a manager last dropped all its kept answers.
        older_from: A manager asked for the history from here to `older_until` to be read once.
        older_reached: How far back that has come. It is finished at `older_from`.
        older_skipped: How many of its messages the worker failed on.
        older_problem: Why it stopped short.
        version: Counts the changes to its messages.
        settled: The last version that its items fully reflect.
        erasures: Counts the opt-outs that were carried out.
        problem: Why its last digest was not posted.
        reminder_problem: Why its last reminder was not.
        link_problem: Why its last reply link was not posted.
        correction_problem: Why one of its posts can be neither corrected nor deleted.
    """

    registered: bool = False
    off: bool = False
    links: bool = False
    suggests: bool = False
    managers_correct: bool = False
    staff: tuple[str, ...] = ()
    keeps_solved: bool = False
    retention: int | None = None
    floor: datetime = EPOCH
    expired: datetime = EPOCH
    expired_days: int = 0
    read_from: datetime | None = None
    read_until: datetime | None = None
    gap_from: datetime | None = None
    gap_until: datetime | None = None
    unchecked_until: datetime | None = None
    last_event: datetime = EPOCH
    events_missing_since: datetime | None = None
    kept_dropped: datetime = EPOCH
    older_from: datetime | None = None
    older_until: datetime | None = None
    older_reached: datetime | None = None
    older_skipped: int = 0
    older_problem: str | None = None
    version: int = 0
    settled: int = 0
    erasures: int = 0
    problem: str | None = None
    reminder_problem: str | None = None
    link_problem: str | None = None
    correction_problem: str | None = None

    @property
    def is_fetching_older(self) -> bool:
        """Whether older history is being fetched."""
        return self.older_reached != self.older_from and not self.older_problem

    def retention_days(self, default: int) -> int:
        """A channel may shorten the operator's period, never lengthen it."""
        return min(self.retention or default, default)

    def oldest_kept(self, present: datetime, default_days: int) -> datetime:
        """The time up to which nothing may be held. `lua/ingest.lua` has the same rule.

        A longer period does not bring back what has expired. A corrected clock does.
        """
        days = self.retention_days(default_days)
        expired = self.expired if days > self.expired_days else EPOCH
        return max(self.floor, expired, present - timedelta(days=days))


async def read_state(store: Store, channel: Channel) -> ChannelState:
    """The state of any channel, known or not."""
    stored = await store.call("HGETALL", key(channel, "state"))
    values = {}
    for field in fields(ChannelState):
        if value := stored.get(field.name.encode()):
            values[field.name] = _PARSERS[field.type](value)
    return ChannelState(**values)


async def set_state(store: Store, channel: Channel, **values: Value) -> None:
    """Change fields of a registered channel. None, False or an empty value clears one."""
    arguments: list[Argument] = []
    for name, value in values.items():
        arguments += [name, _packed(value) or ""]
    if await scripts.run(store, "set_state", channel, *arguments):
        for name in values.keys() & SETTINGS:
            if not values[name]:
                await note_cleared(store, channel, name)


async def note_cleared(store: Store, channel: Channel, name: str) -> None:
    """Note that a setting, or the schedule in a slot, is off by somebody's choice."""
    await store.call("ZADD", key(channel, "cleared"), stamp(now()), name)


async def cleared_since(store: Store, channel: Channel, time: datetime) -> set[str]:
    """The settings and the slots that were turned off after a time."""
    names = await store.call("ZRANGEBYSCORE", key(channel, "cleared"), stamp(time), "+inf")
    return {name.decode() for name in names}


def _packed(value: Value) -> Argument | None:
    if isinstance(value, datetime):
        return stamp(value)
    if isinstance(value, tuple):
        return " ".join(value)
    return int(value) if isinstance(value, bool) else value
