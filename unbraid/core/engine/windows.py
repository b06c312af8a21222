"""Sliding windows whose places depend on the messages alone.

A message's anchor is the one with the least hash among the last `MAX_BLOCK`, itself included
(winnowing). Messages with the same anchor are a block, about 16 on average, and the block's window
is the 50 messages before its anchor. A grid counted from the first message would move every later
window when one message came late or was deleted; anchors move only nearby.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

WINDOW = 50
MAX_BLOCK = 32
_MIXER = 2654435761
_HASHES = 2**31


@dataclass(frozen=True)
class Blocks:
    """The blocks of some rows. All three hold positions."""

    anchor: Tensor  # [blocks]
    block: Tensor  # [rows], each one's block
    offset: Tensor  # [rows], how far each is after its anchor

    @classmethod
    def of(cls, rows: Tensor, anchors: Tensor) -> Self:
        """`anchors` has each row's."""
        anchor, block = torch.unique_consecutive(anchors, return_inverse=True)
        return cls(anchor, block, rows - anchors)


def find_anchors(text: Tensor, first: Tensor, rows: Tensor) -> Tensor:
    """Each row's anchor, given every message's text hash and its channel's first position."""
    steps = torch.arange(-MAX_BLOCK, 1, device=rows.device)
    recent = torch.maximum(rows[:, None] + steps, first[rows, None])  # [rows, 1 + MAX_BLOCK]
    hashes = text[recent] % _HASHES
    # Mixing in the previous text keeps a common one, such as "ok", from always being an anchor.
    mixed = (hashes[:, 1:] ^ hashes[:, :-1] >> 1) * _MIXER % _HASHES
    return recent.gather(1, mixed.argmin(1, keepdim=True) + 1)[:, 0]
