"""Which of a program's reports repeat earlier ones, and which it has taken back."""

import re

import numpy as np

from unbraid.core.items.cues import lexicon
from unbraid.core.items.forest import Flags
from unbraid.core.items.timeline import NEIGHBOURS, Timeline
from unbraid.core.message import Message

# A program that fails in more ways than this at once has one problem.
_MOST_AT_ONCE = 3
_SAME_SUBJECT = 0.6
_HEAD_CHARACTERS = 300
_VARIABLE = re.compile(r"\d")


def find_repeats(timeline: Timeline) -> Flags:
    """Whether a program has already said this, or reported several failures, on the same day."""
    repeats = np.zeros(len(timeline), bool)
    reports: dict[int, tuple[frozenset[str], str | None]] = {}
    for position in np.flatnonzero(~timeline.human).tolist():
        message = timeline.messages[position]
        reports[position] = (_subject(message), _reports(message))
        earlier = []
        for at in range(max(0, position - NEIGHBOURS), position):
            if at in reports and _same_source(timeline.messages[at], message):
                earlier.append(reports[at])
        failures = sum(report == "failure" for _, report in earlier)
        repeats[position] = failures >= _MOST_AT_ONCE or reports[position] in earlier
    return repeats


def find_recoveries(timeline: Timeline) -> Flags:
    """Whether the program's last word on a message's subject, soon after, is that all is well."""
    recovered = np.zeros(len(timeline), bool)
    subjects: dict[int, frozenset[str]] = {}
    for position in np.flatnonzero(~timeline.human).tolist():
        subjects[position] = _subject(timeline.messages[position])
        report = _reports(timeline.messages[position])
        for at in range(max(0, position - NEIGHBOURS), position) if report else ():
            if timeline.author[at] != timeline.author[position] or at not in subjects:
                continue
            if len(subjects[at] & subjects[position]) >= max(1, _SAME_SUBJECT * len(subjects[at])):
                recovered[at] = report == "recovery"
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
