"""Whether one author's messages say the same, as a program's alerts do."""

import re
from functools import cached_property

from unbraid.core.message import Message
from unbraid.core.search.terms import fold
from unbraid.core.words import words

_HEAD_CHARACTERS = 500
_DIGIT = re.compile(r"\d")
# The share of their words that two messages have in common. People repeat themselves more exactly.
_SAME_FOR_A_PROGRAM, _SAME_FOR_A_PERSON = 0.6, 0.85


def fixed_words(message: Message) -> frozenset[str]:
    """The words that a message starts with, without numbers, times and ids."""
    spoken = words(fold(message.titled_text[:_HEAD_CHARACTERS]))
    return frozenset(word for word in spoken if not _DIGIT.search(word))


class Wording:
    """A message's fixed words, worked out only once it is compared with another."""

    def __init__(self, message: Message) -> None:
        self._message = message

    @cached_property
    def words(self) -> frozenset[str]:
        return fixed_words(self._message)

    def repeats(self, other: "Wording") -> bool:
        """Whether it says much the same as another message of its author."""
        least = _SAME_FOR_A_PROGRAM if self._message.bot else _SAME_FOR_A_PERSON
        return len(self.words & other.words) >= least * max(1, len(self.words | other.words))
