"""Everything kept in Redis. `docs/storage.md` describes the keys."""

from unbraid.bot.store.connection import Store
from unbraid.bot.store.opening import connect

__all__ = ["Store", "connect"]
