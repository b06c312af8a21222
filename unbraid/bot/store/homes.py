"""Whose Homes show people's words, and until when they may."""

from datetime import datetime

from unbraid.bot.contract.events import Space
from unbraid.bot.contract.times import stamp
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key


async def note_shown(store: Store, space: Space, person: str, until: datetime) -> None:
    """Call it before the words are shown, so that they are cleared whatever happens next."""
    await store.call("ZADD", key(space, "homes"), stamp(until), person)


async def due(store: Store, space: Space, present: datetime) -> list[str]:
    """The people whose Homes are to be cleared."""
    people = await store.call("ZRANGEBYSCORE", key(space, "homes"), "-inf", stamp(present))
    return [person.decode() for person in people]


async def is_due(store: Store, space: Space, person: str, present: datetime) -> bool:
    """Whether the person has been shown nothing since that fell due."""
    until = await store.call("ZSCORE", key(space, "homes"), person)
    return until is not None and float(until) <= stamp(present)


async def note_cleared(store: Store, space: Space, person: str, present: datetime) -> None:
    """Unless they have been shown more meanwhile."""
    if await is_due(store, space, person, present):
        await store.call("ZREM", key(space, "homes"), person)
