"""What a conversation wants from one person."""

from collections.abc import Sequence
from datetime import datetime

from unbraid.core.items.answers import is_answer
from unbraid.core.items.excerpts import as_answer, as_opening, quote
from unbraid.core.items.parsing import ParsedMessage, names_of, parse
from unbraid.core.items.values import Need, Summary
from unbraid.core.message import Conversation, Message


def need(
    conversation: Conversation, summary: Summary, person: str, since: datetime | None = None
) -> Need | None:
    """The most pressing thing for `person`, an `author`, in the messages after `since` and after their own last."""
    messages = conversation.messages
    spoke = max((at for at, each in enumerate(messages) if each.author == person), default=-1)
    unseen = [
        each
        for each in messages[spoke + 1 :]
        if not each.system and (since is None or each.time > since)
    ]
    if not unseen or (spoke < 0 and not any(person in each.mentions for each in unseen)):
        return None

    names = names_of(messages)
    own = {each.id: each for each in messages if each.author == person}
    parents = {each.id: each.parent for each in conversation.placements}
    readings = [parse(each, names) for each in unseen]
    named = [each for each in readings if person in each.addressees or each.message.reply_to in own]
    replies = [
        each for each in readings if parents.get(each.message.id) in own and not each.directed
    ]

    if question := _waiting(readings, {*named, *replies}, settled=summary.status == "solved"):
        return Need("waiting", quote(question, as_opening))
    if answer := _answer(summary, person, readings, [*named, *replies], list(own.values())):
        return Need("answer", quote(answer, as_answer))
    return (
        Need("mention", quote(max(named, key=lambda each: each.substance), as_opening))
        if named
        else None
    )


def _waiting(
    unseen: Sequence[ParsedMessage], to_them: set[ParsedMessage], *, settled: bool
) -> ParsedMessage | None:
    """The latest question put to them that its author has not withdrawn.

    One for everyone waits on nobody, and a suggestion put as a question is an answer. Once a conversation is solved,
    only a question that ends it is still open.
    """
    withdrawn = set()
    for reading in reversed(unseen[-1:] if settled else unseen):
        asks = any(
            each.asks and not each.cues & {"advice", "everyone"} for each in reading.sentences
        )
        if asks and reading in to_them and reading.human and reading.author not in withdrawn:
            return reading
        if "solved" in reading.cues and "hedge" not in reading.cues:
            withdrawn.add(reading.author)
    return None


def _answer(
    summary: Summary,
    person: str,
    unseen: Sequence[ParsedMessage],
    to_them: Sequence[ParsedMessage],
    own: Sequence[Message],
) -> ParsedMessage | None:
    """An answer to the question that opened the conversation, or to one that they asked last in it."""
    if summary.opening.author == person and summary.status != "discussion":
        key = summary.outcome.message if summary.outcome else None
        if found := next((each for each in unseen if each.message.id == key), None):
            return found
        to_them = [*to_them, *unseen]
    elif not any(parse(each, {}).asks for each in own[-2:]):
        return None
    return next(
        (each for each in to_them if each.human and is_answer(each, person, frozenset())), None
    )
