"""What of a channel's listing concerns one person: what they owe, and what is for them."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.store import Store, items, loading
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.store.loading import Involvement
from unbraid.bot.views.items import ListedItem, with_notes
from unbraid.bot.views.listings import Listing
from unbraid.core.items import asks_something
from unbraid.core.items.marks import plain_record
from unbraid.core.message import Message

_SHORTEST_LOOSE_MENTION = 30


async def for_person(store: Store, listing: Listing, person: str) -> Listing:
    """A channel's listing, with each item marked if it concerns the person."""
    channel, query = listing.channel, listing.query
    involvement = await loading.read_involvement(store, channel, person, query.since, query.until)
    addressed = {message.id: message for message in involvement.addressed}

    marked = {}
    for listed in listing.items:
        to_them = [addressed.pop(each) for each in listed.record.messages if each in addressed]
        is_only_theirs = listed.stored.author == person and len(listed.record.messages) == 1
        if listed.record.outcome or not is_only_theirs:
            marked[listed.id] = _marked(listed, person, query, to_them)
    for listed in await _owed(store, channel, person, query):
        marked[listed.id] = listed
    quoted = {listed.record.outcome.message for listed in marked.values() if listed.record.outcome}
    for message in addressed.values():
        if (
            message.id not in marked
            and message.id not in quoted
            and _is_worth_a_line(message, involvement)
        ):
            marked[message.id] = _loose_mention(channel, message)
    return replace(listing, items=list(marked.values()))


def only_needs(listing: Listing) -> Listing:
    """What concerns the person, of a channel that they do not follow."""
    needed = [listed for listed in listing.items if listed.need]
    return replace(listing, items=needed, messages=0, chatter=0, gaps=[])


def _marked(
    listed: ListedItem, person: str, query: Query, to_them: Sequence[Message]
) -> ListedItem:
    stored, record = listed.stored, listed.record
    is_newly_answered = stored.answered is not None and stored.answered > query.since
    if record.kind == "ask" and stored.author == person and is_newly_answered:
        return replace(listed, need="answer", update=None)
    if not to_them:
        return listed
    fullest = max(to_them, key=lambda message: len(message.text))
    update = None if fullest.id == record.opening.message else fullest.id
    return replace(listed, need="mention", update=update)


async def _owed(store: Store, channel: Channel, person: str, query: Query) -> list[ListedItem]:
    """An ask that was put to the person stays, whatever the period, until it is answered."""
    owed = []
    for listed in await with_notes(
        store, channel, await items.items_owed_by(store, channel, person)
    ):
        if listed.is_open and listed.stored.started <= query.until:
            owed.append(replace(listed, need="owed"))
    return owed


def _is_worth_a_line(message: Message, involvement: Involvement) -> bool:
    """Not a bare "thanks", nor one that the person has surely seen, as they spoke just after."""
    for spoke in involvement.spoke:
        if 0 < (spoke - message.time).total_seconds() < 600:
            return False
    return asks_something(message) or len(message.text) >= _SHORTEST_LOOSE_MENTION


def _loose_mention(channel: Channel, message: Message) -> ListedItem:
    record = replace(plain_record(message.id, [message]), importance=float("-inf"))
    return ListedItem(channel, StoredItem.of(record, {message.id: message}), need="mention")
