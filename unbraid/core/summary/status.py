"""Whether a conversation asks something, and what came of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unbraid.core.summary.cues import substance
from unbraid.core.summary.reading import Reading, Sentence
from unbraid.core.summary.values import Status

# A question may come this many of its asker's messages into a conversation.
_OPENING_MESSAGES = 8
# With this many replies, someone is helping, whatever their sentences look like.
_ENGAGED_REPLIES = 5
_NUMBER = re.compile(r"\d\.\d|^\d+$")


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
    first: Reading
    opening: Reading
    outcome: Reading | None
    terms: frozenset[str]


def judge(readings: Sequence[Reading], parents: Mapping[str, str | None], *, mid_chat: bool) -> Verdict:
    """Where a conversation stands.

    Args:
        readings: Its messages, oldest first.
        parents: The id of each message's parent.
        mid_chat: Whether its opener was talking with others a moment before, so that it may be a stray piece of that.
    """
    first = _first_with_subject(readings)
    lead = _lead(readings[readings.index(first) :])
    terms = frozenset(term for each in lead for term in each.terms)
    later = readings[readings.index(first) + 1 :]
    replies = [each for each in later if each.author != first.author and each.human]
    answers = [each for each in replies if is_answer(each, first.author, terms)]
    if not answers and (len(replies) >= _ENGAGED_REPLIES or _thanked(later, first.author, replies)):
        answers = replies
    # Thanks for a question show that it was a suggestion.
    suggestion = len(replies) == 1 and "thanks" in replies[0].cues and not answers and "ask" not in first.cues
    if suggestion or not (first.human and _is_question(lead, terms, answered=bool(answers), mid_chat=mid_chat)):
        fixed = _confirmation(later, first.author) if "problem" in first.cues else None
        return Verdict(
            "solved" if fixed else "discussion",
            first,
            first,
            fixed or (_last_word(later, terms) if replies else None),
            terms,
        )

    opening = max(lead, key=lambda each: _as_question(each) / (1 + 0.3 * lead.index(each)))
    if confirmation := _confirmation(readings[readings.index(opening) + 1 :], first.author):
        before = [each for each in answers if each.message.time <= confirmation.message.time]
        answer = _key_answer(before, readings, parents, opening, terms) if before else None
        return Verdict("solved", first, opening, _solution(answer, confirmation), terms)
    if not answers:
        return Verdict("unanswered", first, opening, None, terms)
    return Verdict("answered", first, opening, _key_answer(answers, readings, parents, opening, terms), terms)


def is_answer(reply: Reading, asker: str, asked: frozenset[str]) -> bool:
    """Whether a reply offers the asker anything: more than a question back, a "me too" or a word to someone else."""
    if reply.directed and asker not in reply.addressees and not reply.terms & asked:
        return False
    if reply.has_link and "ask" not in reply.cues:
        return True
    told = 0.0
    for sentence in reply.sentences:
        if sentence.kind == "quote" or "ask" in sentence.cues:
            continue
        if "advice" in sentence.cues and ("pass" not in sentence.cues or substance(sentence.terms) >= 3):
            return True
        if not sentence.asks:
            told += substance(sentence.terms) * (0.5 if "pass" in sentence.cues else 1.0)
    if reply.asks or "pass" in reply.cues:
        # Beside a question or a "no idea", a few words more are seldom an answer.
        return told >= 4 or (reply.has_code and "ask" not in reply.cues)
    length = sum(each.end - each.start for each in reply.sentences if each.kind == "prose")
    if told >= 1 or reply.has_code or _NUMBER.search(reply.message.text):
        return True
    return length >= 10 and "thanks" not in reply.cues and " " in reply.message.text


def _first_with_subject(readings: Sequence[Reading]) -> Reading:
    """Greetings and "can I ask something?" come before the point."""
    early = readings[:8]
    if early[0].terms or early[0].asks:
        early = sorted(early, key=lambda each: each.author != readings[0].author)
    for each in early:
        if "pass" in each.cues and each.author != readings[0].author:
            continue
        if each.substance >= 2 or (each.substance >= 1 and each.asks) or each.has_link or each.has_code:
            return each
    return next((each for each in readings if each.message.text.strip()), readings[0])


def _lead(readings: Sequence[Reading]) -> list[Reading]:
    """What the opener wrote before anyone replied in earnest."""
    lead = []
    for each in readings:
        if each.author == readings[0].author:
            lead.append(each)
        elif each.human and each.substance >= 2 and not each.asks and "pass" not in each.cues:
            break
    return lead[:_OPENING_MESSAGES]


def _as_question(reading: Reading) -> float:
    return min(reading.substance, 8) * (1.6 if reading.asks else 1.3 if "problem" in reading.cues else 1.0)


def _is_question(lead: Sequence[Reading], terms: frozenset[str], *, answered: bool, mid_chat: bool) -> bool:
    """The less plainly it turns to the channel, the more a question must say to stand by itself."""
    first, cues = lead[0], {cue for each in lead for cue in each.cues}
    said = substance(terms) + 2 * any(each.has_code or each.has_link for each in lead)
    asked = [sentence for each in lead if (sentence := _closing_question(each))]
    if answered:
        return said >= 1 and bool(asked or cues & {"ask", "problem"})
    stray = ("follows" in first.cues) + first.directed + mid_chat
    if "shares" in first.cues and first.has_link and "problem" not in cues:
        return any(each.cues >= {"ask", "question"} for each in asked)
    if "ask" in cues:
        return said >= 1 + stray
    if first.sentences and "thanks" in first.sentences[0].cues and not first.sentences[0].asks:
        return False
    if asked:
        # Put to a "you" whom it does not name, it answers something: "have you tried it?"
        unnamed = not first.addressees and all("you" in each.cues for each in asked)
        return not unnamed and said >= 2 + 2 * stray
    return "problem" in first.cues and "you" not in first.cues and not stray and said >= 3


def _closing_question(reading: Reading) -> Sentence | None:
    """A message's last question. One that its author talks on past, at length, is rhetorical."""
    own = [each for each in reading.sentences if each.kind == "prose"]
    last = max((at for at, each in enumerate(own) if each.asks), default=None)
    return None if last is None or sum(substance(each.terms) for each in own[last + 1 :]) >= 20 else own[last]


