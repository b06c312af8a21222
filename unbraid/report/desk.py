"""A report's help desk: the totals of its questions, in all and by period."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from unbraid.core.items.desk import DeskStats, Question
from unbraid.core.words import duration
from unbraid.report.contents import Report
from unbraid.report.periods import periods, unit_for


def questions_of(report: Report) -> list[Question]:
    """Its asks, with when each was replied to and answered."""
    questions = []
    for item in report.items:
        if item.kind != "ask":
            continue
        asked = report.by_id[item.opening.message].time
        answered = report.by_id[item.outcome.message].time if item.outcome else None
        replies = report.replies(item)
        first_reply = replies[0].time if replies else None
        questions.append(Question(item.status, asked, answered, first_reply))
    return questions


def stats_data(reports: Sequence[Report], questions: Sequence[Question]) -> dict[str, object]:
    """What the page's `stats.js` draws, for some channels and all their questions."""
    totals = _figures(questions)
    if not questions:
        return {**totals, "periods": []}

    def wall_clock(moment: datetime) -> datetime:
        return moment.astimezone(reports[0].zone).replace(tzinfo=None)

    spoken_in = [report.messages for report in reports if report.messages]
    first = min(wall_clock(messages[0].time) for messages in spoken_in)
    last = max(wall_clock(messages[-1].time) for messages in spoken_in)
    unit = unit_for(first, last)
    asked_in = defaultdict(list)
    for question in questions:
        asked_in[unit.start_of(wall_clock(question.asked))].append(question)
    rows = []
    for period in periods(unit, first, last):
        label = unit.label(period.start)
        if not reports[0].dated:
            label = f"Day {(period.start.date() - first.date()).days + 1}, {period.start:%H:%M}"
        rows.append({"label": label, "isPart": period.is_part, **_figures(asked_in[period.start])})
    return {**totals, "unit": unit.name, "periods": rows}


def wait_data(wait: timedelta | None) -> dict[str, object] | None:
    """A wait, to draw and to read."""
    if wait is None:
        return None
    return {"seconds": round(wait.total_seconds()), "words": duration(wait)}


def _figures(questions: Sequence[Question]) -> dict[str, object]:
    stats = DeskStats.of(questions)
    return {
        "asked": stats.asked,
        "answered": stats.answered,
        "solved": stats.solved,
        "firstReply": wait_data(stats.median_first_reply),
        "answer": wait_data(stats.median_wait),
        "slowAnswer": wait_data(stats.long_wait),
    }
