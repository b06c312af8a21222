"""A language model's items, in place of those of the learned reader's that it overrules."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from unbraid.core.items.excerpts import as_answer, as_range, best_range
from unbraid.core.items.exchanges import who_owes
from unbraid.core.items.item import ItemRecord, TextRange
from unbraid.core.items.llm.agreement import SURE_FROM, counterpart
from unbraid.core.items.llm.reviews import Review, ReviewedItem
from unbraid.core.items.parsing import parse
from unbraid.core.items.reactions import Reactions
from unbraid.core.items.titles import plain_title
from unbraid.core.message import Message, Placement

# A model's three grades, on the learned reader's scale. A longer item comes first within its grade.
_IMPORTANCE = {1: 1.2, 2: 2.2, 3: 6.0}
_PER_MESSAGE, _MOST_MESSAGES = 0.02, 30
# A model gives no probabilities.
_CONFIDENCE = 0.8

_Found = tuple[Review, ReviewedItem]


def overlay(
    records: Sequence[ItemRecord],
    reviews: Sequence[Review],
    messages: Mapping[str, Message],
    placements: Sequence[Placement],
    noted: Collection[str] = (),
) -> list[ItemRecord]:
    """The items of some conversations, oldest first.

    Args:
        records: The learned reader's items of those conversations.
        reviews: Those of the stretches that their messages lie in.
        messages: By id, their messages and all that the records and the reviews cite.
        placements: Those of all their messages and of no others, oldest first.
        noted: The messages on which people have put corrections. Their items are never dropped.
    """
    usable = [review for review in reviews if review.items is not None]
    review_of = {message_id: review for review in usable for message_id in review.own}
    kept, reserved = set(), set[str]()
    for record in records:
        review = review_of.get(record.opening.message)
        if _stands(record, review, messages, noted):
            item = counterpart(record, review, messages) if review else None
            kept.add(record.id)
            reserved.update([record.id, record.opening.message], item.openings if item else ())
    conversation_of = {placement.id: placement.conversation for placement in placements}
    found = [
        (review, item)
        for review in usable
        for item in review.items or ()
        if item.openings[0] in conversation_of and reserved.isdisjoint(item.openings)
    ]

    shares = _share_out(found, placements, conversation_of, reserved)
    titles = {record.opening.message: record.title for record in records}
    made = [
        _record(*each, conversation_of[shares[at][0]], shares[at], messages, titles)
        for at, each in enumerate(found)
    ]
    taken = {message_id for record in made for message_id in record.messages}
    for record in records:
        rest = tuple(each for each in record.messages if each not in taken)
        is_whole = {record.id, record.opening.message}.isdisjoint(taken)
        if record.id in kept or (is_whole and any(each in noted for each in rest)):
            made.append(replace(record, messages=rest))
    position = {placement.id: at for at, placement in enumerate(placements)}
    return sorted(made, key=lambda record: position[record.id])


def _stands(
    record: ItemRecord,
    review: Review | None,
    messages: Mapping[str, Message],
    noted: Collection[str],
) -> bool:
    """Whether the learned reader's item stays as it is."""
    opening = messages[record.opening.message]
    if review is None or opening.bot:
        return True
    item = counterpart(record, review, messages)
    if record.kind != "ask":
        return item is None and bool(opening.title)
    own = [messages[each] for each in record.messages]
    is_attended = any(each.reactions or each.id in noted for each in own)
    if item is None:
        return is_attended or record.confidence >= SURE_FROM or bool(opening.title)
    is_taken = any(each in noted for each in record.messages) or Reactions(record, own).watchers
    if is_taken and item.kind != "ask":
        return True
    return _is_outdated(item, review, record, messages)


def _is_outdated(
    item: ReviewedItem, review: Review, record: ItemRecord, messages: Mapping[str, Message]
) -> bool:
    """Whether the reader, which has seen everything, knows better by now than the model did."""
    if record.outcome and record.outcome.message not in review.seen:
        return True
    speakers = {message.author for message in _unseen(review, record.messages, messages)}
    if item.waiting_on == "helpers" and not record.waiting_on:
        # The model has seen this answer and found it wanting. Only the asker can say otherwise.
        return record.status == "solved" and messages[record.opening.message].author in speakers
    return bool(speakers)


def _unseen(review: Review, ids: Sequence[str], messages: Mapping[str, Message]) -> list[Message]:
    """What people said there that the model was not shown."""
    seen = set(review.seen)
    return [messages[each] for each in ids if each not in seen and not messages[each].bot]


def _brought_up_to_date(
    item: ReviewedItem, review: Review, share: Sequence[str], messages: Mapping[str, Message]
) -> ReviewedItem:
    """An ask that the reader has no word on waits for helpers again once its asker says more."""
    asker = messages[item.openings[0]].author
    since = [each for each in _unseen(review, share, messages) if each.author == asker]
    if item.kind != "ask" or not since:
        return item
    cues = parse(since[-1], {}).cues
    is_content = bool(cues & {"thanks", "solved", "tries"}) and "unsolved" not in cues
    if is_content and item.waiting_on is None:
        return item
    return replace(item, status="unanswered", waiting_on="helpers", outcome=None)


def _share_out(
    found: Sequence[_Found],
    placements: Sequence[Placement],
    conversation_of: Mapping[str, str],
    reserved: Collection[str],
) -> dict[int, list[str]]:
    """In its conversation, an item has its openings, its outcome and what hangs from them."""
    outcomes = [(at, item.outcome) for at, (_, item) in enumerate(found) if item.outcome]
    openings = [(at, each) for at, (_, item) in enumerate(found) for each in item.openings]
    owners: dict[str | None, int] = {}
    for at, message_id in (*outcomes, *openings):
        if conversation_of.get(message_id) == conversation_of[found[at][1].openings[0]]:
            owners[message_id] = at
    shares = defaultdict(list)
    for placement in placements:
        owner = owners.get(placement.id, owners.get(placement.parent))
        if owner is not None and placement.id not in reserved:
            owners[placement.id] = owner
            shares[owner].append(placement.id)
    return shares


def _record(
    review: Review,
    item: ReviewedItem,
    conversation: str,
    share: Sequence[str],
    messages: Mapping[str, Message],
    titles: Mapping[str, tuple[TextRange, ...]],
) -> ItemRecord:
    opening, own = messages[item.openings[0]], [messages[each] for each in share]
    item = _brought_up_to_date(item, review, share, messages)
    outcome = best_range(parse(messages[item.outcome], {}), as_answer) if item.outcome else None
    addressees: tuple[str, ...] = ()
    if item.waiting_on == "helpers":
        addressees = who_owes(opening.author, [parse(message, {}) for message in own])
    return ItemRecord(
        id=share[0],
        conversation=conversation,
        messages=tuple(share),
        kind=item.kind,
        status=item.status,
        waiting_on=item.waiting_on,
        title=titles.get(opening.id) or plain_title(parse(opening, {})),
        opening=as_range(opening),
        outcome=outcome,
        importance=round(
            _IMPORTANCE[item.importance] + _PER_MESSAGE * min(len(share), _MOST_MESSAGES), 4
        ),
        confidence=_CONFIDENCE,
        addressees=addressees,
        outcome_chance=_CONFIDENCE if outcome else 0.0,
        review=review.version,
    )
