"""A language model's answer, checked against the stretch that it was shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.core.items.item import ItemKind, WaitingOn
from unbraid.core.items.llm.grounding import unsupported
from unbraid.core.items.llm.prompt import Answer, AnsweredItem
from unbraid.core.items.llm.stretches import Stretch
from unbraid.core.items.parsing import parse
from unbraid.core.items.values import Status
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message

_MAX_TITLE, _MAX_GIST = 100, 300


@dataclass(frozen=True, slots=True)
class ReviewedItem:
    """An item as a model gave it. A title or a gist that failed its checks is None."""

    openings: tuple[str, ...]
    kind: ItemKind
    status: Status
    waiting_on: WaitingOn | None
    outcome: str | None
    importance: int
    title: str | None
    gist: str | None


@dataclass(frozen=True, slots=True)
class Review:
    """What a model made of one version of a stretch.

    Attributes:
        version: The stretch's.
        own: The ids of the messages that it speaks for.
        seen: The ids of all that the model was shown.
        authors: Their authors.
        until: The time of the last of them.
        items: None if the answer could not be used.
    """

    version: str
    own: tuple[str, ...]
    seen: tuple[str, ...]
    authors: tuple[str, ...]
    until: datetime
    items: tuple[ReviewedItem, ...] | None

    def item_opening_in(self, message_id: str) -> ReviewedItem | None:
        """The item whose main opening is a message."""
        return next((item for item in self.items or () if item.openings[0] == message_id), None)


def check_answer(stretch: Stretch, version: str, answer: Answer | None) -> Review:
    """An answer that names a message which it was not shown is not used at all."""
    messages = stretch.messages
    is_usable = answer is not None and all(
        _has_real_numbers(each, stretch) for each in answer.items
    )
    return Review(
        version=version,
        own=tuple(messages[at].id for at in stretch.own),
        seen=tuple(message.id for message in messages),
        authors=tuple(sorted({message.author for message in messages})),
        until=messages[-1].time,
        items=_items(stretch, answer.items) if answer and is_usable else None,
    )


def _has_real_numbers(item: AnsweredItem, stretch: Stretch) -> bool:
    numbers = item.opening if item.outcome is None else [*item.opening, item.outcome]
    return bool(item.opening) and all(1 <= number <= len(stretch.messages) for number in numbers)


def _items(stretch: Stretch, answered: Sequence[AnsweredItem]) -> tuple[ReviewedItem, ...]:
    """An item that opens outside the stretch's own messages is another stretch's."""
    messages, free, items = stretch.messages, set(stretch.own), []
    for each in answered:
        positions = [number - 1 for number in dict.fromkeys(each.opening)]
        if positions[0] in free:
            author = messages[positions[0]].author
            openings = [at for at in positions if at in free and messages[at].author == author]
            free.difference_update(openings)
            if any(_says_something(messages[at]) for at in openings):
                items.append(_item(stretch, each, openings))
    return tuple(items)


def _says_something(message: Message) -> bool:
    """A greeting does not, and opens no item."""
    parsed = parse(message, {})
    has_matter = parsed.terms or parsed.has_link or parsed.has_code or message.title
    return bool(has_matter) or parsed.asks or "problem" in parsed.cues


def _item(stretch: Stretch, answered: AnsweredItem, openings: Sequence[int]) -> ReviewedItem:
    outcome = answered.outcome - 1 if answered.outcome else None
    if outcome is not None and (outcome < min(openings) or outcome == openings[0]):
        outcome = None
    status: Status = "discussion"
    waiting_on: WaitingOn | None = None
    if answered.kind == "ask" and answered.status == "solved":
        status = "solved"
    elif answered.kind == "ask" and answered.status == "answered" and outcome is not None:
        status = "answered"
    elif answered.kind == "ask":
        status, outcome = "unanswered", None
        waiting_on = "asker" if answered.status == "asker" else "helpers"

    cited = openings if outcome is None else [*openings, outcome]
    groups = {stretch.conversations[at] for at in cited}
    pairs = zip(stretch.messages, stretch.conversations, strict=True)
    about = [message for message, group in pairs if group in groups]
    is_forum_post = bool(stretch.messages[openings[0]].title)
    says_otherwise = answered.status == "answered" and status == "unanswered"
    return ReviewedItem(
        openings=tuple(stretch.messages[at].id for at in openings),
        kind=answered.kind,
        status=status,
        waiting_on=waiting_on,
        outcome=None if outcome is None else stretch.messages[outcome].id,
        importance=answered.importance,
        title=None if is_forum_post else _grounded(answered.title, _MAX_TITLE, about),
        gist=None if says_otherwise else _grounded(answered.gist, _MAX_GIST, about),
    )


def _grounded(written: str, limit: int, messages: Sequence[Message]) -> str | None:
    line = " ".join(written.split())
    return None if len(line) > limit or unsupported(line, messages) else mask_secrets(line)
