"""From the store to pages that fit the platform. It checks nobody's access: its callers do."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import ChannelName, Line, When, line
from unbraid.bot.store import Store, reading
from unbraid.bot.store.reading import MAX_PERIOD_MESSAGES, Note
from unbraid.bot.store.state import read_state
from unbraid.bot.views.conversation import (
    PAGE_MESSAGES,
    Opened,
    conversation_page,
    link_page,
    thread_page,
)
from unbraid.bot.views.lists import (
    DIGEST_QUESTIONS,
    PAGE_ENTRIES,
    Listing,
    digest_page,
    list_page,
    people_page,
)
from unbraid.bot.views.parts import Entry, Page, PageBuilder, count
from unbraid.bot.views.prose import ProseWriter
from unbraid.core.items import excerpt, summarize
from unbraid.core.network import network

_NEIGHBOURHOOD = 150
_THREAD_LINKS = 20
_GAP_IGNORED = timedelta(minutes=5)


def _with_news(entry: Entry, since: datetime) -> Entry:
    """Readers have seen a continuing conversation's old outcome. Its fullest new message says what changed."""
    new = [each for each in entry.conversation.messages if each.time > since]
    if any(each.id in entry.summary.quoted for each in new):
        return entry
    fullest = max(
        (each for each in new if each.text and not each.bot),
        key=lambda each: len(each.text),
        default=None,
    )
    return replace(entry, news=excerpt(fullest)) if fullest else entry


