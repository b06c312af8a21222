"""The reader's three steps: what opens an item, what answers each opening, and the verdict.

The trees take each step. Where there is a network, its odds are averaged with theirs.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit

from unbraid.core.items.candidates import Candidate, find_candidates, find_followers
from unbraid.core.items.features.answers import answer_features
from unbraid.core.items.features.messages import message_features
from unbraid.core.items.features.openings import opening_features
from unbraid.core.items.features.verdicts import verdict_features
from unbraid.core.items.forest import Columns, Floats
from unbraid.core.items.model import VERDICTS, ReaderModel
from unbraid.core.items.timeline import Timeline
from unbraid.core.items.verdicts import Verdict, decide
from unbraid.core.items.wording import encode
from unbraid.core.message import Message, Placement

if TYPE_CHECKING:
    from unbraid.core.items.judge import Odds

NETWORK_SHARE = 0.5
_SUREST = 0.999


@dataclass(frozen=True, slots=True)
class Finding:
    """An item, by the positions of its messages in a timeline.

    `outcome_chance` is the probability that its outcome is what settles it.
    """

    candidate: Candidate
    verdict: Verdict
    outcome: int | None
    outcome_chance: float = 0.0


def find_in(
    model: ReaderModel,
    messages: Sequence[Message],
    placements: Sequence[Placement],
    conversations: Collection[str],
    judge: "Callable[[Timeline, Columns, list[int]], Odds] | None" = None,
) -> tuple[Timeline, list[Finding]]:
    """The timeline of some messages, and the items of the named conversations in it."""
    wording = encode(messages)
    timeline = Timeline.build(messages, placements, wording.vectors)
    own = message_features(timeline) | model.wording.score(wording)
    context = opening_features(timeline, own)
    is_wanted = np.array([each.conversation in conversations for each in placements])
    odds = judge(timeline, own, np.flatnonzero(is_wanted).tolist()) if judge else None

    opens = model.forests["opens"].probability(context)
    likely = _mean(opens, odds.outputs["opens"]) if odds else opens
    candidates = find_candidates(timeline, likely * is_wanted)
    candidates = [each for each in candidates if is_wanted[each.head]]
    if not candidates:
        return timeline, []
    pairs = answer_features(timeline, own, opens, candidates, find_followers(timeline, candidates))
    answers = model.forests["answers"].probability(pairs.columns)
    described = verdict_features(timeline, own, context, opens, candidates, pairs, answers)
    chances = {name: model.forests[name].probability(described) for name in VERDICTS}
    if odds:
        heads = np.array([each.head for each in candidates])
        rows, slots = np.nonzero(pairs.present)
        answers = _mean(answers, odds.of_answers(heads[rows], pairs.followers[rows, slots]))
        for name in VERDICTS:
            chances[name] = _mean(chances[name], _network_odds(odds, name, candidates))

    answer_grid = pairs.grid(answers, 0)
    findings = []
    for row, candidate in enumerate(candidates):
        likeliest = float(answer_grid[row].max())
        verdict = decide(
            {name: float(chances[name][row]) for name in VERDICTS},
            answer_chance=likeliest,
            replies=int(described["helper_messages"][row]),
            is_post=bool(messages[candidate.head].title),
        )
        if verdict and verdict.is_quoted:
            outcome = int(pairs.followers[row, answer_grid[row].argmax()])
            findings.append(Finding(candidate, verdict, outcome, likeliest))
        elif verdict:
            findings.append(Finding(candidate, verdict, None))
    return timeline, findings


def _network_odds(odds: "Odds", name: str, candidates: Sequence[Candidate]) -> Floats:
    by_message = odds.outputs[name]
    if name != "is_item":
        of_heads: Floats = by_message[[each.head for each in candidates]]
        return of_heads
    # Only one of an item's openings is its earliest, so their chances add up.
    chances = [expit(by_message[list(each.openings)]).sum() for each in candidates]
    summed: Floats = logit(np.clip(chances, 1 - _SUREST, _SUREST))
    return summed


def _mean(chances: Floats, network_odds: Floats) -> Floats:
    """The trees' probabilities, moved towards the network's log-odds."""
    tree_odds = logit(chances.clip(1 - _SUREST, _SUREST))
    mean: Floats = expit((1 - NETWORK_SHARE) * tree_odds + NETWORK_SHARE * network_odds)
    return mean
