"""A whole channel's items with their text, and one summary for each conversation."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from unbraid.core.items.excerpts import excerpt
from unbraid.core.items.item import Item
from unbraid.core.items.ordering import in_channel_order
from unbraid.core.items.parsing import parse
from unbraid.core.items.quoting import quote_item
from unbraid.core.items.reader import Reader
from unbraid.core.items.status import decide_items
from unbraid.core.items.title_text import title_at
from unbraid.core.items.titles import plain_title
from unbraid.core.items.values import Participant, Summary
from unbraid.core.message import Conversation


def find_items(conversations: Sequence[Conversation], reader: Reader) -> list[Item]:
    """The items of one channel's conversations, oldest first."""
    messages, placements = in_channel_order(conversations)
    by_id = {message.id: message for message in messages}
    records = decide_items(reader.read(messages, placements), by_id, placements)
    return [quote_item(record, by_id) for record in records]


def summarize(conversations: Sequence[Conversation], reader: Reader | None = None) -> list[Summary]:
    """One summary for each of a channel's conversations, in order, from its most important item."""
    items = defaultdict(list)
    for item in find_items(conversations, reader or Reader.load()):
        items[item.conversation].append(item)
    summaries = []
    for conversation in conversations:
        main = max(items[conversation.id], key=lambda item: item.importance, default=None)
        summaries.append(_summary(conversation, main))
    return summaries


def _summary(conversation: Conversation, main: Item | None) -> Summary:
    messages = conversation.messages
    if main:
        title, title_message, opening = main.title, main.title_message, main.opening
    else:
        spoken = [message for message in messages if message.text.strip()] or messages
        first = next((message for message in spoken if parse(message, {}).terms), spoken[0])
        title = title_at(first, plain_title(parse(first, {})))
        title_message, opening = first.id, excerpt(first)
    return Summary(
        id=conversation.id,
        title=title,
        title_message=title_message,
        opening=opening,
        outcome=main.outcome if main else None,
        status=main.status if main else "discussion",
        participants=_participants(conversation, opening.author),
        size=len(messages),
        started=messages[0].time,
        ended=messages[-1].time,
        noise=main is None,
        importance=main.importance if main else 0.0,
    )


def _participants(conversation: Conversation, opener: str) -> tuple[Participant, ...]:
    names = {message.author: message.name for message in conversation.messages}
    counts = Counter(message.author for message in conversation.messages)
    authors = sorted(counts, key=lambda author: (author != opener, -counts[author]))
    return tuple(Participant(author, names[author], counts[author]) for author in authors)