class Presenter:
    """Summaries are made when they are asked for and never stored, so nothing outlives the text it came from."""

    def __init__(self, store: Store, platform: Platform, settings: ServiceSettings) -> None:
        self._store, self._platform, self._retention_days = store, platform, settings.retention_days
        self._writer = None
        if settings.llm_url and settings.llm_model:
            api_key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
            self._writer = ProseWriter(
                settings.llm_url, settings.llm_model, api_key, settings.llm_timeout_seconds
            )

    async def public(self, channel: Channel, query: Query) -> Page | None:
        """What a post shows, or None if that is nothing."""
        if query.kind == "link":
            found = await reading.read_messages(self._store, channel, [query.message, query.parent])
            if len(found) < 2:
                return None
            return link_page(self._builder(), channel, found[query.message], found[query.parent])
        if query.kind not in ("conversation", "thread"):
            listing = await self.listing(channel, query)
            return await self.page(listing, public=True) if listing.entries else None
        if (opened := await self.open(channel, query.message, query.until)) is None:
            return None
        if query.kind == "conversation":
            return self.conversation(replace(opened, offset=query.offset), public=True)
        (entry,) = await self._with_prose([opened.entry])
        return self._fitted(_THREAD_LINKS, lambda builder, size: thread_page(builder, entry, size))

    async def listing(self, channel: Channel, query: Query) -> Listing:
        """A period's conversations: the open questions oldest first, those that matter by importance, or else all."""
        period = await reading.read_period(self._store, channel, query.since, query.until)
        entries = await self._entries(channel, period.conversation_ids, query.since, query.until)
        entries = [_with_news(entry, query.since) for entry in entries]
        sizes = [
            sum(1 for each in entry.conversation.messages if each.time > query.since)
            for entry in entries
        ]
        chatter = sum(
            size for entry, size in zip(entries, sizes, strict=True) if entry.summary.noise
        )
        if query.kind == "unanswered":
            entries = [entry for entry in entries if entry.summary.status == "unanswered"]
        elif query.kind in ("list", "digest"):
            entries = [entry for entry in entries if not entry.summary.noise]
            entries.sort(key=lambda entry: -entry.summary.importance)

        caveats = await self._gaps(channel, query.since)
        if period.cut:
            latest = f": only its latest {MAX_PERIOD_MESSAGES:,} messages are covered, from "
            caveats.append(line(ChannelName(channel.id), latest, When(period.cut), " on."))
        if period.unplaced:
            waiting = (
                f": {count(period.unplaced, 'message')} not untangled yet. Ask again in a moment."
            )
            caveats.append(line(ChannelName(channel.id), waiting))
        return Listing(channel, query, entries, sum(sizes) + period.unplaced, chatter, caveats)

    async def _gaps(self, channel: Channel, since: datetime) -> list[Line]:
        state = await read_state(self._store, channel)
        known = max(state.read_from or EPOCH, state.oldest_kept(now(), self._retention_days))
        if since + _GAP_IGNORED >= known:
            return []
        return [
            line(
                "History of ",
                ChannelName(channel.id),
                " is missing or incomplete before ",
                When(known),
                ".",
            )
        ]

    async def _entries(
        self, channel: Channel, ids: Sequence[str], since: datetime | None, until: datetime
    ) -> list[Entry]:
        oldest = (await read_state(self._store, channel)).oldest_kept(now(), self._retention_days)
        conversations = await reading.read_conversations(self._store, channel, ids, oldest, until)
        notes = await reading.read_notes(self._store, channel)
        solved = {each for each, note in notes.items() if note.solved}
        titles = {each: note.title for each, note in notes.items() if note.title}
        summaries = await asyncio.to_thread(
            summarize, conversations, since=since, solved=solved, titles=titles
        )
        return [
            Entry(channel, conversation, summary, notes.get(conversation.id, Note()))
            for conversation, summary in zip(conversations, summaries, strict=True)
        ]

    async def page(self, listing: Listing, *, public: bool) -> Page:
        """As much of a listing as fits one screen."""
        query = listing.query
        if query.kind == "people":
            conversations = [entry.conversation for entry in listing.entries]
            messages = [each for conversation in conversations for each in conversation.messages]
            recent = {each.id for each in messages if each.time > query.since}
            placements = (
                each
                for conversation in conversations
                for each in conversation.placements
                if each.id in recent
            )
            names = {each.author: each.name for each in messages}
            return people_page(
                self._builder(), listing, network(messages, placements), names, public=public
            )

        if query.kind == "digest":
            talks = await self._with_prose(
                [e for e in listing.entries if e.summary.status != "unanswered"][:PAGE_ENTRIES]
            )
            questions = [entry for entry in listing.entries if entry.summary.status == "unanswered"]
            questions = sorted(
                questions[:DIGEST_QUESTIONS], key=lambda entry: entry.summary.started
            )
            return self._fitted(
                PAGE_ENTRIES,
                lambda builder, size: digest_page(builder, listing, talks[:size], questions[:size]),
            )

        if query.offset >= len(listing.entries):
            listing = replace(listing, query=replace(query, offset=0))
        shown = await self._with_prose(listing.entries[listing.query.offset :][:PAGE_ENTRIES])
        return self._fitted(
            PAGE_ENTRIES,
            lambda builder, size: list_page(builder, listing, shown[:size], public=public),
        )

    async def open(
        self, channel: Channel, message_id: str, until: datetime = NEVER
    ) -> Opened | None:
        """The conversation that holds a message, or held it, with those around it."""
        if (found := await reading.locate(self._store, channel, message_id)) is None:
            return None
        message, placement = found
        start = await reading.time_beside(self._store, channel, message.time, -_NEIGHBOURHOOD)
        end = await reading.time_beside(self._store, channel, message.time, _NEIGHBOURHOOD)
        period = await reading.read_period(self._store, channel, start or EPOCH, end or NEVER)
        entries = await self._entries(
            channel, period.conversation_ids or [placement.conversation], None, until
        )
        entry = next(
            (
                each
                for each in entries
                if any(one.id == message.id for one in each.conversation.messages)
            ),
            None,
        )
        if entry is None:
            return None

        def remoteness(other: Entry) -> tuple[bool, timedelta]:
            return other.summary.noise, min(
                abs(each.time - message.time) for each in other.conversation.messages
            )

        return Opened(
            entry, sorted((each for each in entries if each is not entry), key=remoteness)
        )

    def conversation(self, opened: Opened, *, public: bool = False, remark: str = "") -> Page:
        """As much of a conversation as fits one screen, around its focus if it has one."""
        messages = opened.entry.conversation.messages

        def write(builder: PageBuilder, size: int) -> Page:
            offset = opened.offset if opened.offset < len(messages) else 0
            if opened.focus:
                offset = max(0, min(messages.index(opened.focus) - size // 2, len(messages) - size))
            return conversation_page(
                builder, replace(opened, offset=offset), size, public=public, remark=remark
            )

        return self._fitted(PAGE_MESSAGES, write)

    async def _with_prose(self, entries: Iterable[Entry]) -> list[Entry]:
        entries = list(entries)
        if self._writer is None:
            return entries
        # Conversation ids are unique only within a channel, and a catch-up spans several.
        conversations = [
            replace(entry.conversation, id=str(at)) for at, entry in enumerate(entries)
        ]
        summaries = [replace(entry.summary, id=str(at)) for at, entry in enumerate(entries)]
        prose = await self._writer.write_all(list(zip(conversations, summaries, strict=True)))
        return [replace(entry, prose=prose.get(str(at))) for at, entry in enumerate(entries)]

    def _builder(self) -> PageBuilder:
        return PageBuilder(self._platform.permalink)

    def _fitted(self, largest: int, write: Callable[[PageBuilder, int], Page]) -> Page:
        pages = (write(self._builder(), size) for size in range(largest, 1, -1))
        return next((page for page in pages if self._platform.fits(page.view)), None) or write(
            self._builder(), 1
        )
