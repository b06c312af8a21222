"""What the service asks of Slack."""

import logging
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import aclosing
from datetime import UTC, datetime

from unbraid.adapters.slack import history, render, translate
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.checks import check_scopes
from unbraid.adapters.slack.connection import stay_connected
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.listeners import Listeners
from unbraid.adapters.tasks import background
from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import Service
from unbraid.bot.contract.view import View
from unbraid.bot.runtime.settings import Settings
from unbraid.core.message import Message

log = logging.getLogger(__name__)


class SlackPlatform:
    """One workspace. The methods are those of `unbraid.bot.contract.platform.Platform`."""

    name = translate.PLATFORM

    def __init__(self, settings: Settings) -> None:
        self._api = Api(settings)
        self._listeners: Listeners | None = None

    async def run(self, service: Service) -> None:
        async with self._api as api, background(self.name) as start:
            self._identity = await api.identify()
            if (scopes := check_scopes(self._identity)).level == "fail":
                log.warning("Slack: %s", scopes.text)
            self._directory = Directory(api, self._identity)
            listeners = Listeners(api, self._identity, self._directory, service, start)

            def on_connect() -> None:
                log.info("Connected to the Slack workspace %s", self._identity.name)
                self._listeners = listeners
                listeners.connected()

            try:
                await stay_connected(api, listeners, on_connect)
            finally:
                self._listeners = None

    def serves(self, space: Space) -> bool:
        return (
            self._listeners is not None
            and self._listeners.installed
            and space == self._identity.space
        )

    def permalink(self, channel: Channel, message: Message) -> str:
        return translate.permalink(self._identity, channel, message)

    def fits(self, view: View) -> bool:
        return render.fits(view)

    async def channels(self, space: Space) -> Sequence[Channel]:
        return [Channel(space, id_) for id_ in await self._directory.joined_channels()]

    async def history(
        self, channel: Channel, after: datetime, threads: Collection[str] = ()
    ) -> AsyncGenerator[Sequence[Revision], None]:
        asked = datetime.now(UTC)
        async with aclosing(history.records_after(self._api, channel.id, after, threads)) as pages:
            async for page in pages:
                if records := [
                    record for record in page if translate.is_chat(record, self._identity)
                ]:
                    names = await self._directory.names(
                        id_ for record in records for id_ in translate.named_in(record)
                    )
                    yield [translate.past_revision(record, names, asked) for record in records]

    async def can_read(self, channel: Channel, user: str) -> bool:
        return self.serves(channel.space) and await self._directory.can_read(channel.id, user)

    async def can_post(self, channel: Channel, user: str) -> bool:
        return self.serves(channel.space) and await self._directory.can_post(channel.id, user)

    async def can_manage(self, channel: Channel, user: str) -> bool:
        return self.serves(channel.space) and await self._directory.can_manage(channel.id, user)

    async def audience_within(self, target: Channel, source: Channel) -> bool:
        if target.space != source.space:
            return False
        return target == source or await self._directory.audience_within(target.id, source.id)

    async def post(
        self,
        channel: Channel,
        view: View,
        *,
        key: str,
        thread: str | None = None,
        reply_to: str | None = None,
    ) -> str:
        fields = render.message(view, key)
        posted = await self._api.call(
            self._api.web.chat_postMessage, channel=channel.id, thread_ts=thread, **fields
        )
        return str(posted["ts"])

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        if thread:
            pages = history.replies_after(self._api, channel.id, thread, after)
        else:
            since = {
                "channel": channel.id,
                "oldest": translate.ts_of(after),
                "include_all_metadata": True,
            }
            pages = self._api.pages(self._api.web.conversations_history, "messages", **since)
        async with aclosing(pages):
            async for page in pages:
                for record in page:
                    if self._identity.wrote(record) and translate.has_mark(record, key):
                        return str(record["ts"])
        return None

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        await self._api.call(
            self._api.web.chat_update, channel=channel.id, ts=post, **render.message(view, key)
        )

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        await self._api.call(self._api.web.chat_delete, channel=channel.id, ts=post)

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        """A Slack thread has no name, and begins with its first reply."""
        return message_id

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        """There is no name to correct."""
