"""Other channels made from the labelled ones: slower or busier, with fewer names in the text, with other crowds.

A linker that has seen one busy IRC channel and one quiet forum learns their habits. These variations break the habits
that do not carry over, and teach it to read a channel's own from its recent messages. Message ids are kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from unbraid.core.mentions import without_addresses
from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat

_WORD_AND_PUNCTUATION = re.compile(r"([^\s,:;.!?]+)[,:;]?")
_QUICK_SECONDS = 120  # a channel whose median pause is shorter is a quick one
_SLOW_VARIATIONS = 4


def variations(chat: LabelledChat, random: Generator) -> Iterator[LabelledChat]:
    """The chats to train on besides this one."""
    pauses = [(later.time - earlier.time).total_seconds() for earlier, later in pairwise(chat.messages)]
    if not pauses or not chat.conversation:
        yield hide_names(chat, 0.8, random)
    elif np.median(pauses) < _QUICK_SECONDS:
        yield hide_names(chat, random.uniform(0.5, 1), random)
        slowed = interleave(chat, random, stretch=_between(1, 12, random), spacing=_between(0.3, 8, random))
        yield hide_names(slowed, random.uniform(0.6, 1), random)
    else:
        for _ in range(_SLOW_VARIATIONS):
            for part in _parts(chat, 150):
                busy = interleave(part, random, stretch=_between(0.2, 1.5, random), spacing=_between(0.1, 2, random))
                yield change_crowd(hide_names(busy, random.uniform(0.2, 1), random), random.uniform(0, 0.5), random)


def hide_names(chat: LabelledChat, rate: float, random: Generator) -> LabelledChat:
    """Take the names out of that share of the messages."""
    names = {each.name.casefold() for each in chat.messages if len(each.name) > 2}

    def hidden(message: Message) -> Message:
        text = _WORD_AND_PUNCTUATION.sub(
            lambda word: "" if word[1].casefold() in names else word[0], without_addresses(message.text)
        )
        return replace(message, text=text.strip(), mentions=())

    return replace(chat, messages=tuple(hidden(each) if random.random() < rate else each for each in chat.messages))


def interleave(chat: LabelledChat, random: Generator, *, stretch: float, spacing: float) -> LabelledChat:
    """Lay the labelled conversations out afresh.

    Pauses within one are `stretch` times as long, give or take. The pause between two starts is on average `spacing`
    times a usual conversation's length.
    """
    keep_alone = random.uniform(0.2, 1)
    groups = [each for each in _conversations(chat) if len(each) > 1 or random.random() < keep_alone]
    offsets = []
    for group in groups:
        pauses = np.diff([each.time.timestamp() for each in group]) + random.uniform(1, 50, len(group) - 1)
        offsets.append(np.append(0, np.cumsum(pauses * stretch * random.lognormal(-0.3, 0.8, len(pauses)))))
    usual = float(np.median([each[-1] for each in offsets if len(each) > 1] or [600]))
    starts = np.cumsum(random.exponential(spacing * usual, len(groups)))
    moved = [
        replace(message, time=chat.messages[0].time + timedelta(seconds=start + offset))
        for group, start, own in zip(groups, starts, offsets, strict=True)
        for message, offset in zip(group, own, strict=True)
    ]
    return replace(chat, messages=tuple(sorted(moved, key=lambda each: each.time)))


def change_crowd(chat: LabelledChat, rate: float, random: Generator) -> LabelledChat:
    """Give that share of the turns in each conversation to some other member, as when many people chime in."""
    members = sorted({each.author for each in chat.messages})
    changed = {}
    for group in _conversations(chat):
        stand_in = None
        for earlier, message in pairwise(group):
            if message.author != earlier.author:
                stand_in = members[random.integers(len(members))] if random.random() < rate else None
            if stand_in:
                changed[message.id] = replace(message, author=stand_in, author_name=None)
    return replace(chat, messages=tuple(changed.get(each.id, each) for each in chat.messages))


def _conversations(chat: LabelledChat) -> list[list[Message]]:
    groups: defaultdict[str, list[Message]] = defaultdict(list)
    for message in chat.messages:
        if message.id in chat.conversation:
            groups[chat.conversation[message.id]].append(message)
    return list(groups.values())


def _parts(chat: LabelledChat, conversations: int) -> Iterator[LabelledChat]:
    groups: Sequence[list[Message]] = _conversations(chat)
    for at in range(0, len(groups), conversations):
        yield replace(chat, messages=tuple(each for group in groups[at : at + conversations] for each in group))


def _between(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
