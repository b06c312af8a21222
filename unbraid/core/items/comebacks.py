"""Whether what was said after an item was closed takes it up again."""

from collections.abc import Sequence

from unbraid.core.items.item import ItemRecord
from unbraid.core.items.parsing import ParsedMessage, parse
from unbraid.core.message import Message
from unbraid.core.words import words

_TROUBLE = frozenset(("unsolved", "problem", "ask"))
_SIGNING_OFF = frozenset(("thanks", "solved", "tries"))


def find_comeback(record: ItemRecord, asker: str, later: Sequence[Message]) -> Message | None:
    """The first of the later messages that does, given what the models make of the whole item."""
    comeback = None
    for message in later:
        parsed = parse(message, {})
        if message.author != asker:
            is_back = record.status == "unanswered" and _is_anothers_trouble(parsed)
        elif record.status == "solved" and is_signing_off(parsed):
            comeback, is_back = None, False
        elif record.status == "unanswered":
            is_back = says_more(parsed)
        elif record.status == "discussion":
            is_back = _is_trouble(parsed) or parsed.asks
        else:
            is_back = _is_trouble(parsed)
        if is_back:
            comeback = comeback or message
    return comeback


def says_more(parsed: ParsedMessage) -> bool:
    """Whether it is more than thanks or an "ok". In doubt it is: a lost question costs more."""
    if is_signing_off(parsed):
        return False
    is_remark = "follows" in parsed.cues and len(words(parsed.message.text)) > 1
    return _is_trouble(parsed) or parsed.asks or bool(parsed.terms) or is_remark


def is_signing_off(parsed: ParsedMessage) -> bool:
    """Whether it thanks or reports success, and raises no new trouble."""
    return bool(parsed.cues & _SIGNING_OFF) and not _is_trouble(parsed)


def _is_trouble(parsed: ParsedMessage) -> bool:
    """A message may name a problem only to say that it is over."""
    is_over = "solved" in parsed.cues and "hedge" not in parsed.cues
    return "unsolved" in parsed.cues or (bool(parsed.cues & _TROUBLE) and not is_over)


def _is_anothers_trouble(parsed: ParsedMessage) -> bool:
    return parsed.human and _is_trouble(parsed) and not parsed.cues & {"advice", "you"}
