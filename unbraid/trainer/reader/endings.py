"""An exchange with another ending, so that what tells two statuses apart is all that differs."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from unbraid.core.message import Message
from unbraid.trainer.reader.labels import ItemLabel

_ANSWER = "answer"
# What follows the question, as kinds of `endings.toml` or its own answer, and the status after it.
_ENDINGS = (
    (("no_help",), "open"),
    (("no_help", "no_help"), "open"),
    (("aside",), "open"),
    (("announces",), "open"),
    (("automatic",), "open"),
    (("bump",), "open"),
    (("asks_back",), "asker"),
    (("no_help", "asks_back"), "asker"),
    (("asks_back", "details"), "open"),
    ((_ANSWER, "fails"), "open"),
    ((_ANSWER, "fails", "no_help"), "open"),
    ((_ANSWER, "will_try", "fails"), "open"),
    ((_ANSWER, "works", "comes_back"), "open"),
    ((_ANSWER,), "answered"),
    ((_ANSWER, "will_try"), "answered"),
    ((_ANSWER, "bystander"), "answered"),
    ((_ANSWER, "asks_on"), "answered"),
    ((_ANSWER, "announces"), "answered"),
    (("no_help", _ANSWER), "answered"),
    ((_ANSWER, "works"), "solved"),
    ((_ANSWER, "will_try", "works"), "solved"),
    (("asks_back", "details", _ANSWER, "works"), "solved"),
)
_BY_ASKER = ("details", "bump", "fails", "works", "comes_back", "will_try", "asks_on")


def with_new_ending(
    exchange: list[Message], label: ItemLabel, chance: Random
) -> tuple[list[Message], list[ItemLabel]] | None:
    """None unless the exchange opens with its one question, and another person answers it."""
    question = exchange[0]
    answers = [each for each in exchange if each.id in label.outcome[:1] and not each.bot]
    if label.opening != (question.id,) or not label.settled or question.bot or not answers:
        return None
    [answer] = answers
    if answer.author == question.author:
        return None
    kinds, status = chance.choice(_ENDINGS)
    messages, news = [question], []
    for number, kind in enumerate(kinds):
        if kind == _ANSWER:
            messages.append(replace(answer, reply_to=answer.reply_to and question.id))
            continue
        text = chance.choice(_replies()[kind])
        other = answer.author if kind == "asks_back" else f"{kind}{chance.randrange(3)}"
        reply = Message(
            id=f"{question.id}end{number}",
            time=question.time,
            author=question.author if kind in _BY_ASKER else other,
            text=text,
            mentions=tuple(re.findall(r"@(\w+)", text)),
            thread=answer.thread,
            bot=kind == "automatic",
        )
        messages.append(reply)
        if kind == "announces":
            news.append(ItemLabel(opening=(reply.id,), kind="news", importance=2))
    waiting_on = {"open": "helpers", "asker": "asker"}.get(status)
    changes = {
        "status": "unanswered" if waiting_on else status,
        "waiting_on": waiting_on,
        "outcome": () if waiting_on else (answer.id,),
    }
    return messages, [label.model_copy(update=changes), *news]


@cache
def _replies() -> dict[str, list[str]]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: re.split(r" \| |\n", text.strip()) for kind, text in listed.items()}
