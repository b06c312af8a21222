"""The one place where the reader's word on an item is overruled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from unbraid.core.items.comebacks import find_comeback, says_more
from unbraid.core.items.excerpts import as_range
from unbraid.core.items.exchanges import whose_move
from unbraid.core.items.item import MINOR_BELOW, ItemRecord
from unbraid.core.items.llm.overlay import overlay
from unbraid.core.items.llm.reviews import Review
from unbraid.core.items.marks import Mark, holding_marks, mark_on
from unbraid.core.items.parsing import parse
from unbraid.core.items.reactions import Reactions
from unbraid.core.items.titles import plain_title
from unbraid.core.message import Message, Placement


def decide_items(
    records: Sequence[ItemRecord],
    messages: Mapping[str, Message],
    placements: Sequence[Placement],
    reviews: Sequence[Review] = (),
    marks: Mapping[str, Mark] | None = None,
) -> list[ItemRecord]:
    """Apply a language model's reviews, then reactions, then people's marks.

    Args:
        records: The reader's items of some conversations.
        messages: By id, their messages and all that the records and the reviews cite.
        placements: Those of all their messages and of no others, oldest first.
        reviews: Those of the stretches that their messages lie in.
        marks: By the id of the message that each is kept under.
    """
    marks = marks or {}
    if reviews:
        records = overlay(records, reviews, messages, placements, marks)
    decided = []
    for record in holding_marks(records, marks, messages, placements):
        own = [messages[message_id] for message_id in record.messages]
        reactions = Reactions(record, own, messages.get(own[0].thread or ""))
        record = _after_reactions(record, reactions, messages)
        record = _after_mark(record, mark_on(record, marks), reactions.tick, messages)
        decided.append(record)
    return decided


def _after_reactions(
    record: ItemRecord, reactions: Reactions, messages: Mapping[str, Message]
) -> ItemRecord:
    record = replace(record, importance=record.importance + reactions.boost)
    is_post = bool(messages[record.opening.message].title)
    tick = reactions.tick
    if tick and (record.kind == "ask" or is_post):
        record = _closed_unless_back(record, tick, messages)
    elif reactions.is_pinned:
        record = replace(_no_ask(record), kind="news")
    if reactions.is_closed and record.status == "unanswered":
        record = _no_ask(record)
    return replace(record, taken_by=reactions.watchers) if record.waiting_on else record


def _after_mark(
    record: ItemRecord, mark: Mark, tick: Mark | None, messages: Mapping[str, Message]
) -> ItemRecord:
    is_ticked_since = tick is not None and tick.is_later_than(mark)
    if mark.says == "open" and tick and is_ticked_since:
        record = _closed_unless_back(record, tick, messages)
    elif mark.says == "open":
        record = _open_unless_settled(record, mark, messages)
    elif mark.says:
        mark = replace(mark, covers=tick.covers) if tick and is_ticked_since else mark
        record = _closed_unless_back(record, mark, messages)
    if mark.taker and record.waiting_on:
        record = replace(record, taken_by=(mark.taker, *record.taken_by), confidence=1.0)
    return record


def _closed_unless_back(
    record: ItemRecord, mark: Mark, messages: Mapping[str, Message]
) -> ItemRecord:
    """A mark covers what had been said when it was made."""
    asker = messages[record.opening.message].author
    later = _said_after(record, mark.covers, messages)
    if mark.says == "no question":
        return _dismissed_unless_asked(record, asker, later, messages)
    comeback = find_comeback(record, asker, later)
    if comeback is None:
        outcome = mark.answer or record.outcome
        chance = 1.0 if mark.answer else record.outcome_chance
        solved = replace(_no_ask(record), kind="ask", status="solved")
        return replace(solved, outcome=outcome, outcome_chance=chance)
    if _is_answered_from(record, comeback.time, messages):
        return record
    return _open_from(record, comeback, messages)


def _dismissed_unless_asked(
    record: ItemRecord, asker: str, later: Sequence[Message], messages: Mapping[str, Message]
) -> ItemRecord:
    """What is asked afterwards is the item's question, and gives it its title."""
    question = find_comeback(record, asker, later)
    if question is None and record.kind == "ask":
        own = [message for message in later if message.author == asker]
        question = next((message for message in own if says_more(parse(message, {}))), None)
    if question is None:
        return replace(_no_ask(record), importance=0.0)
    if messages[record.opening.message].time < question.time:
        title = plain_title(parse(question, {}))
        record = replace(record, opening=as_range(question), title=title, review=None)
    if _is_answered_from(record, question.time, messages):
        return record
    return _open_from(record, question, messages)


def _open_unless_settled(
    record: ItemRecord, mark: Mark, messages: Mapping[str, Message]
) -> ItemRecord:
    """Only what is said afterwards can settle it."""
    asker = messages[record.opening.message].author
    later = _said_after(record, mark.covers, messages)
    if later and _is_answered_from(record, later[0].time, messages):
        return record
    for message in later:
        is_confirmed = message.author == asker and "solved" in parse(message, {}).cues
        if is_confirmed and record.status == "solved":
            return record
    opened = _opened(record, asker, later)
    return replace(opened, reopened=None if mark.question else mark.made)


def _said_after(
    record: ItemRecord, time: datetime | None, messages: Mapping[str, Message]
) -> list[Message]:
    own = [messages[message_id] for message_id in record.messages]
    return [message for message in own if time and message.time > time]


def _is_answered_from(record: ItemRecord, time: datetime, messages: Mapping[str, Message]) -> bool:
    answer = messages.get(record.outcome.message) if record.outcome else None
    return record.kind == "ask" and answer is not None and answer.time >= time


def _open_from(
    record: ItemRecord, comeback: Message, messages: Mapping[str, Message]
) -> ItemRecord:
    exchange = [comeback, *_said_after(record, comeback.time, messages)]
    return replace(_opened(record, comeback.author, exchange), reopened=comeback.time)


def _opened(record: ItemRecord, asker: str, exchange: Sequence[Message]) -> ItemRecord:
    waiting_on, addressees = whose_move(asker, [parse(message, {}) for message in exchange])
    return replace(
        record,
        kind="ask",
        status="unanswered",
        waiting_on=waiting_on,
        addressees=addressees or record.addressees,
        outcome=None,
        outcome_chance=0.0,
        importance=max(record.importance, MINOR_BELOW),
        confidence=1.0,
    )


def _no_ask(record: ItemRecord) -> ItemRecord:
    return replace(
        record,
        kind="talk",
        status="discussion",
        waiting_on=None,
        addressees=(),
        taken_by=(),
        reopened=None,
        confidence=1.0,
    )
