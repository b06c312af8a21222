"""What the service asks of Slack."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import UTC, datetime

from unbraid.adapters.content.live import LiveBridges
from unbraid.adapters.slack import history, home, manifest, render, translate
from unbraid.adapters.slack.access import Access
from unbraid.adapters.slack.api import Api, RevokedError
from unbraid.adapters.slack.checks import check_scopes
from unbraid.adapters.slack.connection import Connection
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.listeners import Listeners
from unbraid.adapters.slack.settings import SlackSettings
from unbraid.adapters.slack_markup import Record
from unbraid.adapters.tasks import Background
from unbraid.bot.contract.events import Channel, CredentialRevoked, Revision, Space
from unbraid.bot.contract.platform import (
    Feature,
    GoneError,
    Service,
    Standing,
    StoreUnavailableError,
    ThreadFilter,
)
from unbraid.bot.contract.view import View
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

log = logging.getLogger(__name__)


class SlackPlatform:
    """One workspace. The methods are those of `unbraid.bot.contract.platform.Platform`."""

    name = translate.PLATFORM
    may_show_ties = True
    reads_uninvited = False
    can_whisper = True

    def __init__(self, settings: SlackSettings) -> None:
        self._api = Api(settings)
        self._bridges = LiveBridges(settings.bridge_names)
        self._has_private_redis = settings.redis_url is None
        self._listeners: Listeners | None = None

    @asynccontextmanager
    async def logged_in(self) -> AsyncIterator[Api]:
        """Check the bot token, and allow calls for the length of a block."""
        async with self._api as api:
            self.identity = await api.identify()
            self._directory = Directory(api, self.identity.space.id)
            scopes = self.identity.scopes
            has_groups = scopes is None or manifest.GROUPS_SCOPE in scopes
            self._access = Access(self._directory, has_groups=has_groups)
            async with aclosing(self._directory.people):
                yield api

    async def run(self, service: Service) -> None:
        try:
            async with self.logged_in() as api, Background(self.name) as background:
                await self._listen(api, service, background)
        except UnbraidError:
            # An app that was removed while nobody listened is known only by its dead token.
            if await self._is_revoked():
                await self._report_revoked(service)
            raise

    async def _listen(self, api: Api, service: Service, background: Background) -> None:
        scopes = check_scopes(self.identity)
        if scopes.level == "fail":
            log.warning("Slack: %s", scopes.text)
        listeners = Listeners(
            api, self.identity, self._directory, service, background, self._bridges
        )

        def on_gap() -> None:
            log.info("Connected to the Slack workspace %s", self.identity.name)
            self._listeners = listeners
            listeners.report_gap()

        async def watch() -> None:
            try:
                await listeners.watch.run()
            except RevokedError:
                if listeners.installed:
                    await listeners.report_uninstalled()

        background.start(watch())
        try:
            await Connection(api, listeners.handle, on_gap, self._name_rivals).run()
        finally:
            self._listeners = None

    async def _is_revoked(self) -> bool:
        async with self._api as api:
            return await api.is_revoked()

    async def _report_revoked(self, service: Service) -> None:
        log.warning("Unbraid was removed from Slack; what it stored of the workspace is erased")
        while True:
            with suppress(StoreUnavailableError):
                await service.receive(CredentialRevoked(self.name, self._api.credential))
                return
            await asyncio.sleep(1)

    def _name_rivals(self, rivals: int) -> None:
        if rivals and self._has_private_redis:
            log.error(
                "Another copy of Unbraid seems to run with this Slack app's token: Slack counts "
                "%d more open. Each copy gets only some of the messages and commands. Stop all "
                "but the one whose data you want to keep",
                rivals,
            )
        elif rivals:
            log.warning(
                "Slack shares this app's events with %d more copies of Unbraid. "
                "Stop any that does not use this REDIS_URL",
                rivals,
            )

    def serves(self, space: Space) -> bool:
        listeners = self._listeners
        return listeners is not None and listeners.installed and space == self.identity.space

    @property
    def features_off(self) -> Mapping[Feature, str]:
        return manifest.features_off(self.identity.scopes)

    def is_forum(self, channel: Channel) -> bool:
        return False

    def permalink(self, channel: Channel, message: Message) -> str:
        return translate.permalink(self.identity, channel, message)

    def linked_message(self, channel: Channel, url: str) -> str | None:
        return translate.linked_message(channel, url)

    def fits(self, view: View) -> bool:
        return render.fits(view)

    async def channels(self, space: Space) -> Sequence[Channel]:
        try:
            joined = await self._directory.channels_now()
        except RevokedError:
            raise GoneError("Unbraid is not in that workspace.") from None
        return [Channel(space, channel_id) for channel_id in joined]

    def history(
        self,
        channel: Channel,
        after: datetime,
        threads: Collection[str] = (),
        choose: ThreadFilter | None = None,
    ) -> AsyncGenerator[Sequence[Revision], None]:
        pages = history.records_after(self._api, channel.id, after, threads, choose)
        return self._translate(channel, pages)

    def older_history(
        self, channel: Channel, after: datetime, before: datetime
    ) -> AsyncGenerator[Sequence[Revision], None]:
        pages = history.records_between(self._api, channel.id, after, before)
        return self._translate(channel, pages)

    async def _translate(
        self, channel: Channel, pages: AsyncGenerator[list[Record], None]
    ) -> AsyncGenerator[Sequence[Revision], None]:
        asked = datetime.now(UTC)
        async with aclosing(pages):
            async for page in pages:
                revisions = await history.revisions_of(page, self.identity, self._directory, asked)
                if revisions:
                    yield self._bridges.revise(channel, revisions)

    async def read_post(self, channel: Channel, post: str, after: datetime) -> list[Revision]:
        """Slack has no forums."""
        return []

    async def fetch(self, channel: Channel, messages: Sequence[Message]) -> list[Revision]:
        asked = datetime.now(UTC)
        records = await history.current_records(self._api, channel.id, messages)
        revisions = await history.revisions_of(records, self.identity, self._directory, asked)
        return self._bridges.revise(channel, revisions)

    async def can_read(self, channel: Channel, user: str) -> bool:
        return self.serves(channel.space) and await self._access.can_read(channel.id, user)

    async def can_post(self, channel: Channel, user: str, *, in_thread: bool = False) -> bool:
        if not self.serves(channel.space):
            return False
        return await self._access.can_post(channel.id, user, in_thread=in_thread)

    async def can_manage(self, channel: Channel, user: str) -> bool:
        return self.serves(channel.space) and await self._access.can_manage(channel.id, user)

    async def readable_among(self, channels: Sequence[Channel], user: str) -> list[Channel]:
        served = [channel for channel in channels if self.serves(channel.space)]
        self._directory.forget_people()
        readable = await self._access.readable_among([channel.id for channel in served], user)
        return [channel for channel in served if channel.id in readable]

    async def sources_within(self, target: Channel, sources: Sequence[Channel]) -> list[Channel]:
        near = [source for source in sources if source.space == target.space]
        within = {target.id}
        if others := [source.id for source in near if source != target]:
            self._directory.forget_access()
            within |= await self._access.sources_within(target.id, others)
        return [source for source in near if source.id in within]

    async def groups(self, space: Space) -> Mapping[str, str]:
        return {group["id"]: group["name"] for group in await self._access.groups()}

    async def standings(
        self, channel: Channel, people: Collection[str], patience: float | None = None
    ) -> Mapping[str, Standing]:
        return await self._access.standings(channel.id, people, patience)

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
            self._api.web.chat_postMessage,
            channel=await self._id_of(channel),
            thread_ts=thread,
            **fields,
        )
        return str(posted["ts"])

    async def whisper(
        self, channel: Channel, person: str, view: View, *, thread: str | None = None
    ) -> None:
        if channel.recipient:
            await home.publish(self._api, person, view)
            return
        place = {"channel": channel.id, "user": person, "thread_ts": thread}
        await self._api.call(self._api.web.chat_postEphemeral, **place, **render.message(view))

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        if thread:
            pages = history.replies_after(self._api, channel.id, thread, after)
        else:
            pages = self._api.pages(
                self._api.web.conversations_history,
                "messages",
                channel=await self._id_of(channel),
                oldest=translate.ts_of(after),
                include_all_metadata=True,
            )
        async with aclosing(pages):
            async for page in pages:
                for record in page:
                    if self.identity.wrote(record) and translate.has_mark(record, key):
                        return str(record["ts"])
        return None

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        fields = render.message(view, key)
        channel_id = await self._id_of(channel)
        await self._api.call(self._api.web.chat_update, channel=channel_id, ts=post, **fields)

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        await self._api.call(self._api.web.chat_delete, channel=await self._id_of(channel), ts=post)

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        """A Slack thread has no name, and begins with its first reply."""
        return message_id

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        """There is no name to correct."""

    async def _id_of(self, channel: Channel) -> str:
        return await self._directory.inbox(channel.recipient) if channel.recipient else channel.id
