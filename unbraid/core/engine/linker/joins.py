"""The terms and the names that a message shares with earlier ones, found by sorting.

Both give `[rows, reach]`, in which column d is d + 1 messages back.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from unbraid.core.engine.encoding.mentions import LEVEL_BITS, LEVEL_MASK, OWN_NAME
from unbraid.core.engine.table import KEPT, Table

POSITION_BITS = 24
POSITION_MASK = (1 << POSITION_BITS) - 1
_COMMON_TERM = 24  # in more of the last `KEPT` messages than this, a term is a function word
_RARE_TERM = 3


@dataclass(frozen=True)
class SharedTerms:
    """How many terms two messages share."""

    weighted: Tensor  # each by how rare it is in the channel
    rare: Tensor


def shared_terms(table: Table, reach: int) -> SharedTerms:
    """Sorting the terms' uses by term, then position, puts each one's earlier uses before it."""
    encoded, rows = table.encoded, len(table.rows)
    owners = torch.repeat_interleave(encoded.term_count, output_size=len(encoded.terms))
    uses = _wanted_by_new_rows(encoded.terms, table.row_of[owners] >= 0, owners).sort().values
    positions = uses & POSITION_MASK
    mine = (table.row_of[positions] >= 0).nonzero()[:, 0]
    position = positions[mine]
    row, run = table.row_of[position], (position - table.first[position]).clamp_max(KEPT)
    frequency = mine - torch.searchsorted(uses, uses[mine] - run)
    weight = ((run + 32) / (frequency + 1)).log().square()
    length = (weight.new_zeros(rows).index_add_(0, row, weight) + 30).sqrt()
    worth = weight / length[row] / 5 * (frequency <= _COMMON_TERM)
    values = torch.stack([worth, frequency <= _RARE_TERM])

    use, step = _expand(frequency.clamp_max(_COMMON_TERM))
    column = position[use] - positions[mine[use] - step - 1] - 1
    # What is out of reach goes to a spare column. So does a term that a message has twice.
    cells = row[use] * (reach + 1) + torch.where((column >= 0) & (column < reach), column, reach)
    totals = values.new_zeros(2, rows * (reach + 1)).index_add_(1, cells, values[:, use])
    return SharedTerms(*totals.view(2, rows, reach + 1)[:, :, :reach])


def _wanted_by_new_rows(terms: Tensor, is_new: Tensor, owners: Tensor) -> Tensor:
    """The uses of the terms that may be a new row's. It spares one new row most of the sorting."""
    buckets = terms >> 1 & 0xFFF
    is_wanted = is_new.new_zeros(0x1000).index_fill_(0, buckets[is_new], True)
    return (terms << POSITION_BITS | owners)[is_wanted[buckets]]


def naming_levels(table: Table, reach: int) -> tuple[Tensor, Tensor]:
    """How surely each row names the authors of earlier messages, and how surely those name its."""
    keys, rows = table.encoded.keys, len(table.rows)
    owners = torch.repeat_interleave(table.encoded.key_count, output_size=len(keys))
    is_new = table.row_of[owners] >= 0
    # A name that a message holds meets an author's own, so the new rows' keys change sides.
    names = keys >> LEVEL_BITS
    mine, order = ((names[is_new] ^ 1) << POSITION_BITS | owners[is_new]).sort()
    my_keys = keys[is_new][order]

    is_wanted = is_new.new_zeros(0x10000).index_fill_(0, mine >> POSITION_BITS & 0xFFFF, True)
    kept = is_wanted[names & 0xFFFF].nonzero()[:, 0]
    theirs = names[kept] << POSITION_BITS | owners[kept]
    first = torch.searchsorted(mine, theirs, right=True)
    their, step = _expand(torch.searchsorted(mine, theirs + reach, right=True) - first)
    my = first[their] + step
    my_key, position = my_keys[my], mine[my] & POSITION_MASK
    column = position - (theirs[their] & POSITION_MASK) - 1
    side = (my_key & OWN_NAME) >> LEVEL_BITS
    cells = (side * rows + table.row_of[position]) * reach + column
    level = ((my_key | keys[kept[their]]) & LEVEL_MASK).to(torch.uint8)
    levels = level.new_zeros(2 * rows * reach).scatter_reduce_(0, cells, level, "amax")
    names_them, named_by = levels.view(2, rows, reach)
    return names_them, named_by


def _expand(counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each index as often as its count, and which repetition of it each is."""
    index = torch.repeat_interleave(counts)
    starts = counts.cumsum(0) - counts
    return index, torch.arange(len(index), device=counts.device) - starts[index]
