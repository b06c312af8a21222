"""When each channel next needs attention. These only point at work: upkeep rebuilds them from the channels."""

from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store.connection import Store, key

_OWNER = "timetables"


@dataclass(frozen=True, slots=True)
class Timetable:
    """One time for each channel."""

    name: str

    async def put(self, store: Store, channel: Channel, time: datetime | None) -> None:
        """Set or clear a channel's time."""
        if time is None:
            await store.call("ZREM", key(_OWNER, self.name), str(channel))
        else:
            await store.call("ZADD", key(_OWNER, self.name), stamp(time), str(channel))

    async def advance(self, store: Store, channel: Channel, time: datetime) -> None:
        """Bring a channel's time forward, if it has one that is later."""
        await store.call("ZADD", key(_OWNER, self.name), "XX", "LT", stamp(time), str(channel))

    async def due(self, store: Store, present: datetime) -> list[tuple[Channel, datetime]]:
        """The channels whose time has come, earliest first."""
        found = await store.call(
            "ZRANGEBYSCORE", key(_OWNER, self.name), "-inf", stamp(present), "WITHSCORES"
        )
        return [
            (Channel.parse(member.decode()), moment(score))
            for member, score in zip(found[::2], found[1::2], strict=True)
        ]

    async def move(
        self, store: Store, channel: Channel, seen: datetime, time: datetime | None
    ) -> bool:
        """Set or clear a channel's time, unless someone changed it since it was seen."""
        return bool(
            await store.run(
                "reschedule",
                _OWNER,
                self.name,
                str(channel),
                stamp(seen),
                stamp(time) if time else "",
            )
        )


DIGESTS = Timetable("digests")
UPKEEP = Timetable("upkeep")


def outbox(platform: str) -> Timetable:
    """The channels that have posts to send or to correct."""
    return Timetable(f"outbox:{platform}")
