"""What people have said of an item, and which messages that is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from unbraid.core.items.excerpts import as_range
from unbraid.core.items.item import MINOR_BELOW, ItemRecord, TextRange
from unbraid.core.message import Message, Placement

Verdict = Literal["solved", "no question", "open"]

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Mark:
    """A person's word on an item, by a button or a reaction.

    Attributes:
        says: Where it stands, if they said so.
        covers: The time of the last message that had been said by then. None covers all.
        made: When they said it, if that is known.
        answer: What they chose as its answer.
        question: The id of the message that they called a question.
        taker: Who has taken it.
        messages: The item's messages at the time.
    """

    says: Verdict | None = None
    covers: datetime | None = None
    made: datetime | None = None
    answer: TextRange | None = None
    question: str | None = None
    taker: str | None = None
    messages: tuple[str, ...] = ()

    def is_later_than(self, other: "Mark") -> bool:
        """One whose time is unknown is later than none."""
        return (self.made or _LONG_AGO) > (other.made or _LONG_AGO)


def mark_on(record: ItemRecord, marks: Mapping[str, Mark]) -> Mark:
    """Items that are joined bring a mark each: the latest verdict holds, and the first taker."""
    latest, taker = Mark(), None
    for message_id in record.messages:
        mark = marks.get(message_id, Mark())
        taker = taker or mark.taker
        if mark.says and (not latest.says or mark.is_later_than(latest)):
            latest = mark
    return replace(latest, taker=taker)


def holding_marks(
    records: Sequence[ItemRecord],
    marks: Mapping[str, Mark],
    messages: Mapping[str, Message],
    placements: Sequence[Placement],
) -> list[ItemRecord]:
    """The items, with one for every marked message, and one that each marked question opens."""
    held = list(records)
    for placement in placements:
        mark = marks.get(placement.id)
        if mark is None:
            continue
        members = [each for each in placements if each.conversation == placement.conversation]
        if mark.question == placement.id:
            held = _with_question(held, placement, messages)
        elif _holder_of(placement.id, held) is None:
            held = _with_holder(held, placement, mark, [each.id for each in members], messages)
        held = _with_replies(held, placement.id, members)
    return held


def plain_record(conversation: str, messages: Sequence[Message]) -> ItemRecord:
    """An item of messages in which the reader found none, for people who want one all the same."""
    opening = as_range(messages[0])
    return ItemRecord(
        id=messages[0].id,
        conversation=conversation,
        messages=tuple(message.id for message in messages),
        kind="talk",
        status="discussion",
        waiting_on=None,
        title=(opening,),
        opening=opening,
        outcome=None,
        importance=MINOR_BELOW,
        confidence=1.0,
    )


def _holder_of(message_id: str, records: Sequence[ItemRecord]) -> ItemRecord | None:
    return next((record for record in records if message_id in record.messages), None)


def _with_holder(
    records: list[ItemRecord],
    marked: Placement,
    mark: Mark,
    members: Sequence[str],
    messages: Mapping[str, Message],
) -> list[ItemRecord]:
    """The message joins the item that has its old fellows, or else makes one with them."""
    fellows = [member for member in members if member == marked.id or member in mark.messages]
    for fellow in fellows:
        if holder := _holder_of(fellow, records):
            wanted = {marked.id, *holder.messages}
            widened = replace(holder, messages=tuple(each for each in members if each in wanted))
            return [widened if record is holder else record for record in records]
    return [*records, plain_record(marked.conversation, [messages[each] for each in fellows])]


def _with_replies(
    records: list[ItemRecord], marked: str, members: Sequence[Placement]
) -> list[ItemRecord]:
    """An item that only people saw has no replies from the reader, so it takes the loose ones."""
    holder = next(record for record in records if marked in record.messages)
    in_items = {message_id for record in records for message_id in record.messages}
    own = set(holder.messages)
    for member in members:
        if member.id not in in_items and member.parent in own:
            own.add(member.id)
    widened = replace(holder, messages=tuple(each.id for each in members if each.id in own))
    return [widened if record is holder else record for record in records]


def _with_question(
    records: list[ItemRecord], question: Placement, messages: Mapping[str, Message]
) -> list[ItemRecord]:
    """A question in the middle of an item takes the rest of that item with it."""
    holder = _holder_of(question.id, records)
    if holder is None:
        return [*records, plain_record(question.conversation, [messages[question.id]])]
    position = holder.messages.index(question.id)
    earlier, rest = holder.messages[:position], holder.messages[position:]
    if holder.opening.message == question.id:
        return records
    asked = plain_record(holder.conversation, [messages[each] for each in rest])
    others = [record for record in records if record is not holder]
    if holder.opening.message in earlier:
        others.append(replace(holder, messages=earlier))
    return [*others, asked]
