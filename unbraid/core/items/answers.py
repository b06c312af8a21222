"""Which replies answer a question, and which message tells how a conversation ended."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from unbraid.core.items.cues import lexicon, substance
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.message import Placement

_CAME_BACK = timedelta(minutes=10)
_SURE = 0.6
_NUMBER = re.compile(r"\d\.\d|^\d+$")


def is_answer(reply: ParsedMessage, asker: str, asked: frozenset[str]) -> bool:
    """Whether a reply offers the asker anything: more than a question back, a "me too" or a word to someone else."""
    if reply.directed and asker not in reply.addressees and not reply.terms & asked:
        return False
    if reply.has_link and "ask" not in reply.cues:
        return True
    told = 0.0
    for sentence in reply.sentences:
        if sentence.kind == "quote" or "ask" in sentence.cues:
            continue
        if "advice" in sentence.cues and (
            "pass" not in sentence.cues or substance(sentence.terms) >= 3
        ):
            return True
        if not sentence.asks:
            told += substance(sentence.terms) * (0.5 if "pass" in sentence.cues else 1.0)
    if reply.asks or "pass" in reply.cues:
        # Beside a question or a "no idea", a few words more are seldom an answer.
        # "Does `tool 3.42` work?" names something new, with a version or an identifier in it.
        proposes = (
            not reply.cues & {"ask", "pass"}
            and substance(reply.terms - asked) >= 4
            and not all(map(str.isalpha, reply.terms))
        )
        return (
            told >= 4
            or proposes
            or (reply.has_code and "ask" not in reply.cues and reply.substance <= 6)
        )
    length = sum(each.end - each.start for each in reply.sentences if each.kind == "prose")
    if told >= 1 or reply.has_code or _NUMBER.search(reply.message.text):
        return True
    return length >= 10 and "thanks" not in reply.cues and " " in reply.message.text


def own_finding(readings: Sequence[ParsedMessage], opening: ParsedMessage) -> ParsedMessage | None:
    """An asker who comes back a good while later, and neither asks nor complains, has usually found something out."""
    last = next(each for each in reversed(readings) if each.author == opening.author)
    later = last.message.time - opening.message.time >= _CAME_BACK
    states = not last.cues & {"question", "ask", "problem", "unsolved", "aside"} and (
        last.substance >= 3 or last.has_link
    )
    return last if later and states and not last.terms <= opening.terms else None


def confirmation_of(later: Sequence[ParsedMessage], asker: str) -> ParsedMessage | None:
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


def decision_of(later: Sequence[ParsedMessage], asker: str) -> ParsedMessage | None:
    """The asker's word on what they chose, which says more than any one reply's argument."""
    decided = (
        reading
        for reading in reversed(later)
        if reading.author == asker
        and any(
            "decides" in each.cues and not each.asks and "hedge" not in each.cues
            for each in reading.sentences
        )
    )
    return next(decided, None)


def solution(answer: ParsedMessage | None, confirmation: ParsedMessage) -> ParsedMessage:
    """The answer that helped, unless the asker found their own way or spelt out the fix."""
    if answer is None or (confirmation.has_code and not answer.has_code):
        return confirmation
    if "thanks" in confirmation.cues or answer.author in confirmation.addressees:
        return answer
    useful = "advice" in answer.cues or answer.has_code or answer.has_link or answer.substance >= 3
    return answer if useful and confirmation.substance < 4 else confirmation


def key_answer(
    answers: Sequence[ParsedMessage],
    readings: Sequence[ParsedMessage],
    placements: Mapping[str, Placement],
    opening: ParsedMessage,
    asked: frozenset[str],
) -> ParsedMessage | None:
    """The answer that gives most to act on, keeps to the question, and was taken up by the asker.

    None is better than one that may belong to another conversation.
    """
    reception = _reception(readings, placements, opening.author)
    strayed = _after_new_question(readings[readings.index(opening) :], asked)

    def score(place: int, answer: ParsedMessage) -> float:
        return (
            min(answer.substance, 8) / 4
            + min(_shared(answer, asked), 3) * 0.7
            + ("advice" in answer.cues)
            + (answer.has_code or answer.has_link)
            + 0.7 * (placements[answer.message.id].parent == opening.message.id or place == 0)
            + reception.get(answer.message.id, 0.0)
            - answer.asks
            - bool(answer.cues & {"pass", "ask", "thanks"})
            - 2.0 * (answer in strayed)
            - 2.0 * (1 - placements[answer.message.id].confidence)
            - 1.5 * (answer.directed and opening.author not in answer.addressees)
            - min(0.2 * place, 2.5)
        )

    def belongs(answer: ParsedMessage) -> bool:
        tied = (
            opening.author in answer.addressees
            or _shared(answer, asked)
            or answer.message.id in reception
        )
        placement = placements[answer.message.id]
        replies = (
            placement.parent in by_asker and placement.confidence >= _SURE and answer not in strayed
        )
        return bool(tied or replies or placement.confidence == 1)

    by_asker = {each.message.id for each in readings if each.author == opening.author}
    candidates = list(filter(belongs, answers))
    return max(enumerate(candidates), key=lambda pair: score(*pair))[1] if candidates else None


def _shared(reading: ParsedMessage, terms: frozenset[str]) -> float:
    return substance((reading.terms & terms) - lexicon().vague)


def _after_new_question(
    readings: Sequence[ParsedMessage], asked: frozenset[str]
) -> set[ParsedMessage]:
    """From where someone else asks about something else, replies are likely theirs."""
    asker, seen = readings[0].author, set()
    for at, each in enumerate(readings):
        newcomer = each.author != asker and each.author not in seen and asker not in each.addressees
        if newcomer and "ask" in each.cues and each.substance >= 3 and _shared(each, asked) < 2:
            return set(readings[at:])
        seen.add(each.author)
    return set()


def _reception(
    readings: Sequence[ParsedMessage], placements: Mapping[str, Placement], asker: str
) -> dict[str, float]:
    """How the asker took each reply: above zero for thanks or success, below for failure."""
    reception: dict[str, float] = {}
    recent: list[ParsedMessage] = []
    for reading in readings:
        if reading.author != asker:
            recent.append(reading)
            continue
        cues = reading.cues
        mark = (
            -2.0
            if "unsolved" in cues
            else 2.5
            if "solved" in cues
            else 1.2
            if "thanks" in cues
            else 0.0
        )
        if mark:
            meant = [each for each in recent if each.author in reading.addressees] or recent
            named = placements[reading.message.id].parent
            reception |= {
                each.message.id: mark * (1.0 if each.message.id == named else 0.7)
                for each in meant[-3:]
            }
            recent = []
    return reception


def last_word(later: Sequence[ParsedMessage], opened: frozenset[str]) -> ParsedMessage | None:
    """A discussion's decision, or else its weightiest statement on the subject, a late one sooner than an early."""
    said = [
        each
        for each in later
        if each.human
        and each.substance >= 3
        and not each.cues & {"pass", "ask"}
        and not each.terms <= opened
        if _shared(each, opened) >= 1 or each.cues & {"news", "solved"} or len(later) <= 2
    ]

    def score(place: int, each: ParsedMessage) -> float:
        settles = (
            bool(each.cues & {"news", "solved"}) and not each.asks and "hedge" not in each.cues
        )
        on_subject = min(_shared(each, opened), 3) / 2
        return (
            min(each.substance, 10) / 5
            + on_subject
            + 2.5 * settles
            - 1.5 * each.asks
            + place / len(said)
        )

    return max(enumerate(said), key=lambda pair: score(*pair))[1] if said else None
