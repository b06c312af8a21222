"""A made-up channel's exchanges, laid out afresh: at another tempo, threaded or flat, cut short."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from random import Random
from typing import Literal

from scipy.cluster.hierarchy import DisjointSet

from unbraid.core.items.timeline import LONGEST_SILENCE
from unbraid.core.message import Message, Placement
from unbraid.trainer.reader.endings import with_new_ending
from unbraid.trainer.reader.labels import ItemChat, ItemLabel
from unbraid.trainer.reader.variations import labels_within

Layout = Literal["as_written", "threads", "replies", "flat", "unnamed"]

# Shares of the exchanges, or of their messages.
_LEFT_OUT = 0.1
_NEW_ENDING = 0.45
_ANSWER_ALONE = 0.06
_CUT_SHORT = 0.25
_REPEATED = 0.15
_LATE = 0.04
_RUN_TOGETHER = 0.2
_PARTED = 0.15
_REPEAT_PARTED = 0.7
_ALONE = 0.65
_JOINED_IF_QUIET = 0.6
_LEADING_MENTIONS = re.compile(r"^(?:@\w+[,:]?\s+)+")


def recombined(chat: ItemChat, layout: Layout, chance: Random) -> ItemChat:
    """The same exchanges in another order, with another number of them going on at once."""
    pause = _between(15, 1200, chance)
    at_once = _between(0.15, 5 if layout == "threads" else 2.5, chance)
    exchanges = _exchanges(chat)
    chance.shuffle(exchanges)
    spacing = pause * len(chat.messages) / len(exchanges) / at_once
    start = chat.messages[0].time
    messages: list[Message] = []
    labels: list[ItemLabel] = []
    conversation_of = dict(chat.conversation_of)
    for whole in exchanges:
        if chance.random() < _LEFT_OUT:
            continue
        exchange, own_labels = _perhaps_changed(chat, whole, chance)
        exchange = _laid_out(exchange, layout, own_labels, chance)
        start += timedelta(seconds=chance.expovariate(1 / spacing))
        time = start
        for earlier, message in pairwise([exchange[0], *exchange]):
            if message is not earlier:
                wait = pause * chance.lognormvariate(-0.3, 0.9)
                wait *= 30 if chance.random() < _LATE else 1
                time += timedelta(seconds=2 + wait)
            messages.append(replace(message, time=time))
            conversation_of.setdefault(message.id, conversation_of[whole[0].id])
        if len(exchange) == len(own_labels) == 1 and chance.random() < _REPEATED:
            later = time + timedelta(seconds=chance.expovariate(0.5 / spacing))
            repeat = replace(exchange[0], id=f"{exchange[0].id}again", time=later)
            messages.append(repeat)
            conversation_of[repeat.id] = conversation_of[exchange[0].id]
            own_labels = [own_labels[0].model_copy(update={"opening": (exchange[0].id, repeat.id)})]
        labels += own_labels
    messages.sort(key=lambda message: message.time)
    return ItemChat(chat.name, tuple(messages), tuple(labels), conversation_of=conversation_of)


def in_plain_chains(chat: ItemChat, chance: Random, joined: float = _RUN_TOGETHER) -> ItemChat:
    """The chat as grouped by an engine that is always sure, but may join or part exchanges."""
    placements: dict[str, Placement] = {}
    for exchange in _exchanges(chat):
        previous = None
        if placements and chance.random() < joined:
            earlier = [each for each in chat.messages if each.time < exchange[0].time]
            if earlier and (exchange[0].time - earlier[-1].time).total_seconds() < LONGEST_SILENCE:
                previous = placements.get(earlier[-1].id)
        for message in exchange:
            is_repeat = message.text == exchange[0].text and message is not exchange[0]
            parted = _REPEAT_PARTED if is_repeat else _PARTED * bool(message.mentions)
            if not message.in_thread and chance.random() < parted:
                previous = None
            conversation = previous.conversation if previous else message.id
            previous = Placement(message.id, conversation, previous.id if previous else None, 1.0)
            placements[message.id] = previous
    return replace(chat, placements=tuple(placements[message.id] for message in chat.messages))


def in_a_quiet_channel(chat: ItemChat, chance: Random) -> ItemChat:
    """The exchanges one after another, in plain chains, and most with nothing else around them."""
    messages: list[Message] = []
    for exchange in _exchanges(chat):
        wait = 2 * LONGEST_SILENCE if chance.random() < _ALONE else _between(20, 600, chance)
        start = (messages[-1].time if messages else exchange[0].time) + timedelta(seconds=wait)
        messages += [
            replace(each, time=start + (each.time - exchange[0].time)) for each in exchange
        ]
    return in_plain_chains(replace(chat, messages=tuple(messages)), chance, joined=_JOINED_IF_QUIET)


def _exchanges(chat: ItemChat) -> list[list[Message]]:
    """The conversations, joined wherever an item or a native link spans two."""
    sets = DisjointSet(message.id for message in chat.messages)
    firsts: dict[str, str] = {}
    for message in chat.messages:
        conversation = chat.conversation_of.get(message.id, message.id)
        for other in (
            firsts.setdefault(conversation, message.id),
            message.thread,
            message.reply_to,
        ):
            if other in sets:
                sets.merge(message.id, other)
    for label in chat.labels:
        for key in (*label.opening, *label.outcome):
            sets.merge(label.opening[0], key)
    exchanges = defaultdict(list)
    for message in chat.messages:
        exchanges[sets[message.id]].append(message)
    return list(exchanges.values())


def _perhaps_changed(
    chat: ItemChat, exchange: list[Message], chance: Random
) -> tuple[list[Message], list[ItemLabel]]:
    """The exchange and its items: whole, with another ending, cut short, or without its start."""
    ids = {message.id for message in exchange}
    labels = [label for label in chat.labels if label.opening[0] in ids]
    if len(labels) == 1 and chance.random() < _NEW_ENDING:
        return with_new_ending(exchange, labels[0], chance) or (exchange, labels)
    if len(labels) == 1 and labels[0].settled and chance.random() < _ANSWER_ALONE:
        answer = next(message for message in exchange if message.id in labels[0].outcome)
        if answer.id not in labels[0].opening:
            return [replace(answer, thread=None, reply_to=None)], []
    if len(exchange) > 1 and chance.random() < _CUT_SHORT:
        start = exchange[: chance.randint(1, len(exchange) - 1)]
        if (known := labels_within(chat, start, whole=False)) is not None:
            return start, known
    return exchange, labels


def _laid_out(
    exchange: list[Message], layout: Layout, labels: list[ItemLabel], chance: Random
) -> list[Message]:
    if layout == "as_written":
        return exchange
    openings = {key for label in labels for key in label.opening}
    first = exchange[0]
    takes_thread = layout == "threads" and chance.random() < (0.9 if labels else 0.4)
    laid_out = [replace(first, thread=None, reply_to=None)]
    last_by_other = None
    for earlier, message in pairwise(exchange):
        last_by_other = earlier.id if earlier.author != message.author else last_by_other
        text, mentions = message.text, message.mentions
        if layout != "flat" and message.id not in openings and chance.random() < 0.7:
            text = _LEADING_MENTIONS.sub("", text)
            mentions = tuple(name for name in mentions if f"@{name}" in text)
        has_begun = last_by_other or laid_out[-1].thread or chance.random() < 0.5
        replies = layout == "replies" and earlier.author != message.author
        laid_out.append(
            replace(
                message,
                text=text,
                mentions=mentions,
                thread=first.id if takes_thread and has_begun else None,
                reply_to=message.reply_to or earlier.id
                if replies and chance.random() < 0.6
                else None,
            )
        )
    return laid_out


def _between(low: float, high: float, chance: Random) -> float:
    return math.exp(chance.uniform(math.log(low), math.log(high)))
