"""The round trip of `unbraid doctor --channel`: post, see the event, edit, read history, delete."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from datetime import timedelta

from unbraid.adapters.findings import Finding
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform, PlatformError
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import notice
from unbraid.core.errors import UnbraidError

EVENT_SECONDS = 15.0
_STEP_SECONDS = 90
_NUDGE_SECONDS = 1.5
_CLOCK_SKEW = timedelta(minutes=10)
_TEXT = "Unbraid is testing its connection. This message will be deleted in a moment."


@dataclass(frozen=True, slots=True)
class Probe:
    """A connection that answers nobody, and only listens for the bot's own posts.

    Attributes:
        platform: The service's own way to post, edit, read and delete.
        channel: Where to post.
        heard: The ids of the bot's posts that an event told of. It grows as events arrive.
        silence_advice: What to mend if no event comes.
        rivals: How many other connections take a share of the events.
    """

    platform: Platform
    channel: Channel
    heard: set[str]
    silence_advice: str
    rivals: int = 0


async def round_trip(connection: AbstractAsyncContextManager[Probe]) -> list[Finding]:
    """A finding for each step. Once there is a post, every step is tried, so none is left over."""
    async with AsyncExitStack() as stack:
        trip = _Trip()

        async def connect() -> str:
            trip.probe = await stack.enter_async_context(connection)
            rivals = trip.probe.rivals
            return f"connected, beside {rivals} more of this app" if rivals else "connected"

        if await trip.take_step("connect", connect) and await trip.take_step("post", trip.post):
            try:
                await trip.take_step("see the event", trip.see_event)
                await trip.take_step("edit", trip.edit)
                await trip.take_step("read history", trip.read_history)
            finally:
                await trip.take_step("delete", trip.delete)
    return trip.findings


class _Trip:
    """The steps. Each returns what it saw, or raises."""

    probe: Probe

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._key = secrets.token_hex(10)
        self._since = now() - _CLOCK_SKEW
        self._post = ""
        self._edits = 0

    async def take_step(self, name: str, step: Callable[[], Awaitable[str]]) -> bool:
        subject = f"Round trip, {name}"
        try:
            async with asyncio.timeout(_STEP_SECONDS):
                finding = Finding("ok", subject, await step())
        except TimeoutError:
            finding = Finding("fail", subject, f"no answer in {_STEP_SECONDS} s: check the network")
        except (PlatformError, UnbraidError) as error:
            finding = Finding("fail", subject, str(error))
        self.findings.append(finding)
        return finding.level == "ok"

    async def post(self) -> str:
        probe = self.probe
        self._post = await probe.platform.post(probe.channel, notice(_TEXT), key=self._key)
        return f"posted message {self._post}"

    async def see_event(self) -> str:
        """Each event may go to a rival, so edits make more of them until one comes here."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + EVENT_SECONDS * min(1 + self.probe.rivals, 5)
        nudge_at = clock() + _NUDGE_SECONDS
        while self._post not in self.probe.heard:
            if clock() > deadline:
                raise UnbraidError(f"none came: {self.probe.silence_advice}")
            if self.probe.rivals and clock() > nudge_at:
                with suppress(PlatformError):
                    await self.edit()
                nudge_at = clock() + _NUDGE_SECONDS
            await asyncio.sleep(0.05)
        return "it arrived"

    async def edit(self) -> str:
        self._edits += 1
        view = notice(f"{_TEXT} (Edit {self._edits})")
        await self.probe.platform.edit(self.probe.channel, self._post, view, key=self._key)
        return "edited"

    async def read_history(self) -> str:
        platform, channel = self.probe.platform, self.probe.channel
        async with aclosing(platform.history(channel, self._since)) as pages:
            await anext(pages, None)
        if await platform.find_post(channel, key=self._key, after=self._since) != self._post:
            raise UnbraidError("the post is not in it: check this machine's clock")
        return "the post is in it"

    async def delete(self) -> str:
        try:
            await self.probe.platform.delete(self.probe.channel, self._post)
        except PlatformError as error:
            raise UnbraidError(f"{error} Delete the test message by hand.") from None
        return "deleted"
