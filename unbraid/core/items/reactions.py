"""What people's reactions say of an item. They change items, and never make one."""

import math
from collections.abc import Sequence
from dataclasses import replace

from unbraid.core.items.excerpts import as_answer, best_range
from unbraid.core.items.item import ItemRecord
from unbraid.core.items.parsing import parse
from unbraid.core.message import Message

# Importance grows by this with each doubling of the reactions, up to so many doublings.
_PER_DOUBLING = 0.25
_MOST_DOUBLINGS = 5


def with_reactions(record: ItemRecord, messages: Sequence[Message]) -> ItemRecord:
    """The record as the reactions on its messages, given oldest first, correct it."""
    if not any(message.reactions for message in messages):
        return record
    opening = next(message for message in messages if message.id == record.opening.message)
    question = _question(record, opening, messages)
    record = replace(record, importance=record.importance + _boost(opening))
    if record.kind != "ask" and not opening.title:
        return record
    asker = opening.author
    for reply in reversed(messages):
        if reply.author != asker and _is_ticked(reply, asker, by_managers=False):
            outcome = best_range(parse(reply, {}), as_answer)
            return replace(_solved(record), outcome=outcome, outcome_chance=1.0)
    if any(_is_ticked(message, asker, by_managers=True) for message in question):
        return _solved(record)
    if record.status != "unanswered":
        return record
    return replace(record, taken_by=_watchers(question, asker))


def _question(record: ItemRecord, opening: Message, messages: Sequence[Message]) -> list[Message]:
    """The opening, and what its author added to it before anybody else spoke."""
    first = next(place for place, message in enumerate(messages) if message.id == record.id)
    question = [opening]
    for message in messages[first:]:
        if message.author != opening.author:
            break
        question.append(message)
    return question


def _boost(opening: Message) -> float:
    reactions = [reaction for reaction in opening.reactions if reaction.person != opening.author]
    total = sum(reaction.count for reaction in reactions)
    return round(_PER_DOUBLING * min(math.log2(1 + total), _MOST_DOUBLINGS), 4)


def _is_ticked(message: Message, asker: str, *, by_managers: bool) -> bool:
    ticks = [reaction for reaction in message.reactions if reaction.is_tick]
    return any(tick.person == asker or (by_managers and tick.by_manager) for tick in ticks)


def _watchers(question: Sequence[Message], asker: str) -> tuple[str, ...]:
    people: set[str] = set()
    for message in question:
        people.update(reaction.person for reaction in message.reactions if reaction.is_eyes)
    return tuple(sorted(people - {asker, ""}))


def _solved(record: ItemRecord) -> ItemRecord:
    return replace(
        record, kind="ask", status="solved", waiting_on=None, addressees=(), confidence=1.0
    )
