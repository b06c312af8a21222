"""When each channel next needs attention. These only point at work, and upkeep rebuilds them."""

from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.keys import key

_OWNER = "timetables"


@dataclass(frozen=True, slots=True)
class Timetable:
    """One time for each channel."""

    name: str
    platform: str = ""

    async def put(self, store: Store, channel: Channel, time: datetime | None) -> None:
        """Set or clear a channel's time."""
        if time is None:
            await store.call("ZREM", self._key, str(channel))
        else:
            await self._run(store, "set_time", stamp(time), str(channel))

    async def advance(self, store: Store, channel: Channel, time: datetime) -> None:
        """Bring a channel's time forward, if it has one that is later."""
        await self._run(store, "set_time", "XX", "LT", stamp(time), str(channel))

    async def put_by(self, store: Store, channel: Channel, time: datetime) -> None:
        """Set a channel's time, unless it has one that is earlier."""
        await self._run(store, "set_time", "LT", stamp(time), str(channel))

    async def due(self, store: Store, present: datetime) -> list[tuple[Channel, datetime]]:
        """The channels whose time has come, earliest first."""
        found = await store.call("ZRANGEBYSCORE", self._key, "-inf", stamp(present), "WITHSCORES")
        pairs = zip(found[::2], found[1::2], strict=True)
        return [(Channel.parse(member.decode()), moment(score)) for member, score in pairs]

    async def move(
        self, store: Store, channel: Channel, seen: datetime, time: datetime | None
    ) -> bool:
        """Set or clear a channel's time, unless someone changed it since it was seen."""
        new_time = stamp(time) if time else ""
        return await self._run(store, "reschedule", str(channel), stamp(seen), new_time)

    @property
    def _key(self) -> str:
        return key(_OWNER, self.name, self.platform)

    async def _run(self, store: Store, script: str, *arguments: Argument) -> bool:
        done = await scripts.run(
            store, script, _OWNER, self.name, *arguments, subject=self.platform
        )
        return bool(done)


DIGESTS = Timetable("digests")
UPKEEP = Timetable("upkeep")
MODEL = Timetable("model")


def outbox(platform: str) -> Timetable:
    """The channels that have posts to send or to correct."""
    return Timetable("outbox", platform)
