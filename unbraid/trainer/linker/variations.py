"""Other channels made from the labelled ones: slower, busier, with fewer names or other crowds.

A linker that has seen one busy IRC channel and one quiet forum learns their habits. These
variations break the habits that do not carry over, and teach it to read a channel's own from its
recent messages. Message ids are kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, pairwise
from random import Random

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from unbraid.core.engine.encoding.cues import length_cue, typing_seconds
from unbraid.core.engine.encoding.mentions import without_addresses
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.reader.recombining import recombined

SCRIPTS = "made-up"
_WORD_AND_PUNCTUATION = re.compile(r"([^\s,:;.!?]+)[,:;]?")
_QUICK_SECONDS = 120  # a channel whose median pause is shorter is a quick one
_SLOW_VARIATIONS = 4
_LONG_CHAT = 1000  # messages; a longer slow chat gets a quarter as many variations
_REPLYING_CHANNELS = 0.3
_THREADED_CHANNELS = 0.15
_LATE_CONVERSATIONS = 0.6  # at most, in any one chat
_LATE_ANSWERS_NAMING = 0.4
_LATE_ANSWERS_AFTER_LULL = 0.5


def variations(chat: LabelledChat, random: Generator) -> Iterator[LabelledChat]:
    """The chats to train on besides this one."""
    pauses = [
        (later.time - earlier.time).total_seconds() for earlier, later in pairwise(chat.messages)
    ]
    if chat.only_answers:
        return
    if not pauses or not chat.conversation:
        yield hide_names(chat, 0.8, random)
    elif np.median(pauses) < _QUICK_SECONDS:
        timed = into_replies(give_seconds(chat, random), random)
        yield hide_names(timed, random.uniform(0.5, 1), random)
        slowed = interleave(
            chat, random, stretch=_between(1, 12, random), spacing=_between(0.3, 8, random)
        )
        slowed = few_regulars(slowed, random) if random.random() < 0.5 else slowed
        unnamed = hide_names(into_replies(slowed, random), random.uniform(0.6, 1), random)
        yield into_threads(answer_late(unnamed, random), random)
        yield sleepy(chat, random)
    else:
        for _ in range(_SLOW_VARIATIONS if len(chat.messages) < _LONG_CHAT else 1):
            for part in _parts(chat, 150):
                busy = interleave(
                    part,
                    random,
                    stretch=_between(0.2, 1.5, random),
                    spacing=_between(0.1, 2, random),
                )
                unnamed = hide_names(busy, random.uniform(0.2, 1), random)
                crowded = change_crowd(unnamed, random.uniform(0, 0.5), random)
                yield into_threads(answer_late(crowded, random), random)
        for part in _parts(chat, 40):
            yield sleepy(part, random)


def layouts(script: ItemChat, random: Generator) -> Iterator[LabelledChat]:
    """A made-up channel as it was written, flat, and recombined at other tempos."""
    chat = LabelledChat(script.name, script.messages, script.conversation_of, source=SCRIPTS)
    yield chat
    flat = tuple(replace(each, thread=None, reply_to=None) for each in chat.messages)
    if flat != chat.messages:
        yield replace(chat, messages=flat)
    chance = Random(int(random.integers(2**32)))
    for layout in ("threads", "replies", "flat", "unnamed"):
        again = recombined(script, layout, chance)
        conversation = {each.id: again.conversation_of[each.id] for each in again.messages}
        laid_out = replace(chat, messages=again.messages, conversation=conversation)
        if laid_out.messages:
            yield answer_late(laid_out, random) if layout == "flat" else laid_out


def sleepy(chat: LabelledChat, random: Generator) -> LabelledChat:
    """A quiet help channel: conversations come hours apart, end early, or get no answer at all."""
    unanswered = random.uniform(0.1, 0.9)
    kept: list[Message] = []
    for group in _conversations(chat):
        if len(group) > 1 or "?" in group[0].text:
            kept += group[: 1 if random.random() < unanswered else 1 + random.geometric(0.3)]
    short = replace(chat, messages=tuple(kept))
    quiet = interleave(
        short, random, stretch=_between(1, 20, random), apart=3600 * _between(0.5, 48, random)
    )
    quiet = few_regulars(quiet, random) if random.random() < 0.5 else quiet
    return answer_late(hide_names(quiet, random.uniform(0.7, 1), random), random)


def answer_late(chat: LabelledChat, random: Generator) -> LabelledChat:
    """Have some conversations stall and resume much later.

    The answer often names the last speaker, and often ends a lull, as when its author comes back.
    """
    position = {each.id: at for at, each in enumerate(chat.messages)}
    share = random.uniform(0, _LATE_CONVERSATIONS)
    changed: dict[str, Message] = {}
    lulls: dict[str, float] = {}
    for group in _conversations(chat):
        turns = [at for at in range(1, len(group)) if group[at].author != group[at - 1].author]
        if not turns or random.random() > share:
            continue
        turn = turns[min(len(turns), random.geometric(0.5)) - 1]
        answer, landing = (
            group[turn],
            position[group[turn].id] + int(_between(10, LOOKBACK - 10, random)),
        )
        if landing + 8 >= len(chat.messages):
            continue
        earliest, latest = chat.messages[landing].time, chat.messages[landing + 8].time
        delay = earliest + (latest - earliest) * random.random() - answer.time
        changed |= {each.id: replace(each, time=each.time + delay) for each in group[turn:]}
        if random.random() < _LATE_ANSWERS_NAMING:
            changed[answer.id] = replace(changed[answer.id], mentions=(group[turn - 1].author,))
        if random.random() < _LATE_ANSWERS_AFTER_LULL:
            lulls[answer.id] = 3600 * _between(0.3, 12, random)
    moved = sorted((changed.get(each.id, each) for each in chat.messages), key=lambda m: m.time)
    delays = accumulate(lulls.get(each.id, 0) for each in moved)
    messages = (
        replace(each, time=each.time + timedelta(seconds=delay))
        for each, delay in zip(moved, delays, strict=True)
    )
    return replace(chat, messages=tuple(messages))


def few_regulars(chat: LabelledChat, random: Generator) -> LabelledChat:
    """Have a few regulars play every part, so that who speaks says less about the subject."""
    weights = 1 / np.arange(2, 2 + int(_between(6, 40, random)))
    changed = {}
    for group in _conversations(chat):
        regulars = random.choice(
            len(weights), len(weights), replace=False, p=weights / weights.sum()
        )
        cast = dict(
            zip(dict.fromkeys(each.author for each in group), map(str, regulars), strict=False)
        )
        for each in group:
            mentions = tuple(cast.get(other, other) for other in each.mentions)
            changed[each.id] = replace(
                each,
                author=cast.get(each.author, each.author),
                author_name=each.name,
                mentions=mentions,
            )
    return replace(chat, messages=tuple(changed.get(each.id, each) for each in chat.messages))


def hide_names(chat: LabelledChat, rate: float, random: Generator) -> LabelledChat:
    """Take the names out of that share of the messages."""
    names = {each.name.casefold() for each in chat.messages if len(each.name) > 2}

    def hidden(message: Message) -> Message:
        text = _WORD_AND_PUNCTUATION.sub(
            lambda word: "" if word[1].casefold() in names else word[0],
            without_addresses(message.text),
        )
        return replace(message, text=text.strip(), mentions=())

    return replace(
        chat,
        messages=tuple(hidden(each) if random.random() < rate else each for each in chat.messages),
    )


def give_seconds(chat: LabelledChat, random: Generator) -> LabelledChat:
    """Make up seconds for a chat stamped by the minute, in order, leaving time to type replies."""
    if any(each.time.second for each in chat.messages):
        return chat
    start = chat.messages[0].time
    spread = np.sort(
        [(each.time - start).total_seconds() + random.uniform(0, 60) for each in chat.messages]
    )
    seconds: dict[str, float] = {}
    now, late = 0.0, 0.0
    for message, wanted, typing in zip(
        chat.messages, spread, _typing(chat.messages, random), strict=True
    ):
        ready = [
            seconds[each] + typing for each in chat.parents.get(message.id, ()) if each in seconds
        ]
        now = seconds[message.id] = max(now, wanted + late, *ready)
        late = now - wanted
    return replace(
        chat,
        messages=tuple(
            replace(each, time=start + timedelta(seconds=seconds[each.id]))
            for each in chat.messages
        ),
    )


def interleave(
    chat: LabelledChat, random: Generator, *, stretch: float, spacing: float = 0, apart: float = 0
) -> LabelledChat:
    """Lay the labelled conversations out afresh.

    Pauses within one are `stretch` times as long, give or take. The pause between two starts is on
    average `spacing` times a usual conversation's length, plus `apart` seconds.
    """
    keep_alone = 1 if apart else random.uniform(0.2, 1)
    groups = [
        each for each in _conversations(chat) if len(each) > 1 or random.random() < keep_alone
    ]
    offsets = []
    for group in groups:
        pauses = np.diff([each.time.timestamp() for each in group]) + random.uniform(
            0, 30, len(group) - 1
        )
        pauses *= stretch * random.lognormal(-0.3, 0.8, len(pauses))
        offsets.append(np.append(0, np.cumsum(pauses + _typing(group, random)[1:])))
    usual = float(np.median([each[-1] for each in offsets if len(each) > 1] or [600]))
    starts = np.cumsum(random.exponential(spacing * usual + apart, len(groups)))
    moved = [
        replace(message, time=chat.messages[0].time + timedelta(seconds=start + offset))
        for group, start, own in zip(groups, starts, offsets, strict=True)
        for message, offset in zip(group, own, strict=True)
    ]
    return replace(chat, messages=tuple(sorted(moved, key=lambda each: each.time)))


def change_crowd(chat: LabelledChat, rate: float, random: Generator) -> LabelledChat:
    """Give that share of each conversation's turns to another member, as when many chime in."""
    members = sorted({each.author for each in chat.messages})
    changed = {}
    for group in _conversations(chat):
        stand_in = None
        for earlier, message in pairwise(group):
            if message.author != earlier.author:
                stand_in = (
                    members[random.integers(len(members))] if random.random() < rate else None
                )
            if stand_in:
                changed[message.id] = replace(message, author=stand_in, author_name=None)
    return replace(chat, messages=tuple(changed.get(each.id, each) for each in chat.messages))


