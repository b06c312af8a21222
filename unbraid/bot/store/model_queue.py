"""Which channels a language model is to read, and the daily budget that bounds it."""

from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import REMINDER
from unbraid.bot.contract.times import now
from unbraid.bot.store import schedules
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.timetables import MODEL

_OWNER = "model"
# It outlasts the week between two digests that draw on a channel.
ASKED_FOR = timedelta(days=8)
# A stretch is read once its last message is this old.
MODEL_PAUSE = timedelta(minutes=5)
_TWO_DAYS = 2 * 86_400


async def note_asked(store: Store, channel: Channel) -> None:
    """Somebody asked about a channel, or a digest drew on it."""
    await store.call("SET", key(channel, "model_asked"), 1, "EX", int(ASKED_FOR.total_seconds()))
    await MODEL.put_by(store, channel, now())


async def is_wanted(store: Store, channel: Channel) -> bool:
    """Whether a channel was asked about lately, or has a digest."""
    if await store.call("EXISTS", key(channel, "model_asked")):
        return True
    return any(each.slot != REMINDER for each in await schedules.read_schedules(store, channel))


async def begin_turn(store: Store, channel: Channel, seconds: float) -> bool:
    """Keep other workers from asking the model about a channel. It holds up nothing else."""
    name = key(channel, "model_turn")
    return bool(await store.call("SET", name, 1, "NX", "PX", int(1000 * seconds)))


async def end_turn(store: Store, channel: Channel) -> None:
    """Let other workers have it."""
    await store.call("DEL", key(channel, "model_turn"))


async def spend(store: Store, day: datetime, tokens: int) -> int:
    """Add to the tokens of a day in UTC, or give some back, and return their sum."""
    name = key(_OWNER, "spent", f"{day:%Y-%m-%d}")
    await store.call("SET", name, 0, "NX", "EX", _TWO_DAYS)
    spent: int = await store.call("INCRBY", name, tokens)
    return spent


async def spent_today(store: Store) -> int:
    """By all workers, for all workspaces and servers."""
    return int(await store.call("GET", key(_OWNER, "spent", f"{now():%Y-%m-%d}")) or 0)


async def note_problem(store: Store, problem: str | None) -> None:
    """Why the last stretch was not read, if it was not. Give no chat text."""
    if problem:
        await store.call("SET", key(_OWNER, "problem"), problem, "EX", _TWO_DAYS)
    else:
        await store.call("DEL", key(_OWNER, "problem"))


async def read_problem(store: Store) -> str:
    """What `note_problem` was last told, or nothing."""
    problem: bytes = await store.call("GET", key(_OWNER, "problem")) or b""
    return problem.decode()


async def note_disagreement(store: Store, channel: Channel) -> None:
    """Count an answer that went unused as it disagreed with the learned reader."""
    name = key(channel, "model_disagreed")
    await store.call("SET", name, 0, "NX", "EX", int(ASKED_FOR.total_seconds()))
    await store.call("INCR", name)


async def count_disagreements(store: Store, channel: Channel) -> int:
    """Those of the last eight days at most."""
    return int(await store.call("GET", key(channel, "model_disagreed")) or 0)
