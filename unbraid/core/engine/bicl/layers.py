"""The layers of Bi-CL (sections 3.2 and 3.4). None of them lets padding reach a real position."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.bicl.windows import Windows
from unbraid.core.engine.windows import WINDOW

# Stands in for minus infinity, so that a row of nothing but padding stays finite.
EXCLUDED = -1e9


class BiLSTM(nn.Module):
    """Reverses each sequence within its own length: as exact as packing, and faster on a CPU."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """`[batch, steps, inputs]` to `[batch, steps, 2 * hidden]`."""
        batch, steps = mask.shape
        positions = torch.arange(steps, device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
        mirrored = (mirrored + steps * torch.arange(batch, device=mask.device)[:, None]).flatten()

        def mirror(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirrored).view(batch, steps, -1)

        return torch.cat([self.forwards(inputs)[0], mirror(self.backwards(mirror(inputs))[0])], 2)


class SelfAttention(nn.Module):
    """The pooling of Lin et al. (2017), with one head."""

    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(dim, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
        )

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        """`[batch, steps, dim]` to `[batch, dim]`; zero for an empty sequence."""
        weights = self.score(values).squeeze(2).masked_fill(~mask, EXCLUDED).softmax(1) * mask
        return torch.bmm(weights[:, None], values).squeeze(1)


class LearnedMentions(nn.Module):
    """A mention vector whose entries are learned.

    The paper's entry j is 1 when message j's author wrote or is named in message i. Here a small
    network weighs those same facts, with the pair's distance and context, into one step of a walk
    over the window. The vector is where eight steps from i end, so that messages tied through
    others come out alike too.
    """

    # Each relation, and the tie that it makes before training. The walk so starts from the paper's
    # ones and zeros:
    # from even ties it mixes completely, which leaves no gradient to learn from.
    _RELATIONS: ClassVar[Mapping[str, float]] = {
        "itself": 0.0,
        "same speaker": 1.5,
        "names its author": 1.5,
        "is named by it": 0.0,
        "name the same person": 0.0,
        "authors name each other": 0.0,
        "messages apart": 0.0,
        "time apart": 0.0,
        "contexts match": 0.0,
        "later one's role": 0.0,
        "earlier one's role": 0.0,
    }
    _HIDDEN = 12
    _MATCH_DIM = 8
    _SQUARINGS = 3

    def __init__(self, context_dim: int) -> None:
        super().__init__()
        self.roles = nn.Linear(context_dim, 2 * self._MATCH_DIM + 2)
        self.hidden = nn.Linear(len(self._RELATIONS), self._HIDDEN)
        self.tie = nn.Linear(self._HIDDEN, 1, bias=False)
        self.scale = nn.Parameter(torch.tensor(2.0))
        with torch.no_grad():
            self.hidden.weight[0] = torch.tensor(list(self._RELATIONS.values()))
            self.hidden.bias[0], self.tie.weight[0, 0] = 0.0, 1.0

    def forward(self, context: Tensor, windows: Windows) -> Tensor:
        """`[windows, messages, context_dim]` to `[windows, messages, messages]`."""
        relations = self._relations(context, windows)
        count, size = windows.mask.shape
        hidden = torch.baddbmm(
            self.hidden.bias[:, None], self.hidden.weight.expand(count, -1, -1), relations
        ).relu()
        ties = 4 * torch.bmm(self.tie.weight.expand(count, -1, -1), hidden).view(count, size, size)
        ties = ties.tril() + ties.tril(-1).mT
        walk = ties.masked_fill(~windows.pairs, EXCLUDED).softmax(2)
        for _ in range(self._SQUARINGS):
            # The floor keeps products out of the subnormal range, where a CPU is a hundred times
            # slower.
            walk = walk.clamp_min(1e-12) * windows.mask[:, None, :]
            walk = walk @ walk
        return self.scale * F.normalize(walk, dim=2)

    def _relations(self, context: Tensor, windows: Windows) -> Tensor:
        """`[windows, relations, messages * messages]`, of a message i to an earlier message j."""
        count, size = windows.mask.shape
        later, earlier, as_later, as_earlier = self.roles(context).split(
            [self._MATCH_DIM, self._MATCH_DIM, 1, 1], 2
        )
        same = windows.same_speaker.float()
        names = (windows.mentions & windows.pairs) * (1 - same)
        ever_named = (same @ names).clamp_max(1)
        positions = torch.arange(size, device=context.device)
        apart = (positions[:, None] - positions).abs().expand(count, -1, -1)
        seconds = torch.where(windows.mask, windows.seconds - windows.seconds[:, :1], 0).float()
        relations = {
            "itself": (apart == 0).float(),
            "same speaker": same,
            "names its author": names,
            "is named by it": names.mT,
            "name the same person": (names @ names.mT).clamp_max(1),
            "authors name each other": (ever_named + ever_named.mT) / 2,
            "messages apart": apart.log1p() / 2 - 1,
            "time apart": (seconds[:, :, None] - seconds[:, None, :]).abs().log1p() / 4 - 1,
            "contexts match": later @ earlier.mT,
            "later one's role": (as_later + names.amax(2, keepdim=True)).expand(-1, -1, size),
            "earlier one's role": as_earlier.mT.expand(-1, size, -1),
        }
        return torch.stack([relations[name] for name in self._RELATIONS], 1).flatten(2)


class CountPredictor(nn.Module):
    """Section 3.4: logits of K from the pooled window and its numbers of speakers and messages."""

    _HIDDEN = 48
    _THRESHOLDS = (0.5, 0.75, 0.9)

    def __init__(self, dim: int, max_conversations: int, *, sees_groups: bool) -> None:
        super().__init__()
        self.sees_groups = sees_groups
        self.pool = SelfAttention(dim, 16)
        inputs = dim + 2 + sees_groups * len(self._THRESHOLDS)
        self.layers = nn.Sequential(
            nn.Linear(inputs, self._HIDDEN), nn.ReLU(), nn.Linear(self._HIDDEN, max_conversations)
        )

    def forward(self, vectors: Tensor, windows: Windows) -> Tensor:
        """`[windows, max_conversations]`: entry k - 1 is the logit of K = k.

        K is never above the message count.
        """
        size = windows.mask.sum(1, keepdim=True)
        inputs = [
            self.pool(vectors, windows.mask),
            windows.speaker_count[:, None] / 4 - 3,
            size / WINDOW,
        ]
        if self.sees_groups:
            inputs.append(self._groups(vectors.detach(), windows.mask) / 2 - 3)
        logits: Tensor = self.layers(torch.cat(inputs, 1))
        return logits.masked_fill(
            torch.arange(logits.shape[1], device=size.device) >= size.clamp_min(1), EXCLUDED
        )

    def _groups(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """`[windows, thresholds]`: a message with n close neighbours counts as 1/n of a group."""
        thresholds = vectors.new_tensor(self._THRESHOLDS)[:, None, None]
        close = (
            torch.sigmoid(20 * ((vectors @ vectors.mT)[:, None] - thresholds))
            * mask[:, None, None, :]
        )
        return torch.sum(mask[:, None, :] / close.sum(3).clamp_min(1), 2)
