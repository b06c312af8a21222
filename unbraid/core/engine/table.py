"""Several channels' latest messages as one set of tensors, with all that is known of each.

Each channel has a run of positions: first what was cached of it, and then its new messages. Nothing
about a message depends on later ones, so what is worked out for it once holds for good.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoded
from unbraid.core.engine.windows import MAX_BLOCK

# How far back any feature reads the table itself, and so how much of a channel is cached.
KEPT = 384
# How many messages before a block's anchor its soft conversations cover.
MEMORY = 64
SOFT_SPAN = MEMORY + MAX_BLOCK
OWN_FEATURES = (
    "pause_before",
    "newcomer",
    "since_own",
    "time_since_own",
    "follows_own",
    "recent_posts",
    "addresses",
    "names",
    "in_thread",
    "may_name",
    "replies_natively",
)
NOBODY = -1


@dataclass(frozen=True)
class Traits:
    """What is worked out for each message. The steps of a ranking fill in the new rows."""

    gap: Tensor  # [messages], the pause before it, scaled
    unit: Tensor  # [messages, dim], its meaning, less what the channel's recent messages share
    since_own: Tensor  # [messages], how far back its author's last is, or 0
    addressee: Tensor  # [messages], the author whom it names most surely, or NOBODY
    replied_to: Tensor  # [messages], the author of what it natively replies to, or NOBODY
    naming: Tensor  # [messages], how surely it names its addressee
    own: Tensor  # [messages, OWN_FEATURES]
    first_pass: Tensor  # [messages, 1 + SOFT_SPAN], that it opens, or answers each before it

    @classmethod
    def blank(cls, encoded: Encoded) -> Self:
        """For messages of which nothing is worked out yet."""
        count, like = len(encoded.id), encoded.cues
        return cls(
            gap=like.new_zeros(count),
            unit=like.new_zeros(encoded.meaning.shape),
            since_own=torch.zeros_like(encoded.id),
            addressee=torch.zeros_like(encoded.id),
            replied_to=torch.zeros_like(encoded.id),
            naming=like.new_zeros(count, dtype=torch.uint8),
            own=like.new_zeros(count, len(OWN_FEATURES)),
            first_pass=like.new_zeros(count, 1 + SOFT_SPAN),
        )


@dataclass(frozen=True)
class Run:
    """Consecutive messages, with their traits."""

    encoded: Encoded
    traits: Traits

    def __len__(self) -> int:
        return len(self.encoded.id)

    def parts(self, bounds: Sequence[tuple[int, int]], *, copy: bool = False) -> list["Run"]:
        """The messages from each start to each stop. A copy lets the rest be freed."""
        counts = torch.stack([self.encoded.term_count, self.encoded.key_count]).cpu().numpy()
        term_ends, key_ends = np.pad(counts.cumsum(1), ((0, 0), (1, 0)))
        found = []
        for start, stop in bounds:
            own = slice(start, stop)
            ragged = {
                "terms": slice(term_ends[start], term_ends[stop]),
                "keys": slice(key_ends[start], key_ends[stop]),
            }
            found.append(
                Run(_cut(self.encoded, own, ragged, copy), _cut(self.traits, own, {}, copy))
            )
        return found


_Tensors = TypeVar("_Tensors", Encoded, Traits)


def _cut(tensors: _Tensors, rows: slice, others: dict[str, slice], copy: bool) -> _Tensors:
    views = {name: tensor[others.get(name, rows)] for name, tensor in vars(tensors).items()}
    return type(tensors)(**{name: view.clone() if copy else view for name, view in views.items()})


def _joined(parts: Sequence[_Tensors]) -> _Tensors:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(torch.cat, columns))


class Table:
    """The runs of several channels, one after another.

    Attributes:
        bounds: Each channel's first position, and one past its last.
        first: `[messages]`, the first position of each one's channel.
        rows: `[rows]`, the positions of the new messages.
    """

    def __init__(self, cached: Sequence[Run | None], new: Encoded, sizes: Sequence[int]) -> None:
        """`new` has `sizes` messages of each channel, which follow what is `cached` of it."""
        whole = Run(new, Traits.blank(new))
        ends = list(accumulate(sizes))
        fresh = [whole] if len(sizes) == 1 else whole.parts([*zip([0, *ends], ends, strict=False)])
        runs = [run for pair in zip(cached, fresh, strict=True) for run in pair if run]
        self.encoded = _joined([run.encoded for run in runs])
        self.traits = _joined([run.traits for run in runs])
        lengths = np.array([len(run or ()) for run in cached]) + sizes
        stops = lengths.cumsum()
        self.bounds = list(zip((stops - lengths).tolist(), stops.tolist(), strict=True))
        self.first = torch.from_numpy(np.repeat(stops - lengths, lengths)).to(new.id.device)
        self.rows = self.last_rows(sizes)

    def __len__(self) -> int:
        return len(self.first)

    def last_rows(self, counts: Sequence[int]) -> Tensor:
        """The positions of so many of each channel's last messages."""
        pairs = zip(self.bounds, counts, strict=True)
        positions = np.concatenate([np.arange(stop - count, stop) for (_, stop), count in pairs])
        return torch.from_numpy(positions).to(self.first.device)

    def to_cache(self) -> list[Run]:
        """What is kept of each channel."""
        kept = [(max(start, stop - KEPT), stop) for start, stop in self.bounds]
        is_mostly_kept = len(kept) == 1 and len(self) <= 2 * KEPT
        return Run(self.encoded, self.traits).parts(kept, copy=not is_mostly_kept)

    @cached_property
    def position(self) -> Tensor:
        return torch.arange(len(self), device=self.first.device)

    @cached_property
    def row_of(self) -> Tensor:
        """`[messages]`, each one's place among the new ones, or -1."""
        places = torch.full_like(self.first, -1)
        return places.index_put_((self.rows,), self.position[: len(self.rows)])

    @cached_property
    def top_level(self) -> Tensor:
        """Whether each message shows in the channel itself, and not only inside a thread."""
        return self.encoded.thread == self.encoded.id

    def trailing_means(self, values: Tensor, rows: Tensor, length: int, prior: float) -> Tensor:
        """The mean of `[messages, dim]` over each row and those just before it: `[rows, dim]`.

        It is taken as if `prior` zeros were among them.
        """
        exact = torch.float64 if values.is_floating_point() else torch.int32
        sums = values.cumsum(0, dtype=exact)
        starts = torch.maximum(rows - (length - 1), self.first[rows])
        totals = sums[rows] - sums[starts] + values[starts]
        return totals.float() / (rows - starts + (1 + prior))[:, None]
