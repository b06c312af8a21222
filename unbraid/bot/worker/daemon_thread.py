"""A thread for calls that may never end."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class DaemonThread(Executor):
    """Runs calls one at a time, and lets the process exit while one hangs.

    Python waits for the threads of a `ThreadPoolExecutor` at exit, so SIGTERM would not end it.
    """

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        threading.Thread(target=self._run_calls, name=name, daemon=True).start()

    def submit(self, work: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        self._calls.put(partial(_fulfil, future, partial(work, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = False, *, cancel_futures: bool = False) -> None:
        """End the thread after the calls in hand. It never waits for them."""
        self._calls.put(None)

    def _run_calls(self) -> None:
        while call := self._calls.get():
            call()
            del call  # An idle thread must not keep the last batch of messages in memory.


def _fulfil(future: Future[_Result], work: Callable[[], _Result]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)
