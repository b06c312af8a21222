"""Where a conversation comes to its point, and whether that is a question."""

import math
from collections.abc import Sequence

from unbraid.core.items.cues import lexicon, substance
from unbraid.core.items.parsing import ParsedMessage, Sentence

# A question may come this many of its asker's messages into a conversation.
_OPENING_MESSAGES = 8
_SPRAWL = 90
_EXCHANGE = 30


def main_exchange(readings: Sequence[ParsedMessage]) -> Sequence[ParsedMessage]:
    """The whole conversation, unless it has sprawled far past its opener: then its most worked-on question onwards."""
    if (
        len(readings) < _SPRAWL
        or sum(each.author == readings[0].author for each in readings) > len(readings) / 6
    ):
        return readings

    def attention(at: int) -> float:
        question = readings[at]
        telling, following = question.terms - lexicon().vague, readings[at + 1 : at + _EXCHANGE]
        taken_up = sum(
            each.author != question.author and bool(each.terms & telling) for each in following
        )
        stayed = sum(each.author == question.author for each in following)
        return (
            (1 + taken_up)
            * math.sqrt((1 + stayed) / len(telling))
            * (2 if "ask" in question.cues else 1)
        )

    asked = [
        at
        for at, each in enumerate(readings)
        if each.human
        and each.asks
        and len(each.terms - lexicon().vague) >= 3
        and not each.cues & {"you", "follows"}
    ]
    start = max(asked, key=attention, default=None)
    return readings if start is None else readings[start : start + _EXCHANGE]


def first_with_subject(readings: Sequence[ParsedMessage]) -> ParsedMessage:
    """Greetings and "can I ask something?" come before the point."""
    early = readings[:8]
    if early[0].terms or early[0].asks:
        early = sorted(early, key=lambda each: each.author != readings[0].author)
    for each in early:
        if "pass" in each.cues and each.author != readings[0].author:
            continue
        if (
            each.substance >= 2
            or (each.substance >= 1 and each.asks)
            or each.has_link
            or each.has_code
        ):
            return each
    return next((each for each in readings if each.message.text.strip()), readings[0])


def lead_of(readings: Sequence[ParsedMessage]) -> list[ParsedMessage]:
    """What the opener wrote before anyone replied in earnest."""
    lead = []
    for each in readings:
        if each.author == readings[0].author:
            lead.append(each)
        elif each.human and each.substance >= 2 and not each.asks and "pass" not in each.cues:
            break
    return lead[:_OPENING_MESSAGES]


def best_put(lead: Sequence[ParsedMessage]) -> ParsedMessage:
    """The message that best puts a question: one that asks and says what about, an early one sooner than a late."""

    def worth(place: int, reading: ParsedMessage) -> float:
        form = 2.0 if reading.asks else 1.6 if "problem" in reading.cues else 0.6
        return min(reading.substance, 6) * form / (1 + 0.3 * place)

    return max(enumerate(lead), key=lambda pair: worth(*pair))[1]


def is_question(
    lead: Sequence[ParsedMessage], terms: frozenset[str], *, answered: bool, mid_chat: bool
) -> bool:
    """The less plainly it turns to the channel, the more a question must say to stand by itself."""
    first, cues = lead[0], {cue for each in lead for cue in each.cues}
    said = substance(terms) + 2 * any(each.has_code or each.has_link for each in lead)
    asked = [sentence for each in lead if (sentence := _closing_question(each))]
    if answered:
        return said >= 1 and bool(asked or cues & {"ask", "problem"})
    stray = ("follows" in first.cues) + first.directed + mid_chat
    if "shares" in first.cues and not cues >= {"problem", "question"}:
        return any(each.cues >= {"ask", "question"} for each in asked)
    if "ask" in cues:
        return said >= 1 + stray
    if first.sentences and "thanks" in first.sentences[0].cues and not first.sentences[0].asks:
        return False
    if asked:
        # Put to a "you" whom it does not name, it answers something: "have you tried it?"
        unnamed = not first.addressees and all("you" in each.cues for each in asked)
        return not unnamed and said >= 2 + 2 * stray
    # Trouble, told to the room, with no word of a way out.
    return (
        "problem" in first.cues
        and not first.cues & {"you", "solved", "news"}
        and not stray
        and said >= 3
    )


def _closing_question(reading: ParsedMessage) -> Sentence | None:
    """A message's last question. One that its author talks on past, at length, is rhetorical."""
    own = [each for each in reading.sentences if each.kind == "prose"]
    last = max((at for at, each in enumerate(own) if each.asks), default=None)
    return (
        None
        if last is None or sum(substance(each.terms) for each in own[last + 1 :]) >= 20
        else own[last]
    )
