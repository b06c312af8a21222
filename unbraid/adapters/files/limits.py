"""How large an input may be. Each limit is checked before the work that it guards."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from unbraid.core.errors import UnbraidError

MAX_BYTES = 1 << 30  # of one file, or of one channel's files once unpacked
MAX_MESSAGES = 2_000_000
MAX_FILES = 2_000_000  # in a zip or a folder
MAX_FOLDER_DEPTH = 5
MAX_EXPANSION = 200  # unpacked bytes for each packed byte; Slack's JSON is near 10
EXPANSION_FREE_BYTES = 16 << 20  # below this size, any expansion is harmless

T = TypeVar("T")


def check_size(size: int, packed: int | None = None) -> None:
    """Refuse what is too large to read, before reading it."""
    if size > MAX_BYTES:
        raise UnbraidError(
            f"the chat is larger than the limit of {MAX_BYTES >> 20:,} MiB; export a shorter period"
        )
    if packed is not None and size > max(EXPANSION_FREE_BYTES, packed * MAX_EXPANSION):
        raise UnbraidError(
            f"the zip would unpack to more than {MAX_EXPANSION} times its size; "
            "if you trust it, unzip it first"
        )


def counted(read: Callable[[], Iterable[T]], size: int) -> Iterable[T]:
    """The records of `size` bytes, once a first pass that keeps none has found them few enough."""
    if size > MAX_MESSAGES:
        for _ in islice(read(), MAX_MESSAGES, None):
            raise UnbraidError(
                f"the chat has more than the limit of {MAX_MESSAGES:,} records; "
                "export a shorter period"
            )
    return read()


def check_file_count(files: int) -> None:
    """Refuse a zip or a folder with too many files to list."""
    if files > MAX_FILES:
        raise UnbraidError(
            f"it holds more than the limit of {MAX_FILES:,} files; give one channel's folder"
        )
