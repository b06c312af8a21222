"""From a span of messages to the tensors of each pass, and back to rankings."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoded
from unbraid.core.engine.evidence import Evidence
from unbraid.core.engine.linker.candidates import LOOKBACK, Lookback, choose, look_back
from unbraid.core.engine.linker.conversations import MEMORY, FirstPass, conversation_features
from unbraid.core.engine.linker.history import Features, Floats, History, Indices
from unbraid.core.engine.linker.network import FINALISTS, FeatureBatch, LinkerSettings, Shortlist
from unbraid.core.engine.linker.pairs import pair_features
from unbraid.core.engine.ranking import Ranking, Span
from unbraid.core.engine.windows import Block, blocks_between, cut_blocks
from unbraid.core.errors import UnbraidError


class SpanFeatures:
    """The features of one span.

    Its rows are the blocks to rank, after the earlier blocks that their second pass looks at.
    """

    def __init__(self, span: Span, encoded: Encoded) -> None:
        self.span = span
        self.history = History(span.messages, encoded)
        blocks = cut_blocks(encoded.text_hash)
        self.ranked_blocks: list[Block] = blocks_between(blocks, span.start, span.stop)
        self.blocks = blocks_between(blocks, self.ranked_blocks[0].start - MEMORY, span.stop)
        self.rows: Indices = np.arange(self.blocks[0].start, self.blocks[-1].stop)

    @cached_property
    def lookback(self) -> Lookback:
        return look_back(self.history, self.rows)

    @cached_property
    def columns(self) -> Indices:
        """Each row's candidates, as columns of its lookback."""
        return choose(self.lookback)

    @cached_property
    def candidates(self) -> Indices:
        """Each row's candidates, as positions."""
        return np.take_along_axis(self.lookback.earlier, self.columns, 1)

    def pair_features(self, evidence: Evidence) -> Features:
        return pair_features(self.history, self.lookback, self.columns) | evidence.of(
            self.candidates
        )

    def feature_batch(self, evidence: Evidence, settings: LinkerSettings) -> FeatureBatch:
        """The first pass's input."""
        return FeatureBatch(
            message=_stack(self.history.message_features(), settings.message_features),
            head=torch.from_numpy(self.history.encoded.head.astype(np.int64)),
            meaning=torch.from_numpy(self.history.meaning),
            row=torch.from_numpy(self.rows),
            channel=_stack(self.history.channel_features(), settings.channel_features)[self.rows],
            candidate=torch.from_numpy(self.candidates),
            allowed=torch.from_numpy(np.take_along_axis(self.lookback.allowed, self.columns, 1)),
            pair=_stack(self.pair_features(evidence), settings.pair_features),
        )

    def conversation_features(
        self, probability: Floats, finalists: Indices
    ) -> tuple[Features, Floats]:
        """Describe the finalists, given the first pass's `[rows, 1 + candidates]`."""
        by_distance = np.zeros((len(self.rows), LOOKBACK), np.float32)
        np.put_along_axis(by_distance, self.columns, probability[:, 1:], 1)
        first = FirstPass(probability[:, 0], by_distance)
        return conversation_features(
            self.history, self.lookback, first, self.ranked_blocks, finalists
        )

    def shortlist(self, batch: FeatureBatch, logits: Tensor, settings: LinkerSettings) -> Shortlist:
        """The second pass's input for the span's rows, from the first's input and output."""
        log_probability = logits.log_softmax(1)
        skipped = self.ranked_blocks[0].start - int(self.rows[0])
        best = (
            log_probability[skipped:, 1:]
            .sort(dim=1, descending=True, stable=True)
            .indices[:, :FINALISTS]
        )
        best = best.sort(dim=1).values
        finalists = batch.candidate[skipped:].gather(1, best)
        features, together = self.conversation_features(
            log_probability.exp().numpy(), finalists.numpy()
        )

        own = slice(
            self.span.start - self.ranked_blocks[0].start,
            self.span.stop - self.ranked_blocks[0].start,
        )
        rows = torch.arange(self.span.start, self.span.stop) - int(self.rows[0])
        chosen = (rows[:, None], best[own])
        narrowed = replace(
            batch,
            row=batch.row[rows],
            channel=batch.channel[rows],
            candidate=finalists[own],
            allowed=batch.allowed[chosen],
            pair=torch.cat(
                [batch.pair[chosen], _stack(features, settings.conversation_features)[own]], 2
            ),
        )
        kept = torch.cat([log_probability[rows, :1], log_probability[:, 1:][chosen]], 1)
        return Shortlist(narrowed, kept, torch.from_numpy(together[own]))

    def rankings(self, probability: Tensor, candidate: Tensor, allowed: Tensor) -> list[Ranking]:
        """Rankings from `[rows, 1 + candidates]` probabilities and the candidates' positions."""
        likeliest = (
            probability[:, 1:].masked_fill(~allowed, -1).sort(dim=1, descending=True, stable=True)
        )
        ids = np.array([each.id for each in self.span.messages], object)
        parents = ids[candidate.gather(1, likeliest.indices[:, :FINALISTS]).numpy()].tolist()
        chances = likeliest.values[:, :FINALISTS].double().round(decimals=4).tolist()
        opens = probability[:, 0].double().round(decimals=4).tolist()
        return [
            Ranking(opens[at], tuple(zip(parents[at][:count], chances[at], strict=False)))
            for at, count in enumerate(allowed.sum(1).tolist())
        ]


def join_batches(batches: Sequence[FeatureBatch], device: torch.device) -> FeatureBatch:
    """One batch of them all, on the device."""
    offsets = np.cumsum([0, *(len(each.message) for each in batches)]).tolist()
    moved = [
        replace(each, row=each.row + offset, candidate=each.candidate + offset)
        for each, offset in zip(batches, offsets, strict=False)
    ]
    return FeatureBatch(
        *(
            _join([getattr(each, field.name) for each in moved], device)
            for field in fields(FeatureBatch)
        )
    )


def join_shortlists(shortlists: Sequence[Shortlist], device: torch.device) -> Shortlist:
    """One shortlist of them all, on the device."""
    return Shortlist(
        join_batches([each.batch for each in shortlists], device),
        _join([each.log_probability for each in shortlists], device),
        _join([each.together for each in shortlists], device),
    )


def _join(tensors: list[Tensor], device: torch.device) -> Tensor:
    return (tensors[0] if len(tensors) == 1 else torch.cat(tensors)).to(device)


def _stack(features: Features, names: Sequence[str]) -> Tensor:
    """The named features along a last axis."""
    if unknown := [name for name in names if name not in features]:
        raise UnbraidError(
            f"The model needs a feature that this release lacks ({unknown[0]}). Upgrade Unbraid."
        )
    stacked = torch.from_numpy(np.stack([features[name] for name in names], dtype=np.float32))
    return stacked.movedim(0, -1).contiguous()
