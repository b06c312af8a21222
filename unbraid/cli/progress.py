"""A progress bar for the steps that go through every message of a saved chat."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from unbraid.core.words import count

_LONG_CHAT = 1_000


@contextmanager
def progress_bar(doing: str, messages: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with how many more are done. Only a long chat's bar is shown."""
    from rich.console import Console
    from rich.progress import Progress

    hidden = messages < _LONG_CHAT or not sys.stderr.isatty()
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(f"{doing} {count(messages, 'message')}", total=messages)
        yield partial(bar.advance, task)
