"""How well placements agree with labels. Every figure is a percentage."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import mean

from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, mutual_info_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from unbraid.core.engine.windows import WINDOW
from unbraid.core.message import Placement
from unbraid.trainer.bicl.evaluate import shen_f
from unbraid.trainer.corpus import LabelledChat

Result = tuple[LabelledChat, Sequence[Placement]]


def figures(results: Sequence[Result]) -> dict[str, float]:
    """Every figure that the chats' labels allow, over all of them together."""
    both = [each for each in results if each[0].parents and each[0].conversation]
    only_links = [each for each in results if each[0].parents and not each[0].conversation]
    grouped = [_labels(at, *each) for at, each in enumerate(results) if each[0].conversation]
    found = {"link_f1": _link_f1(both)} if both else {}
    if ranks := [rank for each in only_links for rank in _parent_ranks(*each)]:
        found |= {f"top{most}": mean(rank <= most for rank in ranks) for most in (1, 5)}
    if grouped:
        found |= _agreement(
            [each for gold, _ in grouped for each in gold],
            [each for _, ours in grouped for each in ours],
        )
        found |= _window_agreement(grouped)
    return {name: round(100 * float(value), 1) for name, value in found.items()}


def is_scored(chat: LabelledChat, message_id: str) -> bool:
    """In a linked chat, a context message that only a later link reaches is not itself scored."""
    return message_id in (chat.parents or chat.conversation)


def _labels(
    number: int, chat: LabelledChat, placements: Sequence[Placement]
) -> tuple[list[str], list[str]]:
    scored = [
        each for each in placements if is_scored(chat, each.id) and each.id in chat.conversation
    ]
    return [f"{number}/{chat.conversation[each.id]}" for each in scored], [
        f"{number}/{each.conversation}" for each in scored
    ]


def _link_f1(results: Sequence[Result]) -> float:
    pairs = [
        (each, chat.parents[each.id])
        for chat, found in results
        for each in found
        if each.id in chat.parents
    ]
    right = sum((placement.parent or placement.id) in parents for placement, parents in pairs)
    return 2 * right / sum(1 + len(parents) for _, parents in pairs)


def _parent_ranks(chat: LabelledChat, placements: Sequence[Placement]) -> list[float]:
    """For each reply to someone else, its parent's place among the candidates that others wrote."""
    author = {each.id: each.author for each in chat.messages}
    ranks: list[float] = []
    for placement in placements:
        parents = {
            each
            for each in chat.parents.get(placement.id, ())
            if author.get(each) != author[placement.id]
        }
        if parents:
            others = (each for each in placement.candidates if author[each] != author[placement.id])
            ranks.append(
                next((at for at, each in enumerate(others, 1) if each in parents), math.inf)
            )
    return ranks


def _agreement(gold: Sequence[str], ours: Sequence[str]) -> dict[str, float]:
    table = contingency_matrix(gold, ours)
    variation = (
        mutual_info_score(gold, gold)
        + mutual_info_score(ours, ours)
        - 2 * mutual_info_score(gold, ours)
    )
    whole = (table > 1) & (table == table.sum(0)) & (table == table.sum(1, keepdims=True))
    several = sum(size > 1 for labels in (gold, ours) for size in Counter(labels).values())
    return {
        "vi": 1 - variation / math.log(max(2, len(gold))),
        "ari": adjusted_rand_score(gold, ours),
        "one_to_one": table[linear_sum_assignment(table, maximize=True)].sum() / len(gold),
        "exact_f1": 2 * whole.sum() / several if several else 1.0,
    }


def _window_agreement(grouped: Sequence[tuple[list[str], list[str]]]) -> dict[str, float]:
    windows = [
        (gold[stop - WINDOW : stop], ours[stop - WINDOW : stop])
        for gold, ours in grouped
        for stop in range(WINDOW, len(gold) + 1, WINDOW)
    ]
    measures = {
        "w50_nmi": normalized_mutual_info_score,
        "w50_ari": adjusted_rand_score,
        "w50_shen_f": shen_f,
    }
    return {
        name: mean(measure(*each) for each in windows)
        for name, measure in measures.items()
        if windows
    }
