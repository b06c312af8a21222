"""How much of what matters in somebody's own channel is on the first screen of their catch-up.

    python -m benchmarks.catch_up OWN BUSY      # folders of labelled chats

Each chat of OWN in turn is the channel of someone who wrote there once and then went away. They
also belong to all the chats of BUSY. The whole service runs against the Slack stand-in, so a screen
holds what Slack has room for.
"""

import argparse
import asyncio
import json
import tempfile
from datetime import timedelta
from pathlib import Path

import redis

import unbraid
from tests.scenarios.stage import Bot, addresses
from tests.standins import ago, stand_in
from tests.standins.base import StandIn
from tests.standins.model import Channel, Said
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.core.engine.engine import Engine

_LONGEST = timedelta(days=6)


def replay(chat: StandIn, room: Channel, file: Path) -> dict[str, Said]:
    """The chat ends an hour ago, and is hurried if it is longer than a catch-up goes back."""
    messages = unbraid.read_chat(file).messages
    end, last = ago(hours=1), messages[-1].time
    pace = min(1.0, _LONGEST / (last - messages[0].time))
    people = {message.author: message for message in messages}
    people = {name: chat.person(name, bot=message.bot) for name, message in people.items()}
    said: dict[str, Said] = {}
    for message in messages:
        thread = said.get(message.thread) if message.in_thread else None
        time = end - (last - message.time) * pace
        text = message.text[:3000]
        said[message.id] = chat.say(room, people[message.author], text, at=time, thread=thread)
    return said


async def measure(url: str, engine: Engine, own: Path, busy: list[Path]) -> tuple[int, int]:
    """How many of the items of importance 3 are on the first screen, and how many there are."""
    async with stand_in("slack", rate_limits=False) as chat, Bot(chat, url, engine, Path()) as bot:
        reader = chat.person("Reader")
        room = chat.channel("team", [reader])
        with chat.held():  # It is all read from history.
            chat.say(room, reader, "See you all next week.", at=ago(days=6, hours=12))
            said = replay(chat, room, own)
            for file in busy:
                replay(chat, chat.channel(file.stem, [reader]), file)
        await bot.start()
        for channel in list(chat.channels.values()):
            await bot.at_rest(channel)
        answer = await chat.command(room, reader, "catchup")
    print(answer.text, end="\n\n")
    shown, found, wanted = set(addresses(answer.screen)), 0, 0
    for line in own.with_suffix(".items").read_text().splitlines():
        label = json.loads(line)
        if label["importance"] == 3:
            wanted += 1
            found += any(chat.link(said[each]) in shown for each in label["opening"])
    return found, wanted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("own", type=Path)
    parser.add_argument("busy", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    engine = Engine.load(encoder=options.encoder, device="cpu")
    busy = sorted(options.busy.glob("*.jsonl"))
    with tempfile.TemporaryDirectory() as folder, private_redis(Path(folder), durable=False) as url:
        for own in sorted(options.own.glob("*.jsonl")):
            redis.Redis.from_url(url).flushall()
            found, wanted = asyncio.run(measure(url, engine, own, busy))
            print(f"{own.stem}: {found} of {wanted} on the first screen", flush=True)


if __name__ == "__main__":
    main()
