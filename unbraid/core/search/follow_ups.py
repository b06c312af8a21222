"""A question inside a long item, which the item's own answer is not the answer to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unbraid.core.items import Excerpt, Item, ItemRecord
from unbraid.core.items.excerpts import as_answer, quote
from unbraid.core.items.parsing import asks_something, parse
from unbraid.core.message import Message


@dataclass(frozen=True, slots=True)
class FollowUp:
    """A later question of an item, and the reply to it if it has one."""

    question: Message
    answer: Message | None

    def quote_answer(self, limit: int) -> Excerpt | None:
        return quote(parse(self.answer, {}), as_answer, limit) if self.answer else None


def follow_up(
    found: Message,
    item: Item | ItemRecord,
    messages: Sequence[Message],
    parents: Mapping[str, str | None],
) -> FollowUp | None:
    """The one that a message asks or answers, unless the item's outcome settles that too.

    `messages` are the item's, oldest first, and `parents` has what each of them answers.
    """
    by_id = {message.id: message for message in messages}
    question = found if asks_something(found) else by_id.get(parents.get(found.id) or "")
    if question is None or question.id in (item.id, item.opening.message):
        return None
    if not asks_something(question):
        return None
    replies = []
    for message in messages:
        if parents.get(message.id) == question.id and message.author != question.author:
            replies.append(message)
    if _is_part_of_the_first(question, replies, item, by_id, parents):
        return None
    answers = [reply for reply in replies if not asks_something(reply)]
    return FollowUp(question, found if found in answers else next(iter(answers), None))


def follow_ups_in(
    item: Item, messages: Sequence[Message], parents: Mapping[str, str | None]
) -> list[FollowUp]:
    """All of an item's, with `follow_up`'s arguments."""
    questions = filter(asks_something, messages[1:])
    return list(filter(None, (follow_up(each, item, messages, parents) for each in questions)))


def _is_part_of_the_first(
    question: Message,
    replies: Sequence[Message],
    item: Item | ItemRecord,
    by_id: Mapping[str, Message],
    parents: Mapping[str, str | None],
) -> bool:
    """Whether the item's outcome is the question or follows from it, or it is only asked back."""
    asker = by_id.get(item.opening.message)
    if asker and replies and replies[0].author == asker.author:
        return True
    step = item.outcome.message if item.outcome else None
    for _ in by_id:
        if step is None or step == question.id:
            break
        step = parents.get(step)
    return step == question.id
