"""Which of a program's messages report a failure that people should see.

The labelled chats hold no alerts, so nothing here is learned. An alert that passes is read like
any other ask: what people write after it decides its status and its answer.
"""

import re

from unbraid.core.items.cues import lexicon
from unbraid.core.items.timeline import NEIGHBOURS, Timeline
from unbraid.core.message import Message

# A program that fails in more ways than this at once has one problem.
_MOST_AT_ONCE = 3
_SAME_SUBJECT = 0.6
_HEAD_CHARACTERS = 300
_VARIABLE = re.compile(r"\d")


def find_alerts(timeline: Timeline) -> list[int]:
    """The positions of programs' reports of failure, without the same day's repeats."""
    subjects = {}
    for position, message in enumerate(timeline.messages):
        if message.bot and _reports(message) == "failure":
            subjects[position] = _subject(message)

    alerts = []
    for position, subject in subjects.items():
        if _answers_a_person(timeline, position):
            continue
        earlier = [
            subjects[at]
            for at in range(max(0, position - NEIGHBOURS), position)
            if at in subjects and _same_source(timeline.messages[at], timeline.messages[position])
        ]
        if len(earlier) < _MOST_AT_ONCE and subject not in earlier:
            alerts.append(position)
    return alerts


def has_recovered(timeline: Timeline, alert: int) -> bool:
    """Whether the program's last word on the subject, soon after, is that all is well."""
    message = timeline.messages[alert]
    subject = _subject(message)
    recovered = False
    for later in timeline.messages[alert + 1 : alert + 1 + NEIGHBOURS]:
        if later.author == message.author and (report := _reports(later)):
            shared = len(subject & _subject(later))
            if shared >= max(1, _SAME_SUBJECT * len(subject)):
                recovered = report == "recovery"
    return recovered


def _reports(message: Message) -> str | None:
    cues, _ = lexicon().read(message.text[:_HEAD_CHARACTERS])
    if "recovers" in cues:
        return "recovery"
    return "failure" if "fails" in cues else None


def _subject(message: Message) -> frozenset[str]:
    """What a report is about, without its numbers and its verdict."""
    _, terms = lexicon().read(message.text[:_HEAD_CHARACTERS])
    fixed = (term for term in terms if not _VARIABLE.search(term))
    return frozenset(term for term in fixed if not lexicon().read(term)[0] & {"fails", "recovers"})


def _same_source(earlier: Message, later: Message) -> bool:
    same_day = earlier.time.timestamp() // 86400 == later.time.timestamp() // 86400
    return same_day and earlier.author == later.author


def _answers_a_person(timeline: Timeline, position: int) -> bool:
    """A help bot that speaks of an error reports none."""
    parsed, parent = timeline.parsed[position], timeline.parent[position]
    if parent < 0 or not timeline.human[parent]:
        return False
    native = parsed.message.reply_to or parsed.message.thread
    return bool(native) or timeline.messages[parent].author in parsed.addressees
