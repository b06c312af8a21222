"""Copying a hash, a set or a sorted set in small steps, without overwriting any entry."""

from dataclasses import dataclass
from typing import Literal

from unbraid.bot.store import scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import Owner, key


@dataclass(frozen=True, slots=True)
class Entries:
    """A key's fields with their values, or its members with their scores, if they have any."""

    type: Literal["hash", "set", "zset", "none"]
    values: dict[str, str]


async def read_entries(store: Store, owner: Owner, name: str) -> Entries:
    """An entry that changes meanwhile is given as it was or as it became."""
    full_name = key(owner, name)
    entries = Entries((await store.call("TYPE", full_name)).decode(), {})
    command = {"hash": "HSCAN", "set": "SSCAN", "zset": "ZSCAN"}.get(entries.type)
    cursor = None
    while command and cursor != 0:
        cursor, found = await store.call(command, full_name, cursor or 0, "COUNT", 500)
        by_name = dict.fromkeys(found, b"") if entries.type == "set" else dict(found)
        for entry, value in by_name.items():
            text = value.decode() if isinstance(value, bytes) else repr(value)
            entries.values[entry.decode()] = text
    return entries


async def add_entries(store: Store, owner: Owner, name: str, entries: Entries) -> None:
    """Add those that a key lacks."""
    for chunk in chunks(list(entries.values.items())):
        pairs = [part for pair in chunk for part in pair]
        await scripts.run(store, "add_entries", owner, name, entries.type, *pairs)
