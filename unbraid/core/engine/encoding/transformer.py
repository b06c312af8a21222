"""BERT's layers, run on the tokens of many texts packed into one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 384
_HEADS = 12
# A text is padded to a multiple of this whatever its batch, so the batch does not sway its result.
_PADDING_STEP = 4


def padded_length(tokens: int) -> int:
    """How many rows a text of so many tokens takes."""
    return tokens + -tokens % _PADDING_STEP


@dataclass(frozen=True)
class Packing:
    """Where some texts lie in a matrix of tokens. Texts of one padded length make a group."""

    masks: Sequence[Tensor]  # for each group, [texts, tokens]: false for padding

    @classmethod
    def of(cls, lengths: Sequence[int], device: torch.device) -> Self:
        """For texts of these numbers of tokens, best given in order of length."""
        masks = []
        for width, group in groupby(lengths, padded_length):
            masks.append((torch.arange(width) < torch.tensor([*group])[:, None]).to(device))
        return cls(masks)

    def groups(self, rows: Tensor) -> list[Tensor]:
        """`[tokens, dim]` as each group's `[texts, tokens, dim]`."""
        parts = torch.split(rows, [mask.numel() for mask in self.masks])
        return [part.view(*mask.shape, -1) for part, mask in zip(parts, self.masks, strict=True)]

    def pool(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each text's mean state and its first token's, both `[texts, dim]`."""
        means, firsts = [], []
        for group, mask in zip(self.groups(states.float()), self.masks, strict=True):
            means.append((group * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
            firsts.append(group[:, 0])
        return torch.cat(means), torch.cat(firsts)


class Layer(nn.Module):
    """One layer, from `[tokens, WIDTH]` to the same."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Linear(WIDTH, 3 * WIDTH)
        self.attended = nn.Linear(WIDTH, WIDTH)
        self.attended_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.expand = nn.Linear(WIDTH, 4 * WIDTH)
        self.contract = nn.Linear(4 * WIDTH, WIDTH)
        self.final_norm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        heard = []
        for group, mask in zip(packing.groups(self.attention(states)), packing.masks, strict=True):
            by_head = group.view(*mask.shape, 3, _HEADS, -1).permute(2, 0, 3, 1, 4)
            query, key, value = by_head.contiguous()  # each [texts, heads, tokens, dim]
            # On texts this short, torch's fused attention is slower, and learns far more slowly.
            padding = torch.where(mask, 0, -1e4).to(query.dtype)[:, None, None]
            scores = torch.add(padding, query @ key.mT, alpha=query.shape[-1] ** -0.5)
            heard.append((scores.softmax(-1) @ value).transpose(1, 2).reshape(-1, WIDTH))
        states = self.attended_norm(states + self.attended(torch.cat(heard)))
        result: Tensor = self.final_norm(states + self.contract(F.gelu(self.expand(states))))
        return result
