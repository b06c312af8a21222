"""Sliding windows whose places depend on the messages alone.

A channel is cut into blocks at the messages whose hash is the least of some run of `MAX_BLOCK`
(winnowing), and each block is read in the window that ends with it. A grid counted from the first
message would move every later window when one message came late or was deleted; these cuts move
only nearby.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

WINDOW = 50
MAX_BLOCK = 32


@dataclass(frozen=True)
class Block:
    """The messages from `start` up to `stop`."""

    start: int
    stop: int

    @property
    def window_start(self) -> int:
        return max(0, self.stop - WINDOW)


def cut_blocks(text_hashes: NDArray[np.uint32]) -> list[Block]:
    """Cover the messages with blocks of at most `MAX_BLOCK`, and about half that on average."""
    count = len(text_hashes)
    if count < MAX_BLOCK:
        return [Block(0, count)] if count else []
    # Mixing in the previous text keeps a common one, such as "ok", from always being a cut.
    mixed = (text_hashes ^ np.concatenate([text_hashes[:1], text_hashes[:-1]]) >> 1) * np.uint32(
        2654435761
    )
    least = sliding_window_view(mixed, MAX_BLOCK).argmin(1) + np.arange(count - MAX_BLOCK + 1)
    return [Block(*pair) for pair in pairwise(sorted({0, *least.tolist(), count}))]


def blocks_between(blocks: list[Block], start: int, stop: int) -> list[Block]:
    """The blocks that hold any message from `start` up to `stop`."""
    return [each for each in blocks if each.stop > start and each.start < stop]
