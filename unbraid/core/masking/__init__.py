"""Masks the secrets that people paste into chat, so that Unbraid never repeats one.

A secret gives itself away by a provider's format, by its place, by the name before it, or by
looking random. Each has a module here.
"""

import re
from collections.abc import Iterator, Sequence

from unbraid.core.masking.formats import private_keys, provider_tokens
from unbraid.core.masking.names import named_values
from unbraid.core.masking.places import values_by_place
from unbraid.core.masking.random_strings import random_strings
from unbraid.core.masking.values import Span, is_opaque

MASK = "•"

_FINDERS = (provider_tokens, private_keys, values_by_place, named_values, random_strings)
_WORD = re.compile(r"""[^\s"'`,.:;=()<>\[\]{}?]{6,}""")


def mask_secrets(text: str) -> str:
    """The text with each character of a secret replaced by `•`, so that offsets into it hold."""
    secrets: list[Span] = []
    for find in _FINDERS:
        secrets += find(text)
    if not secrets:
        return text
    repeats = list(_repeats(text, secrets))

    parts, done = [], 0
    for start, stop in sorted(secrets + repeats):
        if stop > done:
            parts.append(text[done:start])
            parts.append(MASK * (stop - max(start, done)))
            done = stop
    parts.append(text[done:])
    return "".join(parts)


def _repeats(text: str, secrets: Sequence[Span]) -> Iterator[Span]:
    """A password that is named once may be said again without its name."""
    words = list(_WORD.finditer(text))
    spans = set(secrets)
    known = {word[0] for word in words if word.span() in spans and is_opaque(word[0])}
    for word in words:
        if word[0] in known:
            yield word.span()
