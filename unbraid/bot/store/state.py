"""A channel's settings and progress."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key


@dataclass(frozen=True, slots=True)
class ChannelState:
    """What is known of a channel besides its messages.

    Attributes:
        registered: Whether it takes messages.
        off: Whether a manager told the bot not to read it.
        links: Whether reply links are on.
        retention: Its own retention period in days, if it has one.
        floor: Nothing from before this is stored: when it was last turned on.
        read_from: History is complete from here on, if it was ever read.
        read_until: When the last finished reading of history began.
        version: Counts the changes to its messages.
        settled: The last version that its conversations fully reflect.
        problem: Why its last digest was not posted.
    """

    registered: bool
    off: bool
    links: bool
    retention: int | None
    floor: datetime
    read_from: datetime | None
    read_until: datetime | None
    version: int
    settled: int
    problem: str | None

    def retention_days(self, default: int) -> int:
        """A channel may shorten the operator's period, never lengthen it."""
        return min(self.retention or default, default)

    def oldest_kept(self, present: datetime, default_days: int) -> datetime:
        """The time before which nothing may be held."""
        return max(self.floor, present - timedelta(days=self.retention_days(default_days)))


async def read_state(store: Store, channel: Channel) -> ChannelState:
    """The state of any channel, known or not."""
    fields = await store.call("HGETALL", key(channel, "state"))
    return ChannelState(
        registered=b"registered" in fields,
        off=b"off" in fields,
        links=b"links" in fields,
        retention=int(fields.get(b"retention", 0)) or None,
        floor=moment(fields[b"floor"]) if b"floor" in fields else EPOCH,
        read_from=moment(fields[b"read_from"]) if b"read_from" in fields else None,
        read_until=moment(fields[b"read_until"]) if b"read_until" in fields else None,
        version=int(fields.get(b"version", 0)),
        settled=int(fields.get(b"settled", 0)),
        problem=fields.get(b"problem", b"").decode() or None,
    )


async def set_state(store: Store, channel: Channel, **fields: datetime | int | str | None) -> None:
    """Change fields of a registered channel. None clears one."""
    values = {
        name: stamp(value) if isinstance(value, datetime) else value
        for name, value in fields.items()
    }
    await scripts.run(
        store,
        "set_state",
        channel,
        *(part for name, value in values.items() for part in (name, value or "")),
    )
