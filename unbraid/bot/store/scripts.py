"""Running the scripts in `lua/`. A new script is a new file there.

Every script is given all the keys that its owner has in the table of keys, and one more that never
exists. While a cluster moves a slot, its keys lie on two nodes, and both nodes refuse a command
that names several keys of which one is missing. So a script never runs on half of an owner's keys:
it waits until the slot has arrived.
"""

import asyncio
from functools import cache
from importlib.resources import files
from typing import Any

from redis.asyncio import RedisCluster
from redis.exceptions import ClusterError, NoScriptError

from unbraid.bot.store.connection import Argument, Store
from unbraid.bot.store.keys import Owner, declared_for, key, kind_of, prefix

# The files of `lua/prelude/` that stand before every script. Each may call those before it.
_PRELUDE = (
    "redis",
    "people",
    "work",
    "messages",
    "blocks",
    "search_index",
    "reactions",
    "model_readings",
    "items",
    "notes",
    "kept",
)
_NEVER_WRITTEN = "nothing"
# redis-py gave up following TRYAGAIN and ASK, or the slot left the node that had just loaded the
# script. Nothing has run.
_SLOT_MOVES = (ClusterError, NoScriptError)
# The pauses between tries while a slot moves. After the last, the caller gets the error.
_PAUSES = (0.05, 0.1, 0.2, 0.4, *[0.8] * 8)


class _StoreAsClient:
    """What redis-py's script objects call, sent through the store's bound on calls in flight."""

    def __init__(self, store: Store, first_key: str) -> None:
        self._store = store
        self._first_key = first_key

    async def script_load(self, source: bytes) -> Any:
        """On a cluster, only where it is needed, as another node may be down."""
        client = self._store.client
        if not isinstance(client, RedisCluster):
            return await self._store.call("SCRIPT LOAD", source)
        node = client.get_node_from_key(self._first_key)
        return await self._store.call("SCRIPT LOAD", source, target_nodes=node)

    async def evalsha(self, *arguments: Argument) -> Any:
        return await self._store.call("EVALSHA", *arguments)


@cache
def _source(script: str, kind: str) -> bytes:
    """The table `K` from names to keys, then the shared functions, then the script."""
    names = [*declared_for(kind), _NEVER_WRITTEN]
    entries = ", ".join(f"{name} = KEYS[{at}]" for at, name in enumerate(names, 1))
    parts = [f"local K = {{{entries}}}"]
    for name in _PRELUDE:
        parts.append(_read(f"prelude/{name}"))
    parts += [_erasers(kind), _read("prelude/removal"), _read(script)]
    return "\n".join(parts).encode()


def _read(name: str) -> str:
    return (files(__package__) / f"lua/{name}.lua").read_text("utf-8")


def _erasers(kind: str) -> str:
    """The Lua function that gives a subject's erasers, as pairs of a key's name and a function."""
    lines = ["local function erasers_of(subject)"]
    for subject in ("text", "message", "person"):
        pairs = []
        for declared in declared_for(kind).values():
            if function := getattr(declared, subject):
                pairs.append(f"{{'{declared.name}', {function}}}")
        lines.append(f"  if subject == '{subject}' then return {{{', '.join(pairs)}}} end")
    return "\n".join([*lines, "end"])


async def run(
    store: Store, script: str, owner: Owner, *arguments: Argument, subject: str = ""
) -> Any:
    """Run a script on an owner's keys. `subject` is as in `keys.key`."""
    kind = kind_of(owner)
    keys = [key(owner, name, subject) for name in declared_for(kind)]
    keys.append(prefix(owner) + _NEVER_WRITTEN)
    registered = store.client.register_script(_source(script, kind))
    client = _StoreAsClient(store, keys[0])
    for pause in _PAUSES:
        try:
            return await registered(keys, arguments, client)
        except _SLOT_MOVES:
            await asyncio.sleep(pause)
    return await registered(keys, arguments, client)
