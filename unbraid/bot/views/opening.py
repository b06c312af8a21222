"""From any message's id to the item that now holds it, with its conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.store import Store, items, loading
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.views.items import ListedItem, QuotedItem, quote_items, with_notes
from unbraid.core.items.marks import plain_record
from unbraid.core.message import Conversation, Message

_NEIGHBOURS_EACH_SIDE = 12


@dataclass(frozen=True, slots=True)
class OpenedItem:
    """An item as someone has it open.

    Attributes:
        quoted: The item. Messages that are in none are shown as if they made one.
        conversation: The conversation that holds it.
        siblings: The conversation's other items.
        neighbours: Items of other conversations, the nearest first.
        offset: How many of the conversation's messages come before this page, if one was chosen.
        focus: The message that was asked about, if one was.
        origin: The list that it was opened from, if any.
        can_share: Whether it is open in a channel, to which it could be shared.
    """

    quoted: QuotedItem
    conversation: Conversation
    siblings: Sequence[QuotedItem] = ()
    neighbours: Sequence[QuotedItem] = ()
    offset: int | None = None
    focus: Message | None = None
    origin: Query | None = None
    can_share: bool = True

    @property
    def listed(self) -> ListedItem:
        return self.quoted.listed

    @property
    def own_messages(self) -> list[Message]:
        """The item's messages, without the rest of the conversation."""
        own = set(self.listed.record.messages)
        return [message for message in self.conversation.messages if message.id in own]

    def action(self, verb: str, message: str = "", argument: str = "") -> Action:
        """A button on this item, or on one of the conversation's messages."""
        channel = self.quoted.channel
        return Action(verb, channel.id, message or self.listed.id, argument, self.origin)


async def open_item(
    store: Store, channel: Channel, message_id: str, oldest: datetime, until: datetime
) -> OpenedItem | None:
    """None if the message is not held, or lies outside the two times."""
    found = await loading.locate(store, channel, message_id)
    if found is None or not oldest < found[0].time <= until:
        return None
    message, placement = found
    conversation = await loading.read_conversation(
        store, channel, placement.conversation, oldest, until, near=message.id
    )
    if message not in conversation.messages:  # The worker has not placed it yet.
        conversation = Conversation(placement.conversation, (message,), (placement,))

    own_items = await items.items_of_conversation(store, channel, conversation.id, message.id)
    near_items = await items.items_near(store, channel, message.time, _NEIGHBOURS_EACH_SIDE)
    near_items = [stored for stored in near_items if stored.record.conversation != conversation.id]
    held = [stored for stored in (*own_items, *near_items) if oldest < stored.started <= until]
    listed_items = await with_notes(store, channel, held)

    siblings: list[QuotedItem] = []
    neighbours: list[QuotedItem] = []
    for quoted in await quote_items(store, listed_items):
        is_own = quoted.item.conversation == conversation.id
        (siblings if is_own else neighbours).append(quoted)
    holder = next((quoted for quoted in siblings if message.id in quoted.item.messages), None)
    if holder:
        siblings.remove(holder)
        return OpenedItem(holder, conversation, siblings, neighbours)

    loose = _loose_run(conversation, message, siblings)
    stored = StoredItem.of(plain_record(conversation.id, loose), {each.id: each for each in loose})
    quoted_run = await quote_items(store, await with_notes(store, channel, [stored]))
    return OpenedItem(quoted_run[0], conversation, siblings, neighbours) if quoted_run else None


def _loose_run(
    conversation: Conversation, message: Message, held: Sequence[QuotedItem]
) -> list[Message]:
    """The unbroken run of a conversation's messages, around one, that are in no item."""
    in_items = {message_id for quoted in held for message_id in quoted.item.messages}
    run: list[Message] = []
    has_reached = False
    for member in conversation.messages:
        if member.id not in in_items:
            run.append(member)
            has_reached = has_reached or member.id == message.id
        elif has_reached:
            break
        else:
            run.clear()
    return run
