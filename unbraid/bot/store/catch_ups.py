"""Where each person's catch-up stands."""

from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Space
from unbraid.bot.contract.times import moment, stamp
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import pack_fields, unpack_fields


@dataclass(frozen=True, slots=True)
class CatchUpState:
    """What is remembered of one person's catch-ups.

    Attributes:
        open_since: The start of a period that they have begun to read, and not finished.
        previous: The start and end of the last period that they finished.
        added: The ids of the channels that they asked to follow.
        muted: The ids of those that they asked to leave out.
    """

    open_since: datetime | None = None
    previous: tuple[datetime, datetime] | None = None
    added: tuple[str, ...] = ()
    muted: tuple[str, ...] = ()


async def read_state(store: Store, space: Space, person: str) -> CatchUpState:
    """The state of anybody, known or not."""
    record = await store.call("HGET", key(space, "catch_ups"), person)
    return unpack_fields(CatchUpState, record) if record else CatchUpState()


async def save_state(store: Store, space: Space, person: str, state: CatchUpState) -> None:
    """Replace a person's state."""
    await store.call("HSET", key(space, "catch_ups"), person, pack_fields(state))


async def read_mark(store: Store, space: Space, person: str) -> datetime | None:
    """Up to when a person has marked everything as read."""
    found = await store.call("HGET", key(space, "caught_up"), person)
    return moment(found) if found else None


async def save_mark(store: Store, space: Space, person: str, time: datetime) -> None:
    """Let the person's next catch-up start no earlier than a time."""
    await store.call("HSET", key(space, "caught_up"), person, stamp(time))
