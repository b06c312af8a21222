"""How each new message relates to those before it, and which of them it might answer."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.joins import naming_levels, shared_terms
from unbraid.core.engine.table import NOBODY, Table
from unbraid.core.engine.windows import Blocks, find_anchors

LOOKBACK = 256
RECENT = 120  # how far back a message's own features look
LATEST = 34
RETRIEVED = 14
CANDIDATES = LATEST + RETRIEVED


@dataclass(frozen=True)
class Lookback:
    """All but the first two are `[rows, LOOKBACK]`, and column d is d + 1 messages back."""

    rows: Tensor
    anchors: Tensor
    earlier: Tensor  # positions; the channel's first where there is no such message
    allowed: Tensor
    same_author: Tensor
    names: Tensor  # a `Naming`; a native reply addresses its parent's author
    named_by: Tensor
    is_native_parent: Tensor
    similarity: Tensor
    standout: Tensor  # the similarity, in standard deviations over the lookback's mean
    overlap: Tensor  # shared terms, weighted by how rare they are in the channel
    rare_terms: Tensor

    def select(self, places: Tensor) -> Self:
        """Some of the rows, in order."""
        if len(places) == len(self.rows):
            return self
        return type(self)(*(tensor[places] for tensor in vars(self).values()))


def look_back(table: Table) -> Lookback:
    """Relate the new rows, and note in the table their meanings and whom they name."""
    encoded, traits, rows = table.encoded, table.traits, table.rows
    first = table.first[rows, None]
    earlier = rows[:, None] - torch.arange(1, LOOKBACK + 1, device=rows.device)
    exists = earlier >= first
    earlier = torch.maximum(earlier, first)
    me, authors = encoded.author[rows, None], encoded.author.take(earlier)
    same_author = (authors == me) & exists
    is_another = exists & ~same_author

    names, named_by = (levels * is_another for levels in naming_levels(table, LOOKBACK))
    is_native_parent = (encoded.id.take(earlier) == encoded.reply_to[rows, None]) & exists
    is_replied_to = (is_native_parent & is_another)[:, :RECENT]
    replied_to = torch.where(is_replied_to, authors[:, :RECENT], NOBODY).amax(1)
    traits.replied_to[rows] = replied_to
    names.masked_fill_((authors == replied_to[:, None]) & exists, Naming.ADDRESSED)
    named_by.masked_fill_((traits.replied_to.take(earlier) == me) & exists, Naming.ADDRESSED)

    anchors = find_anchors(encoded.text, table.first, rows)
    _centre_meanings(table)
    similarity = _similarity(traits.unit, rows, Blocks.of(rows, anchors)) * exists
    terms = shared_terms(table, LOOKBACK)
    return Lookback(
        rows=rows,
        anchors=anchors,
        earlier=earlier,
        allowed=exists & _within_reach(table, earlier),
        same_author=same_author,
        names=names,
        named_by=named_by,
        is_native_parent=is_native_parent,
        similarity=similarity,
        standout=_standout(similarity, exists),
        overlap=terms.weighted * (encoded.term_count + 3).rsqrt().take(earlier),
        rare_terms=terms.rare,
    )


def choose_candidates(lookback: Lookback) -> Tensor:
    """The latest messages, and older ones tied to the row: `[rows, CANDIDATES]` columns."""
    distance = torch.arange(LOOKBACK, device=lookback.rows.device)
    is_named = torch.stack([lookback.names, lookback.named_by]) >= Naming.NEAR
    flags = torch.cat([is_named, torch.stack([lookback.same_author, lookback.allowed])])
    counts = flags.cumsum(2, dtype=torch.int16)
    ties = (flags[:3] & (counts[:3] <= 3)).sum(0, dtype=torch.int8)
    priority = lookback.standout + 8 * lookback.overlap + 5 * ties
    priority = priority.masked_fill(counts[3] <= LATEST, 1000).masked_fill(~lookback.allowed, -1000)
    return (priority - distance / 64).topk(CANDIDATES, sorted=False).indices.sort().values


def _within_reach(table: Table, earlier: Tensor) -> Tensor:
    """A message in a native thread answers only that thread; one outside answers nothing inside."""
    thread, top_level, rows = table.encoded.thread, table.top_level, table.rows[:, None]
    return (thread[rows] == thread.take(earlier)) | (top_level[rows] & top_level.take(earlier))


def _centre_meanings(table: Table) -> None:
    own = table.encoded.meaning[table.rows]
    centred = own - table.trailing_means(table.encoded.meaning, table.rows, RECENT, prior=8)
    unit = centred * (centred.square().sum(1, keepdim=True) + 1e-6).rsqrt()
    table.traits.unit[table.rows] = unit * own.any(1, keepdim=True)


def _similarity(unit: Tensor, rows: Tensor, blocks: Blocks) -> Tensor:
    """One matrix product for each block, with all that its rows can reach."""
    steps = torch.arange(-LOOKBACK, int(blocks.offset.max()) + 1, device=rows.device)
    slots = (blocks.anchor[:, None] + steps).clamp(0, len(unit) - 1)  # [blocks, slots]
    vectors = unit.index_select(0, slots.flatten()).view(*slots.shape, -1)
    products = (vectors[:, LOOKBACK:] @ vectors.mT)[blocks.block, blocks.offset]  # [rows, slots]
    return products.gather(1, blocks.offset[:, None] - 1 - steps[:LOOKBACK])


def _standout(similarity: Tensor, exists: Tensor) -> Tensor:
    # The prior keeps the first few messages of a channel from all standing out.
    count = exists.sum(1, keepdim=True) + 4
    deviation = similarity - similarity.sum(1, keepdim=True) / count
    variance = ((deviation * exists).square().sum(1, keepdim=True) + 0.05) / count
    return deviation * variance.rsqrt()
