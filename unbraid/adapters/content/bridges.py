"""People who speak through a bridge: a bot or webhook that carries messages from another network.

A bridge either posts under each person's name, or writes the name ahead of their words. One
message does not tell it from a program, so a sender counts as a bridge once it has spoken for two
people, or when the operator names it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from unbraid.core.message import Message

PEOPLE_OF_A_BRIDGE = 2

_ALIAS_ID = re.compile(r"(.+)~[0-9a-f]{16}")
_NETWORK = r"(?:[\[(][\w .#-]{1,30}[\])] ?)?"
_PREFIX = re.compile(rf"[*`]{{0,2}}{_NETWORK}[*`]{{0,2}}<([^<>\n]{{1,64}})>[*`]{{0,2}}:?(?:\s|$)")
# Programs write these too, so they count only for a bridge that the operator has named.
_LOOSE_PREFIXES = (
    re.compile(rf"{_NETWORK}\*{{0,2}}([^\s:*<>\[(][^:*<>\n]{{0,31}})\*{{0,2}}:\*{{0,2}}\s"),
    re.compile(r"[\[(]([^\])\n]{1,64})[\])]:?\s"),
)
_PROGRAM_NAME = re.compile(r"(?i:(?<![a-z])bot\b)|[a-z]Bot\b")
# Relays put one of these into a name, so that it does not ping its owner.
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


@dataclass(frozen=True, slots=True)
class Relayed:
    """A message as it reads if its sender is a bridge."""

    sender: str
    message: Message


def alias_id(sender: str, name: str) -> str:
    """The `author` of whoever speaks under a name through a sender.

    No member's id has this shape, and it holds nothing of the name, which anyone can choose.
    """
    key = unicodedata.normalize("NFC", name.translate(_INVISIBLE)).strip().casefold()
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=8).hexdigest()
    return f"{'_'.join(sender.split())}~{digest}"


def sender_of(message: Message) -> str:
    """The account that posted a message, whatever name it used."""
    aliased = _ALIAS_ID.fullmatch(message.author) if message.bot else None
    return aliased[1] if aliased else message.author


def is_named(message: Message, named: Collection[str]) -> bool:
    """Whether the operator named the sender. Only a bot goes by name: a member can take any."""
    return _is_among(sender_of(message), named) or (message.bot and _is_among(message.name, named))


def as_relayed(message: Message, named: Collection[str], *, renames: bool) -> Relayed | None:
    """The message as a person's, or None if it shows no sign of being relayed.

    Args:
        message: As its sender posted it.
        named: The bridges that the operator named.
        renames: Whether the sender posts under several names. A prefix is then only a quote.
    """
    if message.system:
        return None
    sender = sender_of(message)
    has_alias = sender != message.author and not _is_among(message.name, named)
    prefix = None if renames and has_alias else _PREFIX.match(message.text)
    if not has_alias and is_named(message, named):
        for pattern in _LOOSE_PREFIXES:
            prefix = prefix or pattern.match(message.text)
    if prefix:
        name, text = prefix[1].lstrip("@+% "), message.text[prefix.end() :]
    elif has_alias:
        name, text = message.name, message.text
    else:
        return None
    name = name.translate(_INVISIBLE).strip()
    if not name or _PROGRAM_NAME.search(name):
        return None
    author = alias_id(sender, name)
    return Relayed(sender, replace(message, author=author, author_name=name, text=text, bot=False))


def _is_among(name: str, named: Collection[str]) -> bool:
    return any(each.strip().removeprefix("@").casefold() == name.casefold() for each in named)
