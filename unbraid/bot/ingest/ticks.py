"""Whose ticks and eyes count: no bot's, and a tick of the channel's staff for more than others'.

Each needs its person looked up on the platform, which a crowd of them must not hold up.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel, Reacted
from unbraid.bot.contract.pace import Chore, in_background
from unbraid.bot.contract.platform import Platform, PlatformError, StoreUnavailableError
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.store import Store, held
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.staff import read_staff
from unbraid.bot.telemetry import metrics
from unbraid.core.message import Message, Reaction

# Slack wants an event acknowledged within three seconds.
_EVENT_PATIENCE = 1.0
_CROWD_PATIENCE = 2.0
_CROWD = 10


def _needs_person(reaction: Reaction) -> bool:
    return bool(reaction.person and reaction.count) and (reaction.is_tick or reaction.is_eyes)


async def _judge(
    store: Store,
    platform: Platform,
    channel: Channel,
    reactions: Collection[Reaction],
    patience: float | None,
) -> dict[Reaction, Reaction]:
    """What each counts as, if its person was found. A bot's has a count of 0."""
    people = {reaction.person for reaction in reactions}
    if not people:
        return {}
    standings = await platform.standings(channel, people, patience)
    staff = await read_staff(store, channel)
    judged = {}
    for reaction in reactions:
        if standing := standings.get(reaction.person):
            is_staff = staff.includes(reaction.person, standing) and not standing.is_bot
            closes = reaction.is_tick and is_staff
            judged[reaction] = replace(reaction, by_manager=closes, count=int(not standing.is_bot))
    return judged


class LiveTicks:
    """Stores each reaction at once, and again if its person turns out to be staff or a bot."""

    def __init__(
        self, store: Store, platform: Platform, write: Callable[[Reacted], Awaitable[None]]
    ) -> None:
        self._store = store
        self._platform = platform
        self._write = write
        # By channel and message: the reactions that wait, and the one task that looks them up.
        self._waiting: dict[tuple[Channel, str], list[Reacted]] = {}
        self._lookups: dict[tuple[Channel, str], asyncio.Task[None]] = {}
        self._tasks = Tasks()

    async def take(self, event: Reacted) -> None:
        """Return once Redis holds the reaction and, unless that is slow, what it counts as."""
        await self._write(event)
        if not _needs_person(event.reaction):
            return
        place = (event.channel, event.message)
        self._waiting.setdefault(place, []).append(event)
        if place not in self._lookups:
            self._lookups[place] = self._tasks.start(self._look_up_all(place))
        await asyncio.wait([self._lookups[place]], timeout=_EVENT_PATIENCE)

    async def drain(self) -> None:
        """Give up on those that still wait. The next reading of history brings them."""
        await self._tasks.drain(0)

    async def _look_up_all(self, place: tuple[Channel, str]) -> None:
        """Only the first hurry, so that a crowd at one message holds up no tick at another."""
        chore = Chore(waiters=1)
        try:
            while events := self._waiting.pop(place, None):
                with in_background(chore):
                    await self._look_up(place[0], events)
                chore = Chore()
        finally:
            del self._lookups[place]

    async def _look_up(self, channel: Channel, events: Sequence[Reacted]) -> None:
        reactions = [event.reaction for event in events]
        try:
            judged = await _judge(self._store, self._platform, channel, reactions, None)
            for event in events:
                if (reaction := judged.get(event.reaction, event.reaction)) != event.reaction:
                    await self._write(replace(event, reaction=reaction))
        except (PlatformError, StoreUnavailableError, *STORE_ERRORS) as error:
            metrics.report("intake", error, "a tick counts as staff's once history is read again")


async def with_ticks_judged(
    store: Store, platform: Platform, channel: Channel, messages: Sequence[Message]
) -> list[Message]:
    """Messages from history, without bots' ticks and eyes, and with the staff's ticks marked.

    A crowd may be neither all named nor all found in time. Staff who are known to have ticked
    its message then stay.
    """
    of_few: set[Reaction] = set()
    of_crowds: set[Reaction] = set()
    crowded = []
    for message in messages:
        marks = [each for each in message.reactions if each.is_tick or each.is_eyes]
        is_crowded = sum(each.count for each in marks) > _CROWD
        (of_crowds if is_crowded else of_few).update(filter(_needs_person, marks))
        if is_crowded:
            crowded.append(message.id)
    judged = await _judge(store, platform, channel, of_crowds, _CROWD_PATIENCE)
    judged |= await _judge(store, platform, channel, of_few, None)
    stored = await held.with_reactions(store, channel, crowded)

    revised = []
    for message in messages:
        reactions = [judged.get(each, each) for each in message.reactions]
        if message.id in stored:
            reactions = _with_known_staff(reactions, stored[message.id], judged)
        revised.append(replace(message, reactions=tuple(each for each in reactions if each.count)))
    return revised


def _with_known_staff(
    reactions: list[Reaction], stored: Message, judged: Collection[Reaction]
) -> list[Reaction]:
    """The held ticks of staff that history leaves in doubt, in place of its own."""
    for tick in stored.reactions:
        plain = Reaction(tick.emoji, tick.person)
        has_unnamed = any(each.emoji == tick.emoji and not each.person for each in reactions)
        is_in_doubt = plain not in judged and (plain in reactions or has_unnamed)
        if tick.by_manager and tick.person and is_in_doubt:
            reactions = [*(each for each in reactions if each != plain), tick]
    return reactions
