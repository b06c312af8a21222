"""How much of a platform's rate limit the calls of the running task may use.

A command's own calls may use all of it. Other work leaves part of it free for them.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_UNATTENDED_SHARE = 0.6
_AWAITED_SHARE = 0.8
# So a short piece of work that somebody waits for never queues behind a long one.
_FIRST_CALLS = 4


@dataclass
class Chore:
    """A piece of background work.

    Attributes:
        waiters: How many are waiting for it.
        calls: Its calls under each limit since the last of them began to wait, if one has.
    """

    waiters: int = 0
    calls: Counter[Hashable] | None = None

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """Hurry it for the length of a block."""
        self.waiters += 1
        self.calls = Counter()
        try:
            yield
        finally:
            self.waiters -= 1


_chore: ContextVar[Chore | None] = ContextVar("chore", default=None)


@contextmanager
def in_background(chore: Chore | None = None) -> Iterator[None]:
    """Make the calls of a block, and of the tasks that it starts, leave room for commands."""
    token = _chore.set(chore or Chore())
    try:
        yield
    finally:
        _chore.reset(token)


def allowed_share(limit: Hashable) -> float:
    """The part of a rate limit that may be in use when this task makes a call."""
    chore = _chore.get()
    if chore is None:
        return 1.0
    if not chore.waiters:
        return _UNATTENDED_SHARE
    is_beginning = chore.calls is not None and chore.calls[limit] < _FIRST_CALLS
    return 1.0 if is_beginning else _AWAITED_SHARE


def note_call(limit: Hashable) -> None:
    """Count a call that this task makes."""
    if (chore := _chore.get()) and chore.calls is not None:
        chore.calls[limit] += 1
