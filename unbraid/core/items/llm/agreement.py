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


def agrees(review: Review, stretch: Stretch, records: Sequence[ItemRecord]) -> bool | None:
    """Whether it lists no flood, and bears out half of what the reader is sure of.

    None means that there is too little to tell: no sure item, or one ask with another status.
    """
    messages = {message.id: message for message in stretch.messages}
    own = {message_id for message_id in review.own if not messages[message_id].bot}
    records = [record for record in records if record.opening.message in own]
    listed = len(review.items or ())
    if listed > _MOST_TIMES * len(records) + _MOST_MORE:
        return False
    sure = [record for record in records if record.confidence >= SURE_FROM]
    items = [counterpart(record, review, messages) for record in sure]
    if not sure:
        return None
    if 2 * sum(map(_is_borne_out, sure, items)) >= len(sure):
        return True
    is_ask_to_both = items[0] is not None and items[0].kind == sure[0].kind == "ask"
    return None if len(sure) == 1 and is_ask_to_both and listed <= len(records) else False


def _is_borne_out(record: ItemRecord, item: ReviewedItem | None) -> bool:
    if item is None:
        return False
    if record.status not in _SETTLED:
        return item.status == record.status
    answers = {*record.messages, record.outcome.message if record.outcome else None}
    return item.status in _SETTLED and (item.outcome is None or item.outcome in answers)
