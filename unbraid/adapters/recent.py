"""A small cache for what a platform was asked lately."""

import time
from asyncio import Lock
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """Holds at most `size` values, each for `seconds`."""

    def __init__(self, *, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._values: OrderedDict[Key, tuple[float, Value]] = OrderedDict()
        self._fetching: WeakValueDictionary[Key, Lock] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._values)

    def get(self, key: Key) -> Value | None:
        expires, value = self._values.get(key, (0.0, None))
        return value if expires > time.monotonic() else None

    def put(self, key: Key, value: Value) -> None:
        self._values[key] = (time.monotonic() + self._seconds, value)
        self._values.move_to_end(key)
        if len(self._values) > self._size:
            self._values.popitem(last=False)

    def clear(self) -> None:
        self._values.clear()

    async def fetch(self, key: Key, ask: Callable[[], Awaitable[Value]]) -> Value:
        """The value held, or else the one that `ask` gives. Callers who want the same key share one call."""
        if (value := self.get(key)) is not None:
            return value
        async with self._fetching.setdefault(key, Lock()):
            if (value := self.get(key)) is None:
                self.put(key, value := await ask())
            return value
