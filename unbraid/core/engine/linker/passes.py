"""From a table's new rows to the tensors of each pass."""

from collections.abc import Container, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from unbraid.core.engine.linker.conversations import conversation_features
from unbraid.core.engine.linker.lookback import choose_candidates, look_back
from unbraid.core.engine.linker.messages import (
    MESSAGE_FEATURES,
    channel_features,
    describe_messages,
    message_features,
)
from unbraid.core.engine.linker.network import FINALISTS, FeatureBatch, LinkerSettings, Shortlist
from unbraid.core.engine.linker.pairs import pair_features
from unbraid.core.engine.linker.scales import Features
from unbraid.core.engine.table import SOFT_SPAN, Table
from unbraid.core.errors import UnbraidError


class Passes:
    """The features of a table whose channels each have some last messages `ranked`.

    Making it fills in the traits of all new rows. The first pass then scores the ranked rows, and
    the new rows before them that their soft conversations cover.
    """

    def __init__(self, table: Table, new: Sequence[int], ranked: Sequence[int]) -> None:
        self.table = table
        lookback = look_back(table)
        describe_messages(table, lookback)
        scored = [min(own, count + SOFT_SPAN) for own, count in zip(new, ranked, strict=True)]
        self.lookback = lookback.select(table.row_of[table.last_rows(scored)])
        # The places of the ranked rows among the scored ones.
        self.ranked = torch.searchsorted(self.lookback.rows, table.last_rows(ranked))
        self.ranked_lookback = self.lookback.select(self.ranked)
        self.columns = choose_candidates(self.lookback)
        self.candidates = self.lookback.earlier.gather(1, self.columns)
        self.message = message_features(table)
        self.channel = channel_features(table, self.lookback.rows)
        self.channel_matrix = _stack(self.channel, tuple(self.channel))

    def pair_features(self) -> Features:
        """Each `[rows, candidates]`."""
        return pair_features(self.table, self.lookback, self.columns, self.channel["has_seconds"])

    def feature_batch(self, settings: LinkerSettings) -> FeatureBatch:
        """The first pass's input."""
        return FeatureBatch(
            message=_chosen(self.message, MESSAGE_FEATURES, settings.message_features),
            head=self.table.encoded.head,
            meaning=self.table.traits.unit,
            row=self.lookback.rows,
            channel=_chosen(self.channel_matrix, tuple(self.channel), settings.channel_features),
            candidate=self.candidates,
            allowed=self.lookback.allowed.gather(1, self.columns),
            pair=_stack(self.pair_features(), settings.pair_features),
        )

    def note_first_pass(self, probability: Tensor) -> None:
        """Keep `[rows, 1 + candidates]` in the table, by distance. A native reply overrules it."""
        lookback = self.lookback
        by_distance = torch.zeros_like(lookback.similarity)
        by_distance = by_distance.scatter_(1, self.columns, probability[:, 1:])[:, :SOFT_SPAN]
        native = lookback.is_native_parent[:, :SOFT_SPAN]
        parents = torch.where(native.any(1, keepdim=True), native, by_distance)
        self.table.traits.first_pass[lookback.rows] = torch.cat([probability[:, :1], parents], 1)

    def shortlist(self, batch: FeatureBatch, logits: Tensor, settings: LinkerSettings) -> Shortlist:
        """The second pass's input for the ranked rows, from the first's input and output."""
        log_probability = logits.log_softmax(1)
        self.note_first_pass(log_probability.exp())
        own = log_probability[self.ranked]
        best = own[:, 1:].sort(descending=True, stable=True).indices[:, :FINALISTS].sort().values
        chosen = (self.ranked[:, None], best)
        finalists = batch.candidate[chosen]
        lookback = self.ranked_lookback
        features, together = conversation_features(self.table, lookback, finalists)
        conversation = _stack(features, settings.conversation_features)
        narrowed = replace(
            batch,
            row=lookback.rows,
            channel=batch.channel[self.ranked],
            candidate=finalists,
            allowed=batch.allowed[chosen],
            pair=torch.cat([batch.pair[chosen], conversation], 2),
        )
        return Shortlist(narrowed, torch.cat([own[:, :1], own[:, 1:].gather(1, best)], 1), together)


def _chosen(matrix: Tensor, columns: tuple[str, ...], names: tuple[str, ...]) -> Tensor:
    """The named ones of a matrix's columns."""
    if names == columns:
        return matrix
    _check_known(names, columns)
    return matrix[:, [columns.index(name) for name in names]]


def _stack(features: Features, names: Sequence[str]) -> Tensor:
    """The named features along a last axis."""
    _check_known(names, features)
    return torch.stack([features[name] for name in names]).float().movedim(0, -1)


def _check_known(names: Sequence[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UnbraidError(
            f"The model needs a feature that this release lacks ({unknown[0]}). Upgrade Unbraid."
        )
