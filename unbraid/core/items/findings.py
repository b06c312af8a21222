"""The reader's three steps: what opens an item, what answers each opening, and the verdict."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.items import plain_words
from unbraid.core.items.alerts import find_alerts, has_recovered
from unbraid.core.items.candidates import Candidate, find_candidates, find_followers
from unbraid.core.items.features.answers import answer_features
from unbraid.core.items.features.messages import message_features
from unbraid.core.items.features.openings import opening_features
from unbraid.core.items.features.verdicts import verdict_features
from unbraid.core.items.forest import Floats, Indices
from unbraid.core.items.model import VERDICTS, ReaderModel
from unbraid.core.items.timeline import NEIGHBOURS, Timeline
from unbraid.core.items.verdicts import ANSWER_FROM, CONCLUSION_FROM, Verdict, decide
from unbraid.core.items.wording import encode
from unbraid.core.message import Message, Placement

# No alert was labelled, so these stand in for what the trees cannot know about one.
_ALERT_CHANCES = {"is_item": 0.8, "is_ask": 1.0, "matters": 0.9, "must_see": 0.1}
_PLAIN_CHANCE = 0.6


@dataclass(frozen=True, slots=True)
class Finding:
    """An item, by the positions of its messages in a timeline.

    `outcome_chance` is the probability that its outcome is what settles it.
    """

    candidate: Candidate
    verdict: Verdict
    outcome: int | None
    outcome_chance: float = 0.0


@dataclass(frozen=True, slots=True)
class _Evidence:
    """What the trees make of one candidate. `answers` has a probability for each follower."""

    chances: dict[str, float]
    followers: Indices
    answers: Floats
    replies: int


def find_in(
    model: ReaderModel,
    messages: Sequence[Message],
    placements: Sequence[Placement],
    conversations: Collection[str],
) -> tuple[Timeline, list[Finding]]:
    """The timeline of some messages, and the items of the named conversations in it."""
    wording = encode([message.text for message in messages])
    timeline = Timeline.build(messages, placements, wording.vectors)
    own = message_features(timeline, model.wording.score(wording))
    context = opening_features(timeline, own)
    opens = model.forests["opens"].probability(context)

    plain = _plain_openings(timeline)
    opens[plain] = np.maximum(opens[plain], _PLAIN_CHANCE)

    opens[[bool(message.title) for message in messages]] = 1.0
    candidates = find_candidates(timeline, opens)
    candidates += [Candidate(alert, (alert,)) for alert in find_alerts(timeline)]
    candidates = [
        each for each in candidates if placements[each.head].conversation in conversations
    ]
    if not candidates:
        return timeline, []
    pairs = answer_features(timeline, own, opens, candidates, find_followers(timeline, candidates))
    answers = model.forests["answers"].probability(pairs.columns)
    described = verdict_features(timeline, own, context, opens, candidates, pairs, answers)
    chances = {name: model.forests[name].probability(described).tolist() for name in VERDICTS}

    answer_grid = pairs.grid(answers, 0)
    findings = []
    for row, candidate in enumerate(candidates):
        own_chances = {name: chances[name][row] for name in VERDICTS}
        if candidate.head in plain:
            own_chances["is_item"] = max(own_chances["is_item"], _PLAIN_CHANCE)
        if messages[candidate.head].title:
            own_chances["is_item"] = 1.0
        followers = pairs.followers[row, pairs.present[row]]
        replies = int(described["helper_messages"][row])
        evidence = _Evidence(own_chances, followers, answer_grid[row, : len(followers)], replies)
        if finding := _judge(timeline, candidate, evidence):
            findings.append(finding)
    return timeline, sorted(findings, key=lambda finding: finding.candidate.first)


def _plain_openings(timeline: Timeline) -> list[int]:
    firsts = [members[0] for members in timeline.members.values()]
    return [first for first in firsts if plain_words.is_plainly_an_item(timeline.parsed[first])]


def _judge(timeline: Timeline, candidate: Candidate, evidence: _Evidence) -> Finding | None:
    opening = timeline.parsed[candidate.head]
    later = [timeline.parsed[position] for position in evidence.followers]
    if plain_words.is_only_a_call([opening, *later]):
        return None
    chances = dict(evidence.chances)
    if plain_words.is_plainly_no_ask(opening):
        chances["is_ask"] = 0.0
    answers = evidence.answers * plain_words.possible_answers(opening, later)
    at_home = timeline.conversation[evidence.followers] == timeline.conversation[candidate.head]
    own = np.flatnonzero(at_home)
    decision = plain_words.decision_on(opening, [later[place] for place in own])
    if decision is not None:
        answers[own[decision]] = chances["is_settled"] = 1.0
    if plain_words.asker_is_unsure(opening, later):
        chances["is_solved"] = 0.0
    if not opening.human:
        chances |= _ALERT_CHANCES

    likeliest = float(answers.max(initial=0))
    in_thread = opening.message.in_thread
    verdict = decide(
        chances, has_answer=likeliest >= ANSWER_FROM, in_thread=in_thread, replies=evidence.replies
    )
    if verdict is None:
        return None
    if verdict.status == "unanswered":
        has_passed = not opening.human and has_recovered(timeline, candidate.head)
        is_noise = has_passed or _repeats_another_conversation(timeline, candidate.head)
        return None if is_noise else Finding(candidate, verdict, None)
    if verdict.status == "discussion" and likeliest < CONCLUSION_FROM:
        return Finding(candidate, verdict, None)
    return Finding(candidate, verdict, int(evidence.followers[answers.argmax()]), likeliest)


def _repeats_another_conversation(timeline: Timeline, head: int) -> bool:
    """Whether its author posted the same words a little earlier, where they are listed."""
    earlier = slice(max(0, head - NEIGHBOURS), head)
    same = timeline.text[earlier] == timeline.text[head]
    same &= timeline.author[earlier] == timeline.author[head]
    same &= timeline.conversation[earlier] != timeline.conversation[head]
    return bool((same & timeline.human[earlier]).any())
