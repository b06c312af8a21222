"""What crowds, many channels and a large forum cost at the stand-ins, with their rate limits on.

    python -m benchmarks.rate_limits [--scale 10] [ticks] [channels] [workspace] [forum]

A first backfill only sets the scene, so it has no limits, or its result is stored directly.
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from tests.adapters.rig import Rig
from tests.scenarios.stage import Bot, Team, in_an_hour
from tests.standins import StandIn, ago, stand_in, until
from tests.standins.model import Answer
from unbraid.bot.contract.events import Revision
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.store import ingest
from unbraid.bot.store.state import set_state
from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message

_PATIENCE = 3600
_LARGEST_PAGE = 999


@asynccontextmanager
async def _stage(platform: str, *, with_worker: bool = True) -> AsyncIterator[tuple[StandIn, Bot]]:
    engine = Engine.load(device="cpu") if with_worker else None
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        async with stand_in(platform) as chat, Bot(chat, url, engine, Path(folder)) as bot:
            yield chat, bot


async def _answered(chat: StandIn, answer: Answer) -> None:
    await until(lambda: answer.screens and not chat.is_progress(answer.screen), patience=_PATIENCE)


class _Measurement:
    """Counts the calls from now on."""

    def __init__(self, chat: StandIn) -> None:
        self._chat, self._began, self._cpu = chat, time.monotonic(), time.process_time()
        chat.calls.clear()
        chat.limits.hits, chat.limits.lifted = 0, False

    def report(self, what: str) -> None:
        spent = (
            f"{time.monotonic() - self._began:.1f} s, {time.process_time() - self._cpu:.1f} s CPU"
        )
        calls = f"{self._chat.limits.hits} rate-limited of {dict(self._chat.calls)}"
        print(f"{what}: {spent}, {calls}", flush=True)


async def ticks(scale: int) -> None:
    """A crowd ticks an announcement, and somebody asks in another channel."""
    for platform, size in (("slack", 300 * scale), ("discord", 1500 * scale)):
        async with _stage(platform) as (chat, bot):
            team, news = Team(chat), chat.channel("news")
            crowd = [chat.person(f"Fan{number}") for number in range(size)]
            notice = chat.say(news, team.admin, "The office is closed on Friday", at=ago(hours=1))
            await bot.start()
            await chat.command(team.room, team.ada, "queue")
            measurement = _Measurement(chat)
            for number, person in enumerate(crowd):
                chat.react(notice, person, "✅")
                if number % 50 == 0:  # The stand-in shares this process, and must not outrun it.
                    await bot.caught_up()
                if number == size // 2:
                    answer = chat.send_command(team.room, team.ada, "list")
            await bot.caught_up()
            await _answered(chat, answer)
            wait = answer.screen.shown_at - answer.asked_at
            measurement.report(f"{platform}, {size} ticks, answer in {wait:.1f} s")


async def channels(scale: int) -> None:
    """A search by a member of many private channels, and ten personal digests."""
    for size, readers in ((120 * scale, 1), (20 * scale, 10)):
        async with _stage("slack") as (chat, bot):
            people = [chat.person(f"Reader{number}") for number in range(readers)]
            rooms = [chat.channel(f"room{number}", people, private=True) for number in range(size)]
            chat.say(rooms[0], people[0], "Who has the kiln key?", at=ago(hours=1))
            chat.limits.lifted, chat.page_size = True, _LARGEST_PAGE
            bot.configure(slack_rate_scale=1000)
            await bot.start()
            for room in rooms:
                await until(lambda room=room: bot.is_read(room), patience=_PATIENCE)
            if readers == 1:
                measurement = _Measurement(chat)
                await _answered(chat, chat.send_command(rooms[0], people[0], "search kiln"))
                measurement.report(f"a search of {size} channels")
                continue
            for person in people:
                await chat.command(rooms[0], person, f"dm daily {in_an_hour()}")
            measurement = _Measurement(chat)
            bot.move_clock(hours=3)
            for person in people:
                await until(lambda person=person: chat.direct_messages(person), patience=_PATIENCE)
            measurement.report(f"{readers} personal digests of {size} channels")


async def workspace(scale: int) -> None:
    """The check of who would read a digest of five channels, in a channel that has everybody."""
    async with stand_in("slack") as chat, Rig(chat).connected() as rig:
        chat.page_size = _LARGEST_PAGE
        people = [chat.person(f"P{number}") for number in range(10_000 * scale)]
        target = rig.id(chat.channel("general", people))
        sources = [rig.id(chat.channel(f"team{n}", people[n::50])) for n in range(5)]
        for turn in ("a digest", "its correction"):
            measurement = _Measurement(chat)
            allowed = await rig.platform.sources_within(target, sources)
            measurement.report(f"{turn} of {len(allowed)} channels among {len(people)} people")


async def forum(scale: int) -> None:
    """A restart with nothing missed, until answers no longer wait for history."""
    async with _stage("discord", with_worker=False) as (chat, bot):
        room, ada, size = chat.channel("help", forum=True), chat.person("Ada"), 2000 * scale
        held = []
        for number in range(size):
            days = 6 * (size - number) / size
            post = chat.open_post(
                room, ada, f"Pot {number}", "Why does it leak?", at=ago(days=days)
            )
            title = chat.threads[post.id].name
            own = {"thread": post.id, "author_name": ada.name, "title": title}
            held.append(Revision(Message(post.id, post.time, ada.id, post.text, **own)))
            if number < size - 1000:  # A server has at most 1,000 active threads.
                chat.archive(chat.threads[post.id], ago(days=days - 6000 / size))
        await ingest.put(bot.store, bot.id(room), held, bot.settings.retention_days)
        await set_state(bot.store, bot.id(room), read_from=ago(days=7), read_until=ago(seconds=0))
        measurement = _Measurement(chat)
        await bot.start()
        await until(lambda: bot.is_read(room), patience=_PATIENCE)
        measurement.report(f"a restart with {size} posts")
        await asyncio.sleep(60)
        measurement.report("a minute later")


def main() -> None:
    """Run the chosen measurements."""
    runs = {run.__name__: run for run in (ticks, channels, workspace, forum)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(runs))
    parser.add_argument("--scale", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.runs:
        asyncio.run(runs[name](arguments.scale))


if __name__ == "__main__":
    main()
