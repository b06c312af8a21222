"""From the model's probabilities to a candidate's kind, status, importance and confidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from unbraid.core.items.item import ItemKind
from unbraid.core.items.values import Status

# These were chosen on the labelled chats that docs/summaries.md reports on.
LISTED_FROM = 0.45
# A missed question costs more than a doubtful one, so less is asked of one that has no reply.
LISTED_WITHOUT_REPLY_FROM = 0.3
ASK_FROM = 0.45
OPEN_FROM = 0.5
SOLVED_FROM = 0.5
# Under the first chance, nothing answers a question. Under the second, it is in doubt what does.
ANSWER_FROM = 0.02
QUOTED_FROM = 0.15
# News and talk need no outcome, so one is quoted only if it is this likely.
CONCLUSION_FROM = 0.35


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the reader makes of a candidate. If it `is_quoted`, its likeliest answer is shown."""

    kind: ItemKind
    status: Status
    importance: float
    confidence: float
    is_quoted: bool
    waits_on_asker: bool


def decide(
    chances: Mapping[str, float], *, answer_chance: float, replies: int, is_post: bool
) -> Verdict | None:
    """The verdict, or None for no item, given the probability of each of `model.VERDICTS`.

    A forum's post is an item by its nature.
    """
    is_item = 1.0 if is_post else chances["is_item"]
    asks = chances["is_ask"]
    settled = chances["is_settled"] if answer_chance >= ANSWER_FROM else 0.0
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
    elif 1 - settled >= OPEN_FROM:
        status = "unanswered"
    else:
        status = "solved" if chances["is_solved"] >= SOLVED_FROM else "answered"
    is_open = status == "unanswered"
    may_be_missed = is_open and not replies and is_item * asks >= LISTED_WITHOUT_REPLY_FROM
    if is_item < LISTED_FROM and not may_be_missed:
        return None

    # The labels rate an item from 1 to 3. What most members should see counts for far more.
    weight = 1 + chances["matters"] + 8 * chances["must_see"] + 0.1 * math.log1p(replies)
    quoted_from = QUOTED_FROM if kind == "ask" else CONCLUSION_FROM
    return Verdict(
        kind=kind,
        status=status,
        importance=round(weight * is_item**0.5, 4),
        confidence=round(is_item * by_status[status], 4),
        is_quoted=not is_open and answer_chance >= quoted_from,
        waits_on_asker=is_open and replies > 0 and chances["waits_on_asker"] >= 0.5,
    )
