"""A report's help desk: the queue as it stood at the last message, and the totals by week."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from unbraid.core.items import Item
from unbraid.core.items.desk import QUEUE_HEADINGS, DeskStats, Question, queue_group, waiting_since
from unbraid.core.words import duration
from unbraid.report.contents import Report
from unbraid.report.digest import title_of
from unbraid.report.wording import one_line

# Of each group, so that the page of a chat of years stays quick.
_MOST_QUEUED = 200
_MOST_WEEKS = 104


@dataclass(frozen=True, slots=True)
class QueueLine:
    """An open question. `position` is its opening's place among the messages."""

    position: int
    title: str
    asker: str
    waited: str
    remark: str


@dataclass(frozen=True, slots=True)
class QueuePart:
    """One group: the first of its questions, and how many it has."""

    heading: str
    lines: Sequence[QueueLine]
    size: int


@dataclass(frozen=True, slots=True)
class Desk:
    """`weeks` has each week's totals by its Monday, and is empty for a log without dates."""

    queue: Sequence[QueuePart]
    totals: DeskStats
    weeks: dict[date, DeskStats]


def build_desk(report: Report) -> Desk:
    """From a report's asks."""
    asks = [item for items in report.digest.values() for item in items if item.kind == "ask"]
    times = {message.id: message.time for message in report.messages}
    questions = []
    for item in asks:
        answered = times[item.outcome.message] if item.outcome else None
        questions.append(Question(item.status, times[item.id], answered))
    weeks = _by_week(report, questions) if report.dated and questions else {}
    return Desk(_queue(report, asks), DeskStats.of(questions), weeks)


def _queue(report: Report, asks: Sequence[Item]) -> list[QueuePart]:
    positions = {message.id: position for position, message in enumerate(report.messages)}
    groups = defaultdict(list)
    for item in asks:
        if item.waiting_on is None:
            continue
        present = report.messages[-1].time
        since = waiting_since(item, [report.messages[positions[each]] for each in item.messages])
        remark = "someone is on it" if item.taken_by else "maybe not open" if item.doubtful else ""
        words = (title_of(item), one_line(item.opening.name), duration(present - since))
        queued = QueueLine(positions[item.opening.message], *words, remark)
        groups[queue_group(item.waiting_on, since, present)].append((since, queued))
    parts = []
    for group, heading in QUEUE_HEADINGS.items():
        lines = [queued for _, queued in sorted(groups[group], key=lambda pair: pair[0])]
        if lines:
            parts.append(QueuePart(heading, lines[:_MOST_QUEUED], len(lines)))
    return parts


def _by_week(report: Report, questions: Sequence[Question]) -> dict[date, DeskStats]:
    by_monday = defaultdict(list)
    for question in questions:
        day = question.asked.astimezone(report.zone).date()
        by_monday[day - timedelta(days=day.weekday())].append(question)
    last = max(by_monday)
    count = min(_MOST_WEEKS, (last - min(by_monday)).days // 7 + 1)
    mondays = [last - timedelta(weeks=back) for back in reversed(range(count))]
    return {monday: DeskStats.of(by_monday[monday]) for monday in mondays}
