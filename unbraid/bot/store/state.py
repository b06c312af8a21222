"""A channel's settings and progress."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.keys import key


@dataclass(frozen=True, slots=True)
class ChannelState:
    """What is known of a channel besides its messages.

    Attributes:
        registered: Whether it takes messages.
        off: Whether a manager told the bot not to read it.
        links: Whether reply links are on.
        suggests: Whether askers are told of earlier answers.
        managers_correct: Whether only those who manage it may correct its items.
        retention: Its own retention period in days, if it has one.
        floor: Nothing up to this is stored: it was said while the channel was off, or has expired.
        expired: The time of the last message that expired.
        expired_days: The retention period under which it did.
        read_from: History is complete from here on, if it was ever read.
        read_until: When the last finished reading of history began.
        unchecked_until: Messages up to this time may have changed unseen, while events were lost.
        last_event: The time of the newest message that came as an event.
        events_missing_since: Since when history has had messages for which no event came.
        version: Counts the changes to its messages.
        settled: The last version that its items fully reflect.
        erasures: Counts the opt-outs that were carried out.
        problem: Why its last digest was not posted.
        reminder_problem: Why its last reminder was not.
        link_problem: Why its last reply link was not posted.
        correction_problem: Why one of its posts can be neither corrected nor deleted.
    """

    registered: bool
    off: bool
    links: bool
    suggests: bool
    managers_correct: bool
    retention: int | None
    floor: datetime
    expired: datetime
    expired_days: int
    read_from: datetime | None
    read_until: datetime | None
    unchecked_until: datetime | None
    last_event: datetime
    events_missing_since: datetime | None
    version: int
    settled: int
    erasures: int
    problem: str | None
    reminder_problem: str | None
    link_problem: str | None
    correction_problem: str | None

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
    fields = {name.decode(): value for name, value in stored.items()}

    def number(name: str) -> int:
        return int(fields.get(name, 0))

    def time(name: str) -> datetime | None:
        return moment(fields[name]) if name in fields else None

    def text(name: str) -> str | None:
        return fields.get(name, b"").decode() or None

    return ChannelState(
        registered="registered" in fields,
        off="off" in fields,
        links="links" in fields,
        suggests="suggests" in fields,
        managers_correct="managers_correct" in fields,
        retention=number("retention") or None,
        floor=time("floor") or EPOCH,
        expired=time("expired") or EPOCH,
        expired_days=number("expired_days"),
        read_from=time("read_from"),
        read_until=time("read_until"),
        unchecked_until=time("unchecked_until"),
        last_event=time("last_event") or EPOCH,
        events_missing_since=time("events_missing_since"),
        version=number("version"),
        settled=number("settled"),
        erasures=number("erasures"),
        problem=text("problem"),
        reminder_problem=text("reminder_problem"),
        link_problem=text("link_problem"),
        correction_problem=text("correction_problem"),
    )


async def set_state(store: Store, channel: Channel, **fields: datetime | int | str | None) -> None:
    """Change fields of a registered channel. None clears one."""
    arguments: list[Argument] = []
    for name, value in fields.items():
        stored = stamp(value) if isinstance(value, datetime) else value
        arguments += [name, stored or ""]
    await scripts.run(store, "set_state", channel, *arguments)
