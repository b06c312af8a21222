"""Whether a conversation asks something, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unbraid.core.items.answers import (
    confirmation_of,
    decision_of,
    is_answer,
    key_answer,
    last_word,
    own_finding,
    solution,
)
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.questions import (
    best_put,
    first_with_subject,
    is_question,
    lead_of,
    main_exchange,
)
from unbraid.core.items.values import Status
from unbraid.core.message import Placement

# With this many replies, someone is helping, whatever their sentences look like.
_ENGAGED_REPLIES = 5


@dataclass(frozen=True, slots=True)
class Verdict:
    """A conversation's status, and the messages that decide it.

    Attributes:
        status: Where it stands.
        first: Its first message that has a subject.
        opening: The message that best puts its question, or else `first`.
        outcome: Its key answer or last word.
        terms: Those of all that the opener wrote before anyone replied.
    """

    status: Status
    first: ParsedMessage
    opening: ParsedMessage
    outcome: ParsedMessage | None
    terms: frozenset[str]


def judge(
    readings: Sequence[ParsedMessage], placements: Mapping[str, Placement], *, mid_chat: bool
) -> Verdict:
    """Where a conversation stands.

    Args:
        readings: Its messages, oldest first.
        placements: Each message's, by its id.
        mid_chat: Whether it may be a stray piece of another conversation.
    """
    readings = main_exchange(readings)
    first = first_with_subject(readings)
    later = readings[readings.index(first) + 1 :]
    lead = lead_of([first, *later])
    terms = frozenset(term for each in lead for term in each.terms)
    replies = [each for each in later if each.author != first.author and each.human]
    answers = [each for each in replies if is_answer(each, first.author, terms)]
    if not answers and (len(replies) >= _ENGAGED_REPLIES or _thanked(later, first.author, replies)):
        answers = replies

    # Thanks for a question show that it was a suggestion.
    suggestion = (
        len(replies) == 1
        and "thanks" in replies[0].cues
        and not answers
        and "ask" not in first.cues
    )
    if suggestion or not (
        first.human and is_question(lead, terms, answered=bool(answers), mid_chat=mid_chat)
    ):
        if "problem" in first.cues and (fixed := confirmation_of(later, first.author)):
            return Verdict("solved", first, first, fixed, terms)
        return Verdict(
            "discussion", first, first, last_word(later, terms) if replies else None, terms
        )

    opening = best_put(lead)
    if confirmation := confirmation_of(readings[readings.index(opening) + 1 :], first.author):
        before = [each for each in answers if each.message.time <= confirmation.message.time]
        answer = key_answer(before, readings, placements, opening, terms)
        return Verdict("solved", first, opening, solution(answer, confirmation), terms)
    if not answers:
        finding = None if replies else own_finding(readings, opening)
        return Verdict("answered" if finding else "unanswered", first, opening, finding, terms)
    decision = decision_of(readings[readings.index(answers[0]) :], first.author)
    outcome = decision or key_answer(answers, readings, placements, opening, terms)
    return Verdict("answered", first, opening, outcome, terms)


def _thanked(later: Sequence[ParsedMessage], asker: str, replies: Sequence[ParsedMessage]) -> bool:
    useful = next((each for each in replies if "pass" not in each.cues), None)
    after = later[later.index(useful) :] if useful else ()
    return any(each.author == asker and "thanks" in each.cues and not each.asks for each in after)
