"""The reader: one channel's messages and placements in, its items out."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

from unbraid.core.items.excerpts import as_answer, as_opening, best_range
from unbraid.core.items.item import Item, ItemRecord
from unbraid.core.items.parsing import names_of, parse
from unbraid.core.items.quoting import quote_item
from unbraid.core.items.summarize import summarize
from unbraid.core.message import Conversation, Message, Placement

# A conversation's items depend on its own messages, and on this many on each side of each.
NEIGHBOURS = 40


class Reader:
    """Finds the items of a channel. `fingerprint` changes whenever its results may."""

    fingerprint = "rules"

    @classmethod
    def load(cls, model: Path | None = None) -> Self:
        """The reader of a model folder, or the shipped one if the folder has none."""
        return cls()

    def read(
        self,
        messages: Sequence[Message],
        placements: Sequence[Placement],
        only: Collection[str] | None = None,
    ) -> list[ItemRecord]:
        """The items of the conversations in `only`, or of all, oldest first."""
        members = defaultdict(list)
        for message, placement in zip(messages, placements, strict=True):
            if only is None or placement.conversation in only:
                members[placement.conversation].append((message, placement))
        records = []
        for key, pairs in members.items():
            conversation = Conversation(key, *zip(*pairs, strict=True))
            [summary] = summarize([conversation])
            if summary.noise:
                continue
            names = names_of(conversation.messages)
            by_id = {message.id: message for message in conversation.messages}
            opening = parse(by_id[summary.opening.message], names)
            outcome = summary.outcome and parse(by_id[summary.outcome.message], names)
            is_open = summary.status == "unanswered"
            records.append(
                ItemRecord(
                    id=opening.message.id,
                    conversation=key,
                    messages=tuple(by_id),
                    kind="talk" if summary.status == "discussion" else "ask",
                    status=summary.status,
                    waiting_on="helpers" if is_open else None,
                    title=(best_range(opening, as_opening, 100),),
                    opening=best_range(opening, as_opening),
                    outcome=best_range(outcome, as_answer) if outcome else None,
                    importance=summary.importance,
                    confidence=0.5,
                    addressees=tuple(sorted(opening.addressees)) if is_open else (),
                )
            )
        places = {message.id: place for place, message in enumerate(messages)}
        return sorted(records, key=lambda record: places[record.id])


def find_items(conversations: Sequence[Conversation], reader: Reader) -> list[Item]:
    """The items of one channel's conversations, with their text, oldest first."""
    pairs = []
    for conversation in conversations:
        pairs.extend(zip(conversation.messages, conversation.placements, strict=True))
    pairs.sort(key=lambda pair: pair[0].time)
    messages = [message for message, _ in pairs]
    placements = [placement for _, placement in pairs]
    by_id = {message.id: message for message in messages}
    return [quote_item(record, by_id) for record in reader.read(messages, placements)]