def _confirmation(later: Sequence[Reading], asker: str) -> Reading | None:
    """The asker's word that it works, unless they took it back."""
    found = None
    for reading in later:
        if reading.author != asker:
            continue
        if reading.cues & {"unsolved", "problem"} and "solved" not in reading.cues:
            found = None
        elif not found and any(
            "solved" in each.cues and not each.asks and not each.cues & {"hedge", "unsolved"}
            for each in reading.sentences
        ):
            found = None if "unsolved" in reading.cues else reading
    return found


def _solution(answer: Reading | None, confirmation: Reading) -> Reading:
    """The answer that helped, unless the asker found their own way or spelt out the fix."""
    if answer is None or (confirmation.has_code and not answer.has_code):
        return confirmation
    if "thanks" in confirmation.cues or answer.author in confirmation.addressees:
        return answer
    useful = "advice" in answer.cues or answer.has_code or answer.has_link or answer.substance >= 3
    return answer if useful and confirmation.substance < 4 else confirmation


def _thanked(later: Sequence[Reading], asker: str, replies: Sequence[Reading]) -> bool:
    useful = next((each for each in replies if "pass" not in each.cues), None)
    after = later[later.index(useful) :] if useful else ()
    return any(each.author == asker and "thanks" in each.cues and not each.asks for each in after)


def _key_answer(
    answers: Sequence[Reading],
    readings: Sequence[Reading],
    parents: Mapping[str, str | None],
    opening: Reading,
    asked: frozenset[str],
) -> Reading:
    """The answer that gives most to act on, keeps to the question, and was taken up by the asker."""
    reception = _reception(readings, parents, opening.author)

    def score(place: int, answer: Reading) -> float:
        return (
            min(answer.substance, 8) / 4
            + min(substance(answer.terms & asked), 3) / 2
            + ("advice" in answer.cues)
            + (answer.has_code or answer.has_link)
            + 0.7 * (parents.get(answer.message.id) == opening.message.id or place == 0)
            + reception.get(answer.message.id, 0.0)
            - answer.asks
            - ("pass" in answer.cues)
            - 1.5 * (answer.directed and opening.author not in answer.addressees)
            - min(0.15 * place, 2.0)
        )

    return max(enumerate(answers), key=lambda pair: score(*pair))[1]


def _reception(readings: Sequence[Reading], parents: Mapping[str, str | None], asker: str) -> dict[str, float]:
    """How the asker took each reply: above zero for thanks or success, below for failure."""
    reception: dict[str, float] = {}
    recent: list[Reading] = []
    for reading in readings:
        if reading.author != asker:
            recent.append(reading)
            continue
        cues = reading.cues
        mark = -2.0 if "unsolved" in cues else 2.5 if "solved" in cues else 1.2 if "thanks" in cues else 0.0
        if mark:
            meant = [each for each in recent if each.author in reading.addressees] or recent
            named = parents.get(reading.message.id)
            reception |= {each.message.id: mark * (1.0 if each.message.id == named else 0.7) for each in meant[-3:]}
            recent = []
    return reception


def _last_word(later: Sequence[Reading], opened: frozenset[str]) -> Reading | None:
    """A discussion's decision, or else its weightiest statement on the subject, a late one sooner than an early."""
    said = [each for each in later if each.human and each.substance >= 3 and "pass" not in each.cues]

    def score(place: int, each: Reading) -> float:
        settles = bool(each.cues & {"news", "solved"}) and not each.asks and "hedge" not in each.cues
        on_subject = min(substance(each.terms & opened), 3) / 2
        return min(each.substance, 10) / 5 + on_subject + 2.5 * settles - 1.5 * each.asks + place / len(said)

    return max(enumerate(said), key=lambda pair: score(*pair))[1] if said else None
