"""The order of a report's items, and the words for where each one stands."""

from collections.abc import Iterable

from unbraid.core.items import MODEL_MARK, Item
from unbraid.report.wording import one_line

NEWS = "News"
OPEN_QUESTIONS = "Open questions"
THE_REST = "The rest"
HEADINGS = (NEWS, OPEN_QUESTIONS, THE_REST)
GIST = f"{MODEL_MARK} Written by a language model"

_SURE_LABELS = {
    "news": "News",
    "unanswered": "Open question",
    "answered": "Answered",
    "solved": "Solved",
    "discussion": "Discussion",
}
_DOUBTFUL_LABELS = {
    "news": "Maybe news",
    "unanswered": "Maybe open",
    "answered": "Maybe answered",
    "solved": "Maybe solved",
    "discussion": "Maybe a discussion",
}


def group_items(items: Iterable[Item]) -> dict[str, list[Item]]:
    """News, open questions, then the rest. Each has the most important first, the doubted last."""
    groups: dict[str, list[Item]] = {heading: [] for heading in HEADINGS}
    for item in sorted(items, key=lambda item: (item.doubtful, -item.importance)):
        if item.kind == "news":
            groups[NEWS].append(item)
        elif item.status == "unanswered":
            groups[OPEN_QUESTIONS].append(item)
        else:
            groups[THE_REST].append(item)
    return {heading: group for heading, group in groups.items() if group}


def standing(item: Item) -> str:
    """`news` for news, and the status of anything else."""
    return "news" if item.kind == "news" else item.status


def status_label(item: Item) -> str:
    """Where it stands, as a guess if the reader doubts it."""
    if item.doubtful:
        return _DOUBTFUL_LABELS[standing(item)]
    if item.taken_by:
        return "Someone is on it"
    if item.waiting_on == "asker":
        return "Waiting on the asker"
    return _SURE_LABELS[standing(item)]


def outcome_label(item: Item) -> str:
    """What to call the message that it quotes as its outcome."""
    noun = "answer" if item.kind == "ask" else "outcome"
    return f"Possible {noun}" if item.doubtful else noun.capitalize()


def title_of(item: Item) -> str:
    """On one line, and marked if a language model wrote it."""
    title = one_line(item.title)
    return f"{title} {MODEL_MARK}" if item.titled_by_model else title
