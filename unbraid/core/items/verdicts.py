"""From the trees' probabilities to a candidate's kind, status, importance and confidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from unbraid.core.items.item import ItemKind
from unbraid.core.items.values import Status

# These were chosen on the labelled chats that docs/summaries.md reports on.
LISTED_FROM = 0.4
ASK_FROM = 0.42
OPEN_FROM = 0.45
SOLVED_FROM = 0.45
ANSWER_FROM = 0.02
# News and talk need no outcome, so one is quoted only if it is this likely.
CONCLUSION_FROM = 0.35
# The training chats were labelled without their threads. Where people do use threads, a new
# subject gets its own, so a reply in one has this share of the odds of being an item.
_ODDS_IN_THREAD = 0.3


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the reader makes of a candidate."""

    kind: ItemKind
    status: Status
    importance: float
    confidence: float


def decide(
    chances: Mapping[str, float], *, has_answer: bool, in_thread: bool, replies: int
) -> Verdict | None:
    """The verdict, or None for no item, given the probability of each of `model.VERDICTS`."""
    is_item = chances["is_item"]
    if in_thread:
        is_item = is_item * _ODDS_IN_THREAD / (is_item * _ODDS_IN_THREAD + 1 - is_item)
    if is_item < LISTED_FROM:
        return None
    asks = chances["is_ask"]
    settled = chances["is_settled"] if has_answer else 0.0
    by_status: dict[Status, float] = {
        "discussion": 1 - asks,
        "unanswered": asks * (1 - settled),
        "answered": asks * settled * (1 - chances["is_solved"]),
        "solved": asks * settled * chances["is_solved"],
    }

    kind: ItemKind = "ask"
    status: Status
    if asks < ASK_FROM:
        kind = "news" if chances["is_news"] >= 0.5 else "talk"
        status = "discussion"
    elif by_status["unanswered"] >= OPEN_FROM or not has_answer:
        status = "unanswered"
    else:
        status = "solved" if chances["is_solved"] >= SOLVED_FROM else "answered"

    # The labels rate an item from 1 to 3. What most members should see counts for far more.
    weight = 1 + chances["matters"] + 8 * chances["must_see"] + 0.1 * math.log1p(replies)
    return Verdict(
        kind=kind,
        status=status,
        importance=round(weight * is_item**0.5, 4),
        confidence=round(is_item * by_status[status], 4),
    )
