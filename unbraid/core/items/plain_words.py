"""Where people say in so many words what happened, the trees' odds give way.

The labelled chats hold too few such cases for the trees to be sure of them, and members do not
forgive a digest that contradicts what they wrote.
"""

from collections.abc import Sequence

from unbraid.core.items.cues import lexicon
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.words import words

# About how many words a message needs to be about something, and to hold more than a promise.
_SUBJECT = 3
_MORE_THAN_A_PROMISE = 4


def possible_answers(opening: ParsedMessage, later: Sequence[ParsedMessage]) -> list[bool]:
    """For each later message, whether it could be what settles the opening."""
    asker = opening.author
    still_fails_at = -1
    for place, parsed in enumerate(later):
        if parsed.author == asker and parsed.cues & {"solved", "thanks"}:
            still_fails_at = -1
        elif parsed.author == asker and "unsolved" in parsed.cues:
            still_fails_at = place
    return [
        place > still_fails_at and _offers_something(parsed, opening)
        for place, parsed in enumerate(later)
    ]


def _offers_something(reply: ParsedMessage, opening: ParsedMessage) -> bool:
    if reply.has_link or reply.has_code or "advice" in reply.cues:
        return True
    if reply.cues & {"holds", "pass"} and reply.substance < _MORE_THAN_A_PROMISE:
        return False
    is_to_another = reply.directed and opening.author not in reply.addressees | {reply.author}
    if is_to_another and not reply.terms & opening.terms:
        return False
    return any(character.isalpha() for character in reply.message.text)


def decision_on(opening: ParsedMessage, later: Sequence[ParsedMessage]) -> int | None:
    """The place of the last message that states a decision.

    After a proposal, "let's do it" is one. Elsewhere it must be announced, as in "we decided".
    """
    needed = {"decides"} if "proposes" in opening.cues else {"decides", "news"}
    for place in reversed(range(len(later))):
        for sentence in later[place].sentences:
            if needed <= sentence.cues and "hedge" not in sentence.cues and not sentence.asks:
                return place
    return None


def asker_is_unsure(opening: ParsedMessage, later: Sequence[ParsedMessage]) -> bool:
    """Whether the asker's only word since is a hope, or their last is that it still fails."""
    from_asker = [parsed for parsed in later if parsed.author == opening.author]
    if len(from_asker) == 1 and "tries" in from_asker[0].cues:
        return True
    return bool(from_asker) and from_asker[-1].cues & {"solved", "unsolved"} == {"unsolved"}


def is_plainly_an_item(opening: ParsedMessage) -> bool:
    """A notice to all, or a question in a language of which the model of wording knows little."""
    if opening.substance < _SUBJECT or opening.directed or not opening.human:
        return False
    if "news" in opening.cues and not opening.asks:
        return True
    in_other_letters = not any(term.isascii() for term in opening.terms)
    has_no_common_word = lexicon().common.isdisjoint(words(opening.message.text))
    return opening.asks and (in_other_letters or has_no_common_word)


def is_plainly_no_ask(opening: ParsedMessage) -> bool:
    """A tip: one sentence of advice, which asks nothing and reports no trouble."""
    return opening.cues == {"advice"} and len(opening.sentences) == 1 and opening.has_code


def is_only_a_call(conversation: Sequence[ParsedMessage]) -> bool:
    """Whether nothing was said but the likes of "anyone here?".

    Other scripts may say much without a term, as hiragana does.
    """
    return all(
        not (each.terms or each.has_link or each.has_code or each.message.title)
        and each.message.text.isascii()
        for each in conversation
    )
