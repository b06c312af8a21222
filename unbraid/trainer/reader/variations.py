"""The labelled chats as they would look elsewhere: with threads, with replies, or quiet."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from unbraid.core.engine.grouping import conversations
from unbraid.core.items.timeline import LONGEST_SILENCE
from unbraid.core.message import Message, Placement
from unbraid.trainer.reader.labels import ItemChat, ItemLabel

# People on Discord use a native reply for about this share of their answers to others.
_REPLY_SHARE = 0.5
# Where people use threads, this share of new subjects gets a thread of its own.
_NEW_THREAD_SHARE = 0.8
_FRAGMENT_SHARE = 0.5
_LONGEST_FRAGMENT = 12
_LEADING_NAME = re.compile(r"@?([^\s,:;]{1,40})[,:;]?\s+")


def with_threads(chat: ItemChat, conversation_of: Mapping[str, str]) -> ItemChat:
    """The chat with each known conversation as a thread, and most later items in new ones."""
    chance = random.Random(chat.name)
    label_of = {key: label for label in chat.labels for key in (*label.outcome, *label.opening)}
    latest_roots: dict[str, str] = {}
    label_roots: dict[ItemLabel, str] = {}
    messages = []
    for message in chat.messages:
        root = message.id
        label = label_of.get(message.id)
        if label in label_roots:
            root = label_roots[label]
        elif conversation := conversation_of.get(message.id):
            if label and chance.random() < _NEW_THREAD_SHARE:
                latest_roots[conversation] = message.id
            root = latest_roots.setdefault(conversation, message.id)
        if label and message.id in conversation_of:
            label_roots.setdefault(label, root)
        messages.append(message if root == message.id else replace(message, thread=root))
    return replace(chat, messages=tuple(messages))


def with_replies(chat: ItemChat, parents_of: Mapping[str, tuple[str, ...]]) -> ItemChat:
    """The chat with no names before its answers, and some of them as native replies."""
    chance = random.Random(chat.name)
    authors = {message.id: message.author for message in chat.messages}
    names = {message.name.lower() for message in chat.messages}
    messages = []
    for message in chat.messages:
        name = _LEADING_NAME.match(message.text)
        if name and name[1].lower() in names:
            message = replace(message, text=message.text[name.end() :], mentions=())
        parent = parents_of.get(message.id, (message.id,))[-1]
        answers_another = authors.get(parent, message.author) != message.author
        if answers_another and chance.random() < _REPLY_SHARE:
            message = replace(message, reply_to=parent)
        messages.append(message)
    return replace(chat, messages=tuple(messages))


def as_fragments(chat: ItemChat) -> ItemChat:
    """Some conversations of an untangled chat, each alone in time and perhaps cut short.

    That is how a quiet channel looks, and how any channel looks just after a question.
    """
    chance = random.Random(chat.name)
    messages: list[Message] = []
    placements: list[Placement] = []
    labels: list[ItemLabel] = []
    for conversation in conversations(chat.messages, chat.placements):
        size = len(conversation.messages)
        kept = conversation.messages[: chance.choice([size, chance.randint(1, min(size, 6))])]
        own_labels = labels_within(chat, kept, whole=len(kept) == size)
        if own_labels is None or len(kept) > _LONGEST_FRAGMENT or chance.random() > _FRAGMENT_SHARE:
            continue
        start = messages[-1].time + timedelta(seconds=2 * LONGEST_SILENCE) if messages else None
        shift = start - kept[0].time if start else timedelta()
        messages += [replace(message, time=message.time + shift) for message in kept]
        # With nothing else around, the engine is surer of a placement.
        sure = chance.random() < 0.5
        for placement in conversation.placements[: len(kept)]:
            placements.append(replace(placement, confidence=1.0) if sure else placement)
        labels += own_labels
    return ItemChat(chat.name, tuple(messages), tuple(labels), tuple(placements))


def labels_within(
    chat: ItemChat, kept: Sequence[Message], *, whole: bool
) -> list[ItemLabel] | None:
    """The labels as they stand if only these messages exist, or None if that cannot be known."""
    places = {message.id: place for place, message in enumerate(kept)}
    labels = []
    for label in chat.labels:
        opening = tuple(key for key in label.opening if key in places)
        outcome = tuple(key for key in label.outcome if key in places)
        if not opening:
            continue
        asker = kept[places[opening[0]]].author
        replied = any(message.author != asker for message in kept[places[opening[0]] :])
        status = label.status
        if label.kind == "talk" and not whole:
            return None
        # The asker's later words may be what opened it again, or what a later answer is to.
        if not whole and replied and len(opening) < len(label.opening):
            return None
        if label.kind == "ask" and not outcome:
            # An answer is yet to come, so an asker who has the last word is still in need.
            is_in_need = bool(chat.conversation_of) and label.settled and kept[-1].author == asker
            if replied and (label.settled or not whole) and not is_in_need:
                return None
            status = "unanswered"
        elif status == "solved":
            after_answer = kept[min(places[key] for key in outcome) :]
            if all(message.author != asker for message in after_answer):
                status = "answered"
            elif not whole:
                return None
        changes: dict[str, object] = {"opening": opening, "outcome": outcome, "status": status}
        if status == "unanswered" and (label.settled or not replied):
            changes["waiting_on"] = "helpers"
        labels.append(label.model_copy(update=changes))
    return labels
