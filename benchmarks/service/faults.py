"""The fault run: messages flow through both platforms while everything that can fail does.

    python -m benchmarks.service.faults [--seeds 1 2 3] [--redis KIND] [--calm] [--without NAME]

A seed fixes the traffic, the order of the faults and their targets; the machine's timing does the
rest. The expected conversations are the engine's on what stands in each channel at the end, which a
run with `--calm` gives too. The exit status is 1 if anything is amiss.
"""

import argparse
import asyncio
import logging
import random
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from benchmarks.service import verdict
from benchmarks.service.installation import Installation, RedisKind, installed
from benchmarks.service.mishaps import KINDS, LEASE_SECONDS, Mishaps
from benchmarks.service.safeguards import SAFEGUARDS
from benchmarks.service.traffic import Cast, Room, made_up, script
from benchmarks.service.verdict import Digest
from tests.servers import PASSWORD
from tests.standins import PLATFORMS, Faults, StandIn, stand_in
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import schedules
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.core.engine.engine import Engine

CHANCES = {
    "repeat_event": 0.03,
    "delay_event": 0.05,
    "too_many_requests": 0.02,
    "server_error": 0.02,
}
_SETTINGS = {"UNBRAID_LEASE_SECONDS": str(LEASE_SECONDS), "UNBRAID_LOG_LEVEL": "DEBUG"}
_DIGESTS_EACH = 2
_BEAT = 50


@dataclass(frozen=True)
class Plan:
    """`rounds` is how often each mishap strikes. `patience` is the seconds to come to rest."""

    seed: int = 1
    messages: int = 20_000
    channels: int = 50
    rate: float = 500
    rounds: int = 2
    calm: bool = False
    copies: int = 2
    redis: RedisKind = "replicated"
    without: str | None = None
    patience: float = 180


@dataclass(frozen=True)
class Result:
    """`amiss` is empty after a sound run."""

    amiss: Counter
    struck: Counter
    digests: int
    conversations: int
    seconds_to_rest: float
    logs: str


async def run(plan: Plan, engine: Engine) -> Result:
    async with AsyncExitStack() as stack:
        chats = [
            await stack.enter_async_context(
                stand_in(name, faults=Faults(plan.seed), rate_limits=False)
            )
            for name in PLATFORMS
        ]
        rooms, digests = _furnish(plan, *chats)
        settings = _SETTINGS | {"UNBRAID_ENCODER": engine.encoder.name}
        installation = await stack.enter_async_context(
            installed(chats, settings, copies=plan.copies, redis=plan.redis, without=plan.without)
        )
        await _schedule(plan, installation, digests)
        for chat in () if plan.calm else chats:
            vars(chat.faults).update(CHANCES, drop_after_post=0.2)
            for name in (*CHANCES, "drop_after_post"):
                chat.faults.force(name)

        mishaps = Mishaps(installation, chats, [room.id for room in rooms], plan.seed)
        await _flow(plan, rooms, mishaps)
        ended = time.monotonic()
        amiss = await _come_to_rest(plan, installation, rooms, digests)
        seconds = time.monotonic() - ended

        expected = {
            room: await asyncio.to_thread(engine.untangle, room.in_order()) for room in rooms
        }
        if not amiss["work unfinished"]:
            amiss += await verdict.placement_faults(installation.store, expected)
        tokens = [
            value
            for chat in chats
            for name, value in chat.environment.items()
            if name.endswith("TOKEN")
        ]
        amiss["leaks in the logs"] = verdict.leaks(installation.logs, rooms, [PASSWORD, *tokens])
        amiss["crashes"] = len(installation.crashes)
        amiss["pings"] = sum(len(chat.pings) for chat in chats)
        conversations = sum(
            len({each.conversation for each in placements}) for placements in expected.values()
        )
        struck = sum((chat.faults.fired for chat in chats), mishaps.struck)
        return Result(+amiss, struck, len(digests), conversations, seconds, installation.logs)


