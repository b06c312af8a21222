"""What a thread's name, tags and state say of its question, as reactions on its first message."""

import re
from collections.abc import Collection
from dataclasses import replace

from unbraid.core.message import Message, Reaction
from unbraid.core.words import words

SOLVED = Reaction("solved", by_manager=True)
CLOSED = Reaction("thread:closed", by_manager=True)
PINNED = Reaction("thread:pinned", by_manager=True)

_SOLVED_WORDS = frozenset(
    (
        *("solved", "resolved", "answered", "fixed", "done", "completed"),
        *("gelöst", "erledigt", "beantwortet", "résolu", "resuelto", "solucionado", "resolvido"),
        *("risolto", "opgelost", "rozwiązane", "çözüldü", "решено"),
    )
)
_SOLVED_UNSPACED = ("解決済", "已解决", "已解決", "해결됨")
_NEGATIONS = frozenset(
    (
        *("not", "un", "non", "no", "be", "partly", "partially", "almost"),
        *("nicht", "não", "niet", "nie", "не"),
    )
)
_TICK = re.compile("[✅✔☑✓]")
# Where a title sets a status apart: in brackets at either end, or before or after a separator.
_LABELS = (
    re.compile(r"^\W{0,20}?[\[({【（]([^\])}】）]{1,40})[\])}】）]"),
    re.compile(r"[\[({【（]([^\[({【（]+)[\])}】）]\W*$"),
    re.compile(r"^\W*(\w+)(?:\s*[:：|!]|\s+[-–—]\s)"),
    re.compile(r"(?:[|?？]|\s[-–—])\s+(\w+)[\s.!]*$"),
    re.compile(r"^\W*((?:RE)?SOLVED)\s"),
)
_LEADING_TICK = re.compile(r"\W*?[✅✔☑✓]")
_TRAILING_TICK = re.compile(r"(\w{0,20})\s{0,9}[\[(]?[✅✔☑✓]\ufe0f?[\])]?\s{0,9}$")
# After one of these, a tick is what the title speaks of.
_BEFORE_A_NOUN = frozenset(("a", "the", "with", "of", "for", "as", "to", "use", "add", "show"))


def thread_marks(
    name: str, tags: Collection[str] = (), *, locked: bool = False, pinned: bool = False
) -> tuple[Reaction, ...]:
    """A tag's text includes its emoji. One that says "solved" counts as a manager's tick."""
    is_solved = _title_says_solved(name) or any(map(_tag_says_solved, tags))
    marks = {SOLVED: is_solved, CLOSED: locked, PINNED: pinned}
    return tuple(mark for mark, holds in marks.items() if holds)


def with_marks(first: Message, marks: Collection[Reaction]) -> Message:
    """A thread's first message, with each of the marks once."""
    return replace(first, reactions=tuple(dict.fromkeys((*first.reactions, *marks))))


def _tag_says_solved(tag: str) -> bool:
    named = set(words(tag))
    if named & _NEGATIONS:
        return False
    is_unspaced = any(word in tag for word in _SOLVED_UNSPACED)
    return bool(named & _SOLVED_WORDS or _TICK.search(tag) or is_unspaced)


def _title_says_solved(title: str) -> bool:
    """A title is a sentence, so the word must stand apart: "fixed width" is still a question."""
    trailing = _TRAILING_TICK.search(title)
    if _LEADING_TICK.match(title) or (trailing and trailing[1].casefold() not in _BEFORE_A_NOUN):
        return True
    for pattern in _LABELS:
        label = found[1] if (found := pattern.search(title)) else ""
        is_alone = len(label.split()) == 1 or len(words(label)) == 1
        is_word = label.casefold().strip(" !.") in _SOLVED_WORDS or not label.isascii()
        if is_alone and is_word and _tag_says_solved(label):
            return True
    return False
