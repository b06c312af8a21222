"""A batch of windows, as Bi-CL reads it."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Windows:
    """Runs of at most 50 spoken messages, left-aligned. What the padding holds is ignored.

    Attributes:
        utterances: `[windows, messages, dim]`, from `BiCL.encode`.
        speakers: `[windows, messages]`, any integers that are equal for the same author.
        mentions: `[windows, messages, messages]`, true where message i names the author of message
            j.
        seconds: `[windows, messages]`, when each was posted. Only differences count; use float64
            for epoch times.
        mask: `[windows, messages]`, true for a message and false for padding.
    """

    utterances: Tensor
    speakers: Tensor
    mentions: Tensor
    seconds: Tensor
    mask: Tensor

    @property
    def pairs(self) -> Tensor:
        """`[windows, messages, messages]`, true where neither is padding."""
        return self.mask[:, :, None] & self.mask[:, None, :]

    @property
    def same_speaker(self) -> Tensor:
        """`[windows, messages, messages]`, the diagonal included."""
        return (self.speakers[:, :, None] == self.speakers[:, None, :]) & self.pairs

    @property
    def speaker_count(self) -> Tensor:
        """`[windows]`."""
        return torch.sum(self.mask & ~self.same_speaker.tril(-1).any(2), 1)
