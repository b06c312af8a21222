"""Who names whom.

People shorten and misspell names, so names and words are matched through hashed variants.
"""

import re
from enum import IntEnum
from functools import lru_cache
from zlib import crc32

from unbraid.core.message import Message

_MAX_WORDS = 48
_MAX_NAME = 24
_SEPARATORS = re.compile(r"[\s,:;/>、]+|'s\b|\.\.+")
_NOT_NAME = re.compile(r"[\W_]+")
_NAME_PARTS = re.compile(r"[^\W\d_]{3,}")
_ADDRESS = re.compile(r"^\s*[^\s:]{2,32} ?:(?=\s)|(?<!\w)@[^\s@]{2,32}")
_MARKED = re.compile(r"^\s*([^\s,:;>]{3,32}) ?[,:;>]|(?<!\w)@([^\s@]{3,32})|[|>] ?(\S{3,32})\s*$")


class Naming(IntEnum):
    """How surely a message names someone."""

    NONE = 0
    GUESSED = 1  # its first or last word is the start of their name
    NEAR = 2  # it addresses a shortened or misspelt form of their name
    INSIDE = 3  # their name is one of its words
    ADDRESSED = 4  # their name opens it or follows an @, or the platform says so


# A key is a hash, then a bit that is set for an author's own name, then three bits of `Naming`.
LEVEL_BITS = 3
LEVEL_MASK = (1 << LEVEL_BITS) - 1
OWN_NAME = 1 << LEVEL_BITS
# Seeds that keep the kinds of variant apart.
_WHOLE, _START, _TYPO, _ID = range(4)


def without_addresses(text: str) -> str:
    """The text without its leading `name:` and its `@name`s, which say nothing of its subject."""
    return _ADDRESS.sub(" ", text)


def _key(kind: int, word: str) -> int:
    return crc32(word.encode(errors="replace"), kind) & ~(OWN_NAME | LEVEL_MASK)


def _plain(word: str) -> str:
    return (word if word.isalnum() else _NOT_NAME.sub("", word))[:_MAX_NAME]


def _typos(word: str) -> list[int]:
    """Two words one slip apart share one of these."""
    if len(word) < 5:
        return []
    return [
        _key(_TYPO, word),
        *(_key(_TYPO, word[:at] + word[at + 1 :]) for at in range(len(word))),
    ]


def naming_keys(message: Message) -> list[int]:
    """A hash for each name that the message may hold, with its `Naming` in the low bits."""
    text = message.text[: 16 * _MAX_WORDS].casefold()
    spoken = [
        word
        for word in map(_plain, _SEPARATORS.split(text, _MAX_WORDS)[:_MAX_WORDS])
        if len(word) > 1
    ]
    keys = [_key(_ID, author) | Naming.ADDRESSED for author in message.mentions[:_MAX_WORDS]]
    keys += [_key(_WHOLE, word) | Naming.INSIDE for word in spoken[1:] if len(word) > 2]
    if spoken:
        keys.append(_key(_WHOLE, spoken[0]) | Naming.ADDRESSED)
        keys += [
            _key(_START, word) | Naming.GUESSED for word in (spoken[0], spoken[-1]) if len(word) > 3
        ]
    for groups in _MARKED.findall(text)[:4]:
        word = _plain("".join(groups))
        keys.append(_key(_WHOLE, word) | Naming.ADDRESSED)
        keys += [key | Naming.NEAR for key in (_key(_START, word), *_typos(word))]
    return keys


@lru_cache(maxsize=8192)
def name_keys(author: str, name: str) -> tuple[int, ...]:
    """A hash for each way to name a person, with `OWN_NAME` set."""
    name = name.casefold()
    whole, parts = _plain(name), _NAME_PARTS.findall(name)
    exact = {whole, *parts[:1]} if " " in name else {whole, _plain(name.rstrip("0123456789_"))}
    starts = {*parts, *(whole[:length] for length in range(3, len(whole)))}
    keys = (
        _key(_ID, author),
        *(_key(_WHOLE, word) for word in exact if word),
        *(_key(_START, word) for word in starts),
        *_typos(whole),
    )
    return tuple(key | OWN_NAME for key in keys)
