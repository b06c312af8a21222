"""The soak: each process's memory under steady use.

    python -m benchmarks.service.soak [--minutes 20]

Every ten seconds, 200 messages with their edits and deletions arrive in four of 20 channels, on
both platforms, and someone asks `/untangle`. A digest falls due each minute, and the sockets are
dropped every five. The exit status is 1 if a process ends, or if its memory is over 5% higher in
the last quarter than in the second.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from datetime import timedelta

from benchmarks.service import verdict
from benchmarks.service.installation import installed
from benchmarks.service.processes import megabytes
from benchmarks.service.traffic import Cast, Room, made_up, script
from tests.standins import stand_in, until
from unbraid.bot.contract.times import now
from unbraid.bot.store import schedules

_CHANNELS = 20
_BEAT_SECONDS = 10
_DIGEST_PERIOD = timedelta(minutes=4)
_GROWTH_ALLOWED = 1.05


async def soak(minutes: float) -> bool:
    rng, lines, beats = random.Random(0), made_up(10_000, 0), int(minutes * 60 / _BEAT_SECONDS)
    async with (
        stand_in("slack", rate_limits=False) as slack,
        stand_in("discord", rate_limits=False) as discord,
    ):
        casts = (Cast(slack, lines), Cast(discord, lines))
        rooms = [
            Room(casts[at % 2], f"room-{at}", script(lines, 500 * at)) for at in range(_CHANNELS)
        ]
        async with installed((slack, discord), {}) as installation:
            start, memory = time.monotonic(), {each.role: [] for each in installation.processes}
            for at, room in enumerate(rooms, 1):
                due = now() + timedelta(minutes=minutes * at / (_CHANNELS + 1))
                schedule = room.digest(room, due - _DIGEST_PERIOD, due)
                await schedules.save_schedule(installation.store, room.id, schedule)
            for beat in range(1, beats + 1):
                await until(lambda: slack.connected and discord.connected)
                for room in (busy := rng.sample(rooms, 4)) * 50:
                    room.stir(rng)
                await busy[0].untangle("list 200")
                if beat % 30 == 15:
                    slack.drop_sockets()
                    discord.drop_sockets()
                await asyncio.sleep(start + beat * _BEAT_SECONDS - time.monotonic())
                for each in installation.processes:
                    memory[each.role].append(megabytes(each.process))
            amiss = await verdict.stored_faults(installation.store, rooms)
            amiss["crashes"] = len(installation.crashes)
            posts = sum(len(room.chat.posts(room.channel)) for room in rooms)

    print(
        f"{beats * 200:,} messages, {beats} commands and {posts} digests "
        f"in {minutes:g} minutes; amiss: {dict(+amiss)}"
    )
    is_flat = True
    for role, readings in memory.items():
        quarters = [
            statistics.median(readings[at * beats // 4 : (at + 1) * beats // 4]) for at in range(4)
        ]
        print(
            f"{role}: {', '.join(f'{each:.1f}' for each in quarters)} MB by quarter; "
            f"at most {max(readings):.1f}"
        )
        is_flat &= quarters[3] <= _GROWTH_ALLOWED * quarters[1]
    return is_flat and not +amiss


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=20)
    sys.exit(not asyncio.run(soak(parser.parse_args().minutes)))


if __name__ == "__main__":
    main()
