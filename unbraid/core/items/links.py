"""When an answer is far enough from its question, and sure enough, to be worth a link."""

from collections.abc import Sequence

from unbraid.core.items.item import ItemRecord
from unbraid.core.message import Message, Placement

MIN_DISTANCE = 5
# `benchmarks.reply_links` measures these three.
MIN_ANSWER_CHANCE = 0.8
MIN_ITEM_CONFIDENCE = 0.5
MIN_PLACEMENT_CONFIDENCE = 0.9


def deserves_reply_link(
    record: ItemRecord, messages: Sequence[Message], placements: Sequence[Placement]
) -> bool:
    """Whether to post a link between an item's question and its answer.

    The reader and the engine must agree: one that it settles the question, and the other that it
    replies to the asker.

    Args:
        record: The item.
        messages: The channel's spoken messages around it, oldest first.
        placements: One for each of those.
    """
    is_sure = (
        record.outcome_chance >= MIN_ANSWER_CHANCE and record.confidence >= MIN_ITEM_CONFIDENCE
    )
    if record.status != "answered" or record.outcome is None or not is_sure:
        return False
    positions = {message.id: position for position, message in enumerate(messages)}
    asked_at, answered_at = positions[record.opening.message], positions[record.outcome.message]
    question, answer = messages[asked_at], messages[answered_at]
    # The platform already shows what a native reply answers.
    if answer.reply_to or answer.thread or answer.author == question.author:
        return False
    placement = placements[answered_at]
    if placement.confidence < MIN_PLACEMENT_CONFIDENCE or placement.parent not in record.messages:
        return False
    is_to_asker = messages[positions[placement.parent]].author == question.author
    between = [message for message in messages[asked_at:answered_at] if not message.in_thread]
    return is_to_asker and len(between) >= MIN_DISTANCE
