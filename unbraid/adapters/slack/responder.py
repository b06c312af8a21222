"""Private answers, through a request's response URL where it has one."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from unbraid.adapters.slack import render
from unbraid.adapters.slack.api import Api
from unbraid.adapters.tasks import Background
from unbraid.bot.contract.platform import PlatformError, RefusedError
from unbraid.bot.contract.view import View

# A note that cannot be taken back is shown only when silence would look like a failure.
LONG_WAIT_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a request came from.

    Attributes:
        channel: The channel's id. In a Home tab, that of its person's inbox.
        response_url: Where its answers go. An event has none.
        thread: The thread that the person had open, if any.
        is_private: Whether it is a click in a private answer, the only message to be replaced.
            After a shortcut or a click on a post, "the original" is that public message. After a
            slash command there is none.
    """

    channel: str
    response_url: str | None = None
    thread: str | None = None
    is_private: bool = False


class SlackResponder:
    """The `Responder` of one request."""

    def __init__(self, api: Api, origin: Origin, user: str, background: Background) -> None:
        self._api = api
        self._origin = origin
        self._user = user
        self._background = background
        self._is_answered = False
        self._in_order = asyncio.Lock()

    async def show(self, view: View) -> None:
        self._is_answered = True
        await self._send(view)

    async def show_progress(self, view: View) -> None:
        if self._origin.is_private:
            await self._send(view)
        else:
            self._background.start(self._send_after_long_wait(view))

    async def show_aside(self, view: View) -> None:
        place = {"channel": self._origin.channel, "thread_ts": self._origin.thread}
        method = self._api.web.chat_postEphemeral
        await self._api.read(method, user=self._user, **place, **render.message(view))

    async def _send_after_long_wait(self, view: View) -> None:
        await asyncio.sleep(LONG_WAIT_SECONDS)
        if not self._is_answered:
            with suppress(PlatformError):
                await self._send(view)

    async def _send(self, view: View) -> None:
        origin = self._origin
        async with self._in_order:
            if origin.response_url is None:
                await self.show_aside(view)
            elif not await self._send_in_thread(view):
                kind = {"response_type": "ephemeral", "replace_original": origin.is_private}
                await self._api.respond(origin.response_url, {**render.message(view), **kind})

    async def _send_in_thread(self, view: View) -> bool:
        """A response URL reaches a thread only in public, or to replace a private answer there.

        Slack refuses the other way unless both the bot and the person are in the channel.
        """
        if self._origin.thread and not self._origin.is_private:
            with suppress(RefusedError):
                await self.show_aside(view)
                return True
        return False
