"""A review beside the learned reader's items: which are the same, and whether they agree."""

from collections.abc import Mapping, Sequence

from unbraid.core.items.item import ItemRecord
from unbraid.core.items.llm.reviews import Review, ReviewedItem
from unbraid.core.items.llm.stretches import Stretch
from unbraid.core.message import Message

# From this confidence on, the learned reader is sure of an item.
SURE_FROM = 0.6
# A model may find this many times the reader's items, and so many more.
_MOST_TIMES, _MOST_MORE = 2, 3
_SETTLED = ("answered", "solved")


def counterpart(
    record: ItemRecord, review: Review, messages: Mapping[str, Message]
) -> ReviewedItem | None:
    """The model's item for the same matter. Either may open in another part of the question."""
    asker = messages[record.opening.message].author
    question = [record.opening.message]
    for message_id in record.messages[record.messages.index(record.id) :]:
        if message_id not in messages or messages[message_id].author != asker:
            break
        question.append(message_id)
    for message_id in question:
        for item in review.items or ():
            if message_id in item.openings:
                return item
    return None


def disagrees(review: Review, stretch: Stretch, records: Sequence[ItemRecord]) -> bool:
    """Whether it goes against most of what the reader is sure of, or lists far too much.

    A single item that is given another status is a second opinion, and no sign of a poor model.
    """
    messages = {message.id: message for message in stretch.messages}
    own = {message_id for message_id in review.own if not messages[message_id].bot}
    records = [record for record in records if record.opening.message in own]
    if len(review.items or ()) > _MOST_TIMES * len(records) + _MOST_MORE:
        return True
    sure = [record for record in records if record.confidence >= SURE_FROM]
    items = [counterpart(record, review, messages) for record in sure]
    if len(sure) == 1:
        return items[0] is None
    return 2 * sum(map(_agree, sure, items)) < len(sure)


def _agree(record: ItemRecord, item: ReviewedItem | None) -> bool:
    if item is None:
        return False
    if record.status not in _SETTLED:
        return item.status == record.status
    answers = {*record.messages, record.outcome.message if record.outcome else None}
    return item.status in _SETTLED and (item.outcome is None or item.outcome in answers)
