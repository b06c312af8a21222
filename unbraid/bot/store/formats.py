"""The version of what Redis holds."""

from contextlib import suppress

from redis.exceptions import ResponseError

from unbraid.bot.store.connection import Store
from unbraid.core.errors import UnbraidError

FORMAT = 1

_FORMAT_KEY = "unbraid:format"


async def prepare_format(store: Store) -> None:
    """Refuse data that this release cannot read."""
    found = await store.call("GET", _FORMAT_KEY)
    if found is None:
        with suppress(
            ResponseError
        ):  # Full or read-only: the service says so, and the next start marks it.
            await store.call("SETNX", _FORMAT_KEY, FORMAT)
    elif not found.isdigit() or int(found) > FORMAT:
        raise UnbraidError(
            f"Redis holds data of format {found.decode(errors='replace')}, and this release reads up to {FORMAT}: "
            "upgrade Unbraid (the data is untouched)"
        )
