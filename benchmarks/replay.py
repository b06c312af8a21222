"""Replay chats through each platform's stand-in, and compare the grouping with that of a file.

    python -m benchmarks.replay CHAT.jsonl [CHAT.jsonl ...] [--platform slack] [--history] [--show]

Times are moved up to now, authors become display names and notices are left out. The messages go
through the real SDK, a real Redis and the worker: live, or with `--history` by backfill. The exit
status is 1 if any grouping differs.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from typer.testing import CliRunner

from tests.scenarios.stage import Bot, in_an_hour
from tests.standins import PLATFORMS, stand_in
from tests.standins.replaying import grouping_of, replay
from unbraid.adapters.files import read_chat
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.cli.main import app
from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message, Placement

LONGEST_DAYS = 3650


def untangle_file(messages: list[Message], path: Path) -> set[frozenset[str]]:
    """Write the messages in the chat format, and read the command's output."""
    records = ({**asdict(message), "time": message.time.isoformat()} for message in messages)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    arguments = ["untangle", str(path), "--format", "jsonl", "--encoder", "static"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return grouping_of(Placement(**json.loads(line)) for line in result.stdout.splitlines())


async def show_answers(chat, bot: Bot, channel) -> None:
    reader = chat.person("Reader", admin=True)
    chat.join(channel, reader)
    listed = await chat.command(channel, reader)
    answers = [listed, *([await chat.click(listed, "1. ")] if listed.screen.controls else [])]
    answers += [await chat.command(channel, reader, text) for text in ("unanswered", "catchup")]
    await chat.command(channel, reader, f"digest daily {in_an_hour()}")
    await bot.pass_time(channel, hours=3)
    for shown in (*answers, *chat.posts(channel)):
        print(
            f"\n{shown.screen.text}\n"
            f"{[control.label for control in shown.screen.controls if not control.menu]}"
        )


async def compare(
    platform: str, path: Path, engine: Engine, folder: Path, options: argparse.Namespace
) -> bool:
    with private_redis(folder, durable=False) as url:
        async with (
            stand_in(platform, rate_limits=False) as chat,
            Bot(chat, url, engine, folder) as bot,
        ):
            bot.configure(
                retention_days=LONGEST_DAYS, backfill_days=LONGEST_DAYS, backfill_messages=10**6
            )
            if not options.history:
                await bot.start()
            with chat.held() if options.history else nullcontext():
                channel, messages = await replay(chat, "replay", read_chat(path).messages)
            if options.history:
                await bot.start()
                await chat.command(channel, chat.person("Asker"))
            found = await bot.grouping(channel)
            if options.show:
                await show_answers(chat, bot, channel)
    expected = untangle_file(messages, folder / "chat.jsonl")
    same = sum(map(len, found & expected))
    print(
        f"{path.name} on {platform}: {same} of {len(messages)} messages in identical conversations "
        f"({len(found)} in the bot, {len(expected)} in the file); "
        f"{len(chat.refusals)} refusals, {len(chat.pings)} pings",
        flush=True,
    )
    return found == expected and not chat.refusals and not chat.pings


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chats", nargs="+", type=Path)
    parser.add_argument("--platform", choices=PLATFORMS, help="only this one")
    parser.add_argument("--history", action="store_true", help="add the bot after the chat")
    parser.add_argument("--show", action="store_true", help="print the answers and a digest")
    options, engine, agreed = parser.parse_args(), Engine.load(), []
    for path in options.chats:
        for platform in [options.platform] if options.platform else PLATFORMS:
            with tempfile.TemporaryDirectory() as folder:
                agreed.append(asyncio.run(compare(platform, path, engine, Path(folder), options)))
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