def _furnish(plan: Plan, slack: StandIn, discord: StandIn) -> tuple[list[Room], list[Digest]]:
    """Half the channels on Slack, and the rest on one Discord server for each shard."""
    # They are minutes on Slack. These run out in an outage, so events are lost for good.
    slack.sockets.retry_delays = (0, 1, 2)
    # Discord's own guard against a double post lapses within minutes, so it is left out.
    discord.nonce_seconds = 0
    guilds = [discord.space, *(discord.server(f"server {at}").id for at in range(1, plan.copies))]
    lines = made_up(plan.messages, plan.seed)
    casts = (Cast(slack, lines), Cast(discord, lines))
    rooms = []
    for at in range(plan.channels):
        space = guilds[at // 2 % len(guilds)] if at % 2 else slack.space
        rooms.append(
            Room(
                casts[at % 2], f"room-{at}", script(lines, at * len(lines) // plan.channels), space
            )
        )
    digests = []
    for room in rooms:
        near = [each for each in rooms if each.id.space == room.id.space]
        digests += [
            (room, near[near.index(room) - step]) for step in range(min(_DIGESTS_EACH, len(near)))
        ]
    return rooms, digests


async def _schedule(plan: Plan, installation: Installation, digests: Sequence[Digest]) -> None:
    """Each channel opens with a question, so that no digest is empty.

    They fall due while the messages flow.
    """
    rng, start = random.Random(plan.seed), now() - timedelta(seconds=1)
    for source, target in digests:
        if not source.messages:
            source.ask("Why does the invoice export drop the last row?")
        due = now() + timedelta(seconds=rng.uniform(0.1, 1) * plan.messages / plan.rate)
        await schedules.save_schedule(
            installation.store, source.id, source.digest(target, start, due)
        )


async def _flow(plan: Plan, rooms: Sequence[Room], mishaps: Mishaps) -> None:
    """The messages wait while a mishap does, so that a slow machine is spared none."""
    rng = random.Random(plan.seed)
    kinds = [
        (kind, number)
        for number in range(0 if plan.calm else plan.rounds)
        for kind in rng.sample(KINDS[plan.redis], len(KINDS[plan.redis]))
    ]
    places = {
        int((at + rng.uniform(0.5, 1)) * plan.messages / (len(kinds) + 1)): each
        for at, each in enumerate(kinds)
    }
    moment = time.monotonic()
    async with asyncio.TaskGroup() as striking:
        for count in range(plan.messages):
            if count in places:
                striking.create_task(mishaps.strike(*places[count], begun := asyncio.Event()))
                await begun.wait()
                moment = time.monotonic()
            rng.choice(rooms).stir(rng)
            moment += 1 / plan.rate
            if count % _BEAT == 0:
                await asyncio.sleep(moment - time.monotonic())


async def _come_to_rest(
    plan: Plan, installation: Installation, rooms: Sequence[Room], digests: Sequence[Digest]
) -> Counter:
    """Wait until the service has put all right, or patience ends. Give what is still amiss."""
    deadline, store = time.monotonic() + plan.patience, installation.store
    while True:
        await asyncio.sleep(2)
        is_late = time.monotonic() > deadline
        with suppress(*(() if is_late else STORE_ERRORS)):
            if await verdict.unfinished(store, rooms) and not is_late:
                continue
            amiss = await verdict.stored_faults(store, rooms) + verdict.post_faults(digests)
            amiss["work unfinished"] = await verdict.unfinished(store, rooms)
            if is_late:
                await verdict.log_unfinished(store, rooms)
            if is_late or set(+amiss) <= {"posts doubled"}:
                return amiss


def _listed(counts: Counter) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in sorted(counts.items()))
        or "none"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--messages", type=int, default=Plan.messages)
    parser.add_argument("--channels", type=int, default=Plan.channels)
    parser.add_argument(
        "--patience", type=float, default=Plan.patience, help="seconds allowed for coming to rest"
    )
    parser.add_argument("--redis", choices=KINDS, default=Plan.redis)
    parser.add_argument("--calm", action="store_true", help="no faults")
    parser.add_argument("--without", choices=SAFEGUARDS, help="switch a safeguard off")
    parser.add_argument("--logs", type=Path, help="a folder for the run's log and the processes'")
    options = vars(parser.parse_args())
    seeds, logs, settings, failed = options.pop("seeds"), options.pop("logs"), Settings(), False
    if options["redis"] == "private":
        options["copies"] = 1
    if logs:
        logging.basicConfig(filename=logs / "run.log", format="%(asctime)s %(message)s")
        logging.getLogger(__package__).setLevel(logging.INFO)
    engine = Engine.load(model=settings.model, device=settings.device)
    for seed in seeds:
        result = asyncio.run(run(Plan(seed, **options), engine))
        print(f"seed {seed}: amiss: {_listed(result.amiss)}")
        print(f"  {result.conversations} conversations and {result.digests} digests expected")
        print(f"  at rest {result.seconds_to_rest:.0f} s after the last message and fault")
        print(f"  faults: {_listed(result.struck)}", flush=True)
        if logs:
            (logs / f"seed-{seed}.log").write_text(result.logs)
        failed |= bool(result.amiss)
    sys.exit(failed)


if __name__ == "__main__":
    main()
