"""The posts of one item: a page of its conversation, and the top of its thread."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import loading
from unbraid.bot.views.builder import Page
from unbraid.bot.views.conversation import first_position
from unbraid.bot.views.items import quote_items
from unbraid.bot.views.opening import OpenedItem
from unbraid.bot.views.pages.base import PageType
from unbraid.bot.views.post_records import (
    PostRecord,
    recall,
    remember,
    unless_unread,
    with_record,
)
from unbraid.bot.views.presenter import Presenter
from unbraid.core.message import Conversation, Placement


class ThreadSummary(PageType):
    """It keeps no record, and so stays true as the item changes."""

    kind = "thread"
    starts_thread = True

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        opened = await presenter.open(channel, self.query.message)
        return presenter.thread(opened) if opened else None


class SharedConversation(PageType):
    """The item that holds the query's `message`, and one page of its conversation."""

    kind = "conversation"

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        if record:
            return await self._post_again(presenter, channel, PostRecord.unpack(record))
        opened = await presenter.open(channel, self.query.message, self.query.until)
        if opened is None:
            return None
        opened = replace(opened, offset=self.query.offset)
        page, size = presenter.conversation(opened, public=True)
        start = first_position(opened)
        placements = opened.conversation.placements[start : start + size]
        messages = tuple((placement.id, placement.parent) for placement in placements)
        remembered = await remember(presenter.store, channel, [opened.listed])
        page = with_record(page, PostRecord(remembered, messages=messages), [opened.listed])
        return await unless_unread(presenter.store, channel, page)

    async def _post_again(
        self, presenter: Presenter, channel: Channel, record: PostRecord
    ) -> Page | None:
        store, parents = presenter.store, dict(record.messages)
        stored = await loading.read_messages(store, channel, parents)
        messages = tuple(stored[message_id] for message_id in parents if message_id in stored)
        if not messages:
            return None
        quoted = await quote_items(store, await recall(presenter, channel, record, [channel]))
        if not quoted:  # Its opening was erased, so what remains needs another heading.
            opened = await presenter.open(channel, messages[0].id, self.query.until)
            if opened is None:
                return None
            quoted = [opened.quoted]
        conversation_id = quoted[0].item.conversation
        placements = tuple(
            Placement(each.id, conversation_id, parents[each.id], 1) for each in messages
        )
        conversation = Conversation(conversation_id, messages, placements)
        opened = OpenedItem(quoted[0], conversation, offset=0)
        page, _ = presenter.conversation(opened, public=True)
        remembered = await remember(store, channel, [opened.listed])
        return with_record(page, replace(record, items=remembered), [opened.listed])
