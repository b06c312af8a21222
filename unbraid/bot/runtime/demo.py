"""A chat replayed through the whole service, to a stand-in platform that returns the digest."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import SecretStr

from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.platform import Feature, RefusedError, Service, Standing, ThreadFilter
from unbraid.bot.contract.schedule import Recurrence, Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View
from unbraid.bot.publishing.outbox import LAST_EVENTS
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.service import serve
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect, posts, schedules
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.state import set_state
from unbraid.bot.worker.ranking import Ranker
from unbraid.core.message import Message

MADE_UP_CHAT = Path(__file__).with_name("made_up_chat.jsonl")

_CHANNEL = Channel(Space("demo", "space"), "channel")


class Replay:
    """A platform with one channel.

    The chat is moved to end now, by `shift`; a permalink is a message's own id.
    """

    name = _CHANNEL.space.platform
    may_show_ties = True
    reads_uninvited = can_whisper = False

    def __init__(self, messages: Sequence[Message]) -> None:
        spoken = [each for each in messages if not each.system]
        self.shift = now() - LAST_EVENTS - spoken[-1].time if spoken else timedelta()
        self.digest: View | None = None
        self.features_off: dict[Feature, str] = {}
        self._store: Store
        # The store breaks ties in time by id, so ids count up in the file's order.
        ids = {each.id: f"{at:09}" for at, each in enumerate(spoken)}
        self._original = {new: old for old, new in ids.items()}

        def renamed(old: str | None) -> str | None:
            return ids.setdefault(old, f"{len(ids):09}") if old else None

        self._messages = [
            replace(
                m,
                id=ids[m.id],
                time=m.time + self.shift,
                reply_to=renamed(m.reply_to),
                thread=renamed(m.thread),
            )
            for m in spoken
        ]

    async def play(self, settings: Settings, engine: Ranker) -> View | None:
        """The digest of the whole chat, or None if it would be skipped.

        Its Redis is its own, and is thrown away.
        """
        if not self._messages:
            return None
        with (
            tempfile.TemporaryDirectory() as folder,
            private_redis(Path(folder), durable=False) as url,
        ):
            own = settings.model_copy(
                update={"redis_url": SecretStr(url), "http_port": 0, "retention_days": 20_000}
            )
            async with aclosing(await connect(url)) as self._store:
                await serve(own, platforms=[self], engine=engine)
        return self.digest

    async def run(self, service: Service) -> None:
        """Deliver the chat, make a digest due, and return when the outbox has dealt with it."""
        for chunk in chunks(self._messages):
            await service.catch_up(_CHANNEL, [Revision(message) for message in chunk])
        start, end = self._messages[0].time - timedelta(microseconds=1), self._messages[-1].time
        await set_state(self._store, _CHANNEL, read_from=start, read_until=now())
        await schedules.save_schedule(
            self._store, _CHANNEL, Schedule(_CHANNEL.id, Recurrence("UTC"), start, end)
        )
        while self.digest is None:
            await asyncio.sleep(0.1)
            (schedule,) = await schedules.read_schedules(self._store, _CHANNEL)
            if schedule.last_post and not await posts.read_post(
                self._store, _CHANNEL, schedule.last_post
            ):
                return

    def serves(self, space: Space) -> bool:
        return True

    def is_forum(self, channel: Channel) -> bool:
        return False

    def permalink(self, channel: Channel, message: Message) -> str:
        return self._original[message.id]

    def linked_message(self, channel: Channel, url: str) -> str | None:
        return None

    def fits(self, view: View) -> bool:
        return True

    async def channels(self, space: Space) -> Sequence[Channel]:
        return [_CHANNEL]

    async def history(
        self,
        channel: Channel,
        after: datetime,
        threads: Collection[str] = (),
        choose: ThreadFilter | None = None,
    ) -> AsyncGenerator[Sequence[Revision], None]:
        yield [Revision(each) for each in self._messages if each.time > after]

    async def older_history(
        self, channel: Channel, after: datetime, before: datetime
    ) -> AsyncGenerator[Sequence[Revision], None]:
        yield [Revision(each) for each in self._messages if after < each.time < before]

    async def read_post(self, channel: Channel, post: str, after: datetime) -> Sequence[Revision]:
        return []

    async def fetch(self, channel: Channel, messages: Sequence[Message]) -> Sequence[Revision]:
        return [Revision(message) for message in messages]

    async def can_read(self, channel: Channel, user: str) -> bool:
        return True

    async def can_manage(self, channel: Channel, user: str) -> bool:
        """A saved chat's reactions already say which are a manager's."""
        return False

    async def can_post(self, channel: Channel, user: str, *, in_thread: bool = False) -> bool:
        return True

    async def readable_among(self, channels: Sequence[Channel], user: str) -> list[Channel]:
        return list(channels)

    async def sources_within(self, target: Channel, sources: Sequence[Channel]) -> list[Channel]:
        return [source for source in sources if source == target]

    async def groups(self, space: Space) -> Mapping[str, str]:
        return {}

    async def standings(
        self, channel: Channel, people: Collection[str], patience: float | None = None
    ) -> Mapping[str, Standing]:
        return {}

    async def post(
        self,
        channel: Channel,
        view: View,
        *,
        key: str,
        thread: str | None = None,
        reply_to: str | None = None,
    ) -> str:
        self.digest = view
        return key

    async def whisper(
        self, channel: Channel, person: str, view: View, *, thread: str | None = None
    ) -> None:
        raise RefusedError("A replay has nobody to whisper to.")

    async def find_post(
        self, channel: Channel, *, key: str, after: datetime, thread: str | None = None
    ) -> str | None:
        return key if self.digest else None

    async def edit(
        self, channel: Channel, post: str, view: View, *, key: str, thread: str | None = None
    ) -> None:
        self.digest = view

    async def delete(self, channel: Channel, post: str, *, thread: str | None = None) -> None:
        self.digest = None

    async def start_thread(self, channel: Channel, message_id: str, name: str) -> str:
        raise RefusedError("A replay has no threads.")

    async def rename_thread(self, channel: Channel, thread: str, name: str) -> None:
        raise RefusedError("A replay has no threads.")
