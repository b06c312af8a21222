"""Who names whom in a whole chat, later speakers included, for making labels and examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unbraid.core.engine.encoding.mentions import (
    LEVEL_MASK,
    OWN_NAME,
    Naming,
    name_keys,
    naming_keys,
)
from unbraid.core.message import Message


@dataclass(frozen=True)
class Mentions:
    """`levels[i, speaker[j]]` is how surely message i names j's author, by their name then."""

    author: NDArray[np.int64]  # [messages], equal for the same author
    speaker: NDArray[np.int64]  # [messages], equal for the same author under the same name
    levels: NDArray[np.uint8]  # [messages, speakers]


def find_mentions(messages: Sequence[Message], keys: Iterable[ArrayLike] | None = None) -> Mentions:
    """Match a run of messages, a few thousand at most, against its authors.

    `keys` has each message's `naming_keys`, if they are known already.
    """
    authors: dict[str, int] = {}
    speakers: dict[tuple[str, str], int] = {}
    author = np.array(
        [authors.setdefault(each.author, len(authors)) for each in messages], np.int64
    )
    speaker = np.array(
        [speakers.setdefault((each.author, each.name), len(speakers)) for each in messages],
        np.int64,
    )
    levels = np.zeros((len(messages), len(speakers)), np.uint8)
    if not messages:
        return Mentions(author, speaker, levels)

    known, owner = _flatten(name_keys(*each) for each in speakers)
    known &= ~OWN_NAME
    order = np.argsort(known, kind="stable")
    known, owner = known[order], owner[order]
    said, sayer = _flatten(keys or map(naming_keys, messages))
    first = np.searchsorted(known, said & ~LEVEL_MASK, "left")
    matches = np.searchsorted(known, said | LEVEL_MASK, "right") - first
    which = np.repeat(np.arange(len(said)), matches)
    within = np.arange(len(which)) - np.repeat(matches.cumsum() - matches, matches)
    np.maximum.at(
        levels,
        (sayer[which], owner[first[which] + within]),
        (said[which] & LEVEL_MASK).astype(np.uint8),
    )
    levels[np.arange(len(messages)), speaker] = Naming.NONE
    return Mentions(author, speaker, levels)


def _flatten(lists: Iterable[ArrayLike]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every value, and the index of the list that it came from."""
    arrays = [np.asarray(each, np.int64) for each in lists]
    return np.concatenate(arrays), np.repeat(np.arange(len(arrays)), [len(each) for each in arrays])