def into_replies(chat: LabelledChat, random: Generator) -> LabelledChat:
    """Now and then, make many answers to other people native replies, as on Discord."""
    if random.random() > _REPLYING_CHANNELS:
        return chat
    share = random.uniform(0.2, 0.7)
    authors = {each.id: each.author for each in chat.messages}

    def replying(message: Message) -> Message:
        parent = chat.parents.get(message.id, (message.id,))[-1]
        answers_another = authors.get(parent, message.author) != message.author
        is_chosen = answers_another and random.random() < share
        return replace(message, reply_to=parent) if is_chosen else message

    return replace(chat, messages=tuple(map(replying, chat.messages)))


def into_threads(chat: LabelledChat, random: Generator) -> LabelledChat:
    """Now and then, move many conversations into native threads once someone answers."""
    if random.random() > _THREADED_CHANNELS:
        return chat
    share = random.uniform(0.3, 1)
    changed: dict[str, Message] = {}
    for group in _conversations(chat):
        if random.random() < share:
            answered = next(
                (at for at, each in enumerate(group) if each.author != group[0].author), len(group)
            )
            changed |= {each.id: replace(each, thread=group[0].id) for each in group[answered:]}
    return replace(chat, messages=tuple(changed.get(each.id, each) for each in chat.messages))


def _typing(messages: Sequence[Message], random: Generator) -> NDArray[np.float64]:
    """How long each message took to write. One in ten was pasted, or was being written already."""
    lengths = torch.tensor([length_cue(each.text) for each in messages])
    usual: NDArray[np.float32] = typing_seconds(lengths).numpy()
    return (
        usual
        * random.lognormal(0, 0.4, len(messages))
        * np.where(random.random(len(messages)) < 0.1, 0.2, 1)
    )


def _conversations(chat: LabelledChat) -> list[list[Message]]:
    groups: defaultdict[str, list[Message]] = defaultdict(list)
    for message in chat.messages:
        if message.id in chat.conversation:
            groups[chat.conversation[message.id]].append(message)
    return list(groups.values())


def _parts(chat: LabelledChat, conversations: int) -> Iterator[LabelledChat]:
    groups: Sequence[list[Message]] = _conversations(chat)
    for at in range(0, len(groups), conversations):
        yield replace(
            chat,
            messages=tuple(each for group in groups[at : at + conversations] for each in group),
        )


def _between(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
