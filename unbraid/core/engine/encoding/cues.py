"""What a message's form says about its role.

Most cues hold in any language; the word lists only add to them.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from unbraid.core.message import Message


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LONGEST = 6.5
_QUESTION_MARKS = ("?", "？", "؟", "か。", "吗", "까")
_FULL_STOPS = (".", "。", "।", "۔")
_EMOTICON = re.compile(r"[:;=]-?[()DPp/]|:\w+:|\^_?\^|[\U0001f300-\U0001faff]")
_COMMAND = re.compile(r"[!$.%/]\w")
_GREETING = _any_of(
    "hi hello hey hiya folks guys everyone hola bonjour salut hallo hej "
    "ciao olá привет こん はじ 你好 大家 안녕"
)
_THANKS = _any_of(
    "thanks thank thx ty cheers gracias merci danke tak tack grazie obrigado спасибо がと 谢谢 감사"
)
_ANYONE = _any_of(
    "anyone anybody someone somebody alguien quelqu jemand nogen alguém кто どな 誰か 有人 혹시"
)
_YOU = _any_of("you your u ur yours tú tu vous du din dein você ты вы")
_REACTION = _any_of(
    "yes yeah yep yup no nope ok okay oh ah ahh hmm right sure lol haha cool nice great true "
    "agreed exactly "
    "sí oui ja nej nein да нет はい なる あー そう"
)
_CONTINUATION = _any_of(
    "and but or so also because then which that it this pero mais aber men und og но"
)


class Cues(NamedTuple):
    """Each from 0 to 1."""

    length: float
    lines: float
    question: float
    ends_in_question: float
    ends_in_stop: float
    exclaims: float
    capital: float
    link: float
    starts_with_link: float
    code: float
    quotes: float
    command: float
    emoticon: float
    marks_address: float
    greeting: float
    thanks: float
    asks_anyone: float
    second_person: float
    reaction: float
    continuation: float


def typing_seconds(length: Tensor) -> Tensor:
    """About the least time to read a message and type an answer with this `length` cue."""
    size = 4 * (length * _LONGEST).expm1()
    return 3 + size.clamp_max(240) / 6


def length_cue(text: str) -> float:
    """Counts bytes: a script that spends more bytes on a character also says more with it."""
    return min(1.0, math.log1p(len(text.encode(errors="replace")) / 4) / _LONGEST)


def read_cues(message: Message, body: str, words: Sequence[str]) -> Cues:
    """`body` is the text without the names that it addresses, and `words` are the body's."""
    prose = body.strip()
    return Cues(
        length=length_cue(prose),
        lines=min(1.0, prose.count("\n") / 4),
        question=any(mark in prose for mark in _QUESTION_MARKS),
        ends_in_question=prose.endswith(_QUESTION_MARKS),
        ends_in_stop=prose.endswith(_FULL_STOPS),
        exclaims=prose.endswith(("!", "！")),
        capital=prose[:1].isupper(),
        link="://" in prose,
        starts_with_link=prose.startswith("http"),
        code="`" in prose,
        quotes=prose.startswith(">"),
        command=_COMMAND.match(prose) is not None,
        emoticon=_EMOTICON.search(prose[-24:]) is not None,
        marks_address=len(body) != len(message.text) or bool(message.mentions),
        greeting=not _GREETING.isdisjoint(words[:3]),
        thanks=not _THANKS.isdisjoint(words[:12]),
        asks_anyone=not _ANYONE.isdisjoint(words),
        second_person=not _YOU.isdisjoint(words),
        reaction=not _REACTION.isdisjoint(words[:1]),
        continuation=not _CONTINUATION.isdisjoint(words[:1]),
    )
