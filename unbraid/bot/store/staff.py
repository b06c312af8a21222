"""Who a channel's staff are."""

from collections.abc import Collection
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform, Standing
from unbraid.bot.store.connection import Store
from unbraid.bot.store.state import read_state

# It stands before the id of a role or a user group.
GROUP = "&"
_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Staff:
    """The people and groups that a channel has named. With none, those who manage it."""

    named: tuple[str, ...]

    def includes(self, person: str, standing: Standing | None) -> bool:
        """Without their standing, only someone who is named in person is staff."""
        if person in self.named or standing is None:
            return person in self.named
        if not self.named:
            return standing.manages
        return any(GROUP + group in self.named for group in standing.groups)


async def read_staff(store: Store, channel: Channel) -> Staff:
    """The staff of any channel, known or not."""
    return Staff((await read_state(store, channel)).staff)


async def is_staff(store: Store, platform: Platform, channel: Channel, person: str) -> bool:
    """Whether a person may act as staff. False when unsure."""
    staff = await read_staff(store, channel)
    if not staff.named:
        return await platform.can_manage(channel, person)
    standings = await platform.standings(channel, [person])
    return staff.includes(person, standings.get(person))


async def staff_among(
    store: Store, platform: Platform, channel: Channel, people: Collection[str]
) -> set[str]:
    """Those of some people who are found to be staff in good time. It is no check of access."""
    staff = await read_staff(store, channel)
    standings = await platform.standings(channel, people, _PATIENCE_SECONDS)
    return {person for person in people if staff.includes(person, standings.get(person))}
