"""Two floods in one channel, what they cost Redis, and how long another channel waits meanwhile."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from benchmarks.service import watching
from benchmarks.service.installation import Installation
from benchmarks.service.traffic import Room
from tests.standins import until
from unbraid.bot.contract.times import now
from unbraid.bot.store import ingest, queue

_IN_FLIGHT = 200


class Floods:
    """Each goes to a room of its own, while somebody asks `/untangle` in the quiet one."""

    def __init__(self, installation: Installation, quiet: Room):
        self._store, self._quiet = installation.store, quiet
        self._rng = random.Random(0)

    async def alerts(self, room: Room, count: int) -> None:
        """A bot's similar messages pile up, one more comes, and then they all expire."""
        pager = room.chat.person("Pager", bot=True)

        def alert() -> watching.Sent:
            host, used = self._rng.randrange(40), self._rng.randrange(90, 100)
            text = (
                f"[FIRING] DiskAlmostFull on db-{host}.prod: /var/lib is {used}% full, see runbook"
            )
            return room, room.chat.say(room.channel, pager, text).id

        for _ in range(count // _IN_FLIGHT):
            sent = [alert() for _ in range(_IN_FLIGHT)]
            await watching.until_stored(self._store, sent[-1])
        await queue.settle(self._store, room.id)

        async with self._measured(f"one alert after {count:,}", asking=False):
            await watching.until_stored(self._store, alert())
            await queue.settle(self._store, room.id)
        async with self._measured(f"{count:,} alerts expire"):
            room.channel.messages.clear()  # Or history would bring them back, as they are new.
            await ingest.expire(self._store, room.id, now() + timedelta(days=31), 30)
            await queue.settle(self._store, room.id)

    async def reactions(self, room: Room, count: int) -> None:
        """Everybody cheers one message."""
        said = room.channel.messages[room.say().id]
        fans = [room.chat.person(f"Fan {number}") for number in range(count)]
        await watching.until_stored(self._store, (room, room.say().id))
        await queue.settle(self._store, room.id)

        async with self._measured(f"{count:,} reactions on one message"):
            for start in range(0, count, _IN_FLIGHT):
                for fan in fans[start : start + _IN_FLIGHT]:
                    room.chat.react(said, fan, "👍")
                await watching.until_stored(self._store, (room, room.say().id))

    @asynccontextmanager
    async def _measured(self, label: str, *, asking: bool = True) -> AsyncIterator[None]:
        store, waits = self._store, []

        async def ask() -> None:
            while asking:
                waits.append(await self._quiet.untangle(""))
                await asyncio.sleep(0.5)

        await store.call("CONFIG SET", "slowlog-log-slower-than", 500, "slowlog-max-len", 100_000)
        await store.call("SLOWLOG RESET")
        before = await store.call("INFO", "everything")
        asker = asyncio.create_task(ask())
        yield
        after = await store.call("INFO", "everything")
        await until(lambda: waits or not asking)
        asker.cancel()

        written = after["aof_current_size"] - before["aof_current_size"]
        scripts = after["cmdstat_evalsha"]["usec"] - before["cmdstat_evalsha"]["usec"]
        longest = max((each["duration"] for each in await store.call("SLOWLOG GET", -1)), default=0)
        waited = f"; /untangle elsewhere took up to {max(waits):.2f} s" if waits else ""
        print(
            f"{label}: {written / 1000:,.0f} kB written, {scripts / 1000:,.0f} ms in scripts, "
            f"the longest command {longest / 1000:.0f} ms{waited}",
            flush=True,
        )
