"""Taking people's words off the Homes that show them. The platform would keep a Home for ever.

One is cleared ten minutes after its last use. Until then it is watched, and is made anew if
anything that it quotes is edited or erased.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.contract.home import OVERVIEW
from unbraid.bot.contract.pace import in_background
from unbraid.bot.contract.platform import Platform, RefusedError, Request, Responder
from unbraid.bot.contract.tasks import Tasks, run_until_first_ends
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View, notice
from unbraid.bot.store import Store, homes, loading, removal
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.state import read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.witness import builders_used

SHOWN_FOR = timedelta(minutes=10)
_WATCH_SECONDS = 2.0
_CLEAR_SECONDS = 30.0
_CLEARED = notice("Choose Home to see what is waiting for you now.")
_UNWATCHED = notice("Unbraid cannot use its storage just now. Try again later, or use /untangle.")


@dataclass(frozen=True, slots=True)
class _Shown:
    """What a Home quotes, by channel, and a hash of how the store had all that."""

    request: Request
    quoted: Mapping[Channel, set[str]]
    state: int
    until: datetime


class Homes:
    """`act` answers a click, as `Service.act` does."""

    def __init__(
        self,
        store: Store,
        platform: Platform,
        act: Callable[[Request, str], Coroutine[Any, Any, None]],
    ) -> None:
        self._store = store
        self._platform = platform
        self._act = act
        self._shown: dict[Channel, _Shown] = {}
        self._tasks = Tasks()

    @contextmanager
    def watching(self, request: Request) -> Iterator[Request]:
        """The request to answer in a block. If it is from a Home, its answer is watched."""
        if not request.channel.recipient:
            yield request
            return
        with builders_used() as builders:

            async def before_showing() -> None:
                await self._note(request, builders)

            yield replace(request, responder=_NotingResponder(request.responder, before_showing))

    async def run(self) -> None:
        """Watch and clear until cancelled."""
        try:
            with in_background():
                await run_until_first_ends(
                    _repeat(self._renew_outdated, _WATCH_SECONDS),
                    _repeat(self._clear_unused, _CLEAR_SECONDS),
                )
        finally:
            await self._tasks.drain(0)

    async def _note(self, request: Request, builders: Sequence[PageBuilder]) -> None:
        quoted: defaultdict[Channel, set[str]] = defaultdict(set)
        for builder in builders:
            for channel, messages in builder.quoted.items():
                quoted[channel].update(messages)
        self._shown.pop(request.channel, None)
        if quoted:
            until, state = now() + SHOWN_FOR, await self._state_of(quoted)
            await homes.note_shown(self._store, request.channel.space, request.user, until)
            self._shown[request.channel] = _Shown(request, quoted, state, until)

    async def _state_of(self, quoted: Mapping[Channel, set[str]]) -> int:
        """An opt-out counts even if its person wrote none of them, as marks name people too."""
        parts = []
        for channel, ids in quoted.items():
            state = await read_state(self._store, channel)
            messages = await loading.read_messages(self._store, channel, ids)
            parts.append((state.registered, state.off, state.erasures, *messages.values()))
        return hash(tuple(parts))

    async def _renew_outdated(self) -> None:
        for inbox, shown in list(self._shown.items()):
            is_outdated = await self._state_of(shown.quoted) != shown.state
            if self._shown.get(inbox) is not shown:
                continue
            if is_outdated and self._platform.serves(inbox.space):
                await self._clear(inbox.space, shown.request.user)
                self._tasks.start(self._act(shown.request, OVERVIEW))
            if (is_outdated or shown.until <= now()) and self._shown.get(inbox) is shown:
                del self._shown[inbox]

    async def _clear_unused(self) -> None:
        """Also those that were shown before a restart."""
        if not self._platform.can_whisper:
            return
        present = now()
        for space in await removal.known_spaces(self._store, self._platform.name):
            people = await homes.due(self._store, space, present)
            for person in people if self._platform.serves(space) else ():
                if await homes.is_due(self._store, space, person, present):
                    await self._clear(space, person)
                    await homes.note_cleared(self._store, space, person, present)

    async def _clear(self, space: Space, person: str) -> None:
        with suppress(RefusedError):  # The person or the tab is gone.
            await self._platform.whisper(space.inbox_of(person), person, _CLEARED)


class _NotingResponder:
    def __init__(self, responder: Responder, before_showing: Callable[[], Awaitable[None]]) -> None:
        self._responder = responder
        self._before_showing = before_showing
        self.show_progress = responder.show_progress
        self.show_aside = responder.show_aside

    async def show(self, view: View) -> None:
        try:
            await self._before_showing()
        except STORE_ERRORS:
            view = _UNWATCHED
        await self._responder.show(view)


async def _repeat(step: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await step()
        except Exception as error:
            metrics.report("commands", error, "a Home is cleared later")
