"""Labelled chats as the tensors that the linker's passes take, made by the engine's own code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.engine import cut_span
from unbraid.core.engine.evidence import BICL_FEATURES, LDS_FEATURES, Evidence, gather_evidence
from unbraid.core.engine.linker.network import FeatureBatch, Linker, LinkerSettings, Shortlist
from unbraid.core.engine.linker.passes import SpanFeatures, join_batches, join_shortlists
from unbraid.core.engine.ranking import Span
from unbraid.trainer.corpus import LabelledChat

_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Truth:
    """Each row's right choices, `[rows, 1 + candidates]`. The first is "opens a conversation"."""

    parent: Tensor  # all false where no link is known
    conversation: Tensor  # all false where no conversation is known

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(self.parent[rows], self.conversation[rows])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            torch.cat([each.parent for each in parts]),
            torch.cat([each.conversation for each in parts]),
        )

    @property
    def labelled(self) -> Tensor:
        """The rows that have anything to teach."""
        return (self.parent.any(1) | self.conversation.any(1)).nonzero()[:, 0]


@dataclass(frozen=True)
class TrainingSpan:
    """A span of a labelled chat."""

    chat: LabelledChat
    features: SpanFeatures
    evidence: Evidence

    def truth(self, batch: FeatureBatch) -> Truth:
        """A message whose conversation has no candidate does best to open one."""
        messages, chat = self.features.span.messages, self.chat
        position = {each.id: at for at, each in enumerate(messages)}
        numbers: dict[str | None, int] = {None: -1}
        label = np.array(
            [numbers.setdefault(chat.conversation.get(each.id), len(numbers)) for each in messages]
        )
        rows, candidate, allowed = batch.row.numpy(), batch.candidate.numpy(), batch.allowed.numpy()

        # Rows before the span are another span's, and those of a linked chat's context have no
        # labels of their own.
        taught = chat.parents or chat.conversation
        known = np.array([messages[row].id in taught for row in rows]) & (
            rows >= self.features.span.start
        )
        known &= rows < self.features.span.stop
        with_it = (label[candidate] == label[rows, None]) & allowed
        conversation = (
            np.column_stack([~with_it.any(1), with_it]) & (known & (label[rows] >= 0))[:, None]
        )

        parent = np.zeros_like(conversation)
        for at in np.nonzero(known)[0]:
            for each in chat.parents.get(messages[rows[at]].id, ()):
                parent[at, 0] |= position.get(each) == rows[at]
                parent[at, 1:] |= (candidate[at] == position.get(each, -1)) & allowed[at]
        return Truth(torch.from_numpy(parent), torch.from_numpy(conversation))


def training_spans(
    chat: LabelledChat, encoder: Encoder, meanings: Tensor | None = None
) -> Iterator[TrainingSpan]:
    """Cut the labelled part of a chat that has no notices into spans."""
    taught = chat.parents or chat.conversation
    labelled = [at for at, each in enumerate(chat.messages) if each.id in taught]
    if not labelled:
        return
    whole = Span(
        chat.messages, encoder.encode(chat.messages, meanings), labelled[0], labelled[-1] + 1
    )
    for span in cut_span(whole):
        features = SpanFeatures(span, encoder.decode(span.encodings))
        (evidence,) = gather_evidence(
            encoder.bicl,
            [(features.history, features.blocks)],
            encoder.device,
            BICL_FEATURES + LDS_FEATURES,
        )
        yield TrainingSpan(chat, features, evidence)


def all_features(span: TrainingSpan, tokens: int) -> LinkerSettings:
    """Settings that use every feature that the engine has."""
    features = span.features
    chance = np.full((len(features.rows), 1 + features.columns.shape[1]), 0.01, np.float32)
    finalists = features.candidates[features.ranked_blocks[0].start - features.rows[0] :]
    return LinkerSettings(
        message_features=tuple(features.history.message_features()),
        channel_features=tuple(features.history.channel_features()),
        pair_features=tuple(features.pair_features(span.evidence)),
        conversation_features=tuple(features.conversation_features(chance, finalists)[0]),
        tokens=tokens,
        meaning_dim=features.history.meaning.shape[1],
    )


def feature_batches(spans: Sequence[TrainingSpan], settings: LinkerSettings) -> list[FeatureBatch]:
    """The first pass's input for each span, its pair features at half precision to save memory."""
    return [_halved(each.features.feature_batch(each.evidence, settings)) for each in spans]


def first_examples(
    spans: Sequence[TrainingSpan], batches: Sequence[FeatureBatch]
) -> tuple[FeatureBatch, Truth]:
    """All that the first pass learns from."""
    truths = [span.truth(batch) for span, batch in zip(spans, batches, strict=True)]
    return join_batches(batches, _CPU), Truth.join(truths)


@torch.no_grad()
def second_examples(
    spans: Sequence[TrainingSpan], batches: Sequence[FeatureBatch], linker: Linker
) -> tuple[Shortlist, Truth]:
    """All that the second pass learns from, given a trained first pass."""
    shortlists, truths = [], []
    for span, stored in zip(spans, batches, strict=True):
        batch = replace(stored, pair=stored.pair.float())
        logits = linker.pair_scorer(join_batches([batch], linker.token_numbers.device)).cpu()
        shortlist = span.features.shortlist(batch, logits, linker.settings)
        shortlists.append(
            replace(shortlist, batch=_halved(shortlist.batch), together=shortlist.together.half())
        )
        truths.append(span.truth(shortlist.batch))
    return join_shortlists(shortlists, _CPU), Truth.join(truths)


def select_rows(batch: FeatureBatch, rows: Tensor, device: torch.device) -> FeatureBatch:
    """A batch, whose tables hold just its own rows and then their candidates."""
    used = torch.cat([batch.row[rows], batch.candidate[rows].flatten()])
    numbers = torch.arange(len(used), device=device)
    return FeatureBatch(
        message=batch.message.index_select(0, used).to(device),
        head=batch.head.index_select(0, used).to(device),
        meaning=batch.meaning.index_select(0, used).to(device),
        row=numbers[: len(rows)],
        channel=batch.channel[rows].to(device),
        candidate=numbers[len(rows) :].view(len(rows), -1),
        allowed=batch.allowed[rows].to(device),
        pair=batch.pair.index_select(0, rows).to(device).float(),
    )


def shortlist_rows(shortlist: Shortlist, rows: Tensor, device: torch.device) -> Shortlist:
    """A batch for the second pass."""
    return Shortlist(
        select_rows(shortlist.batch, rows, device),
        shortlist.log_probability[rows].to(device),
        shortlist.together.index_select(0, rows).to(device).float(),
    )


def _halved(batch: FeatureBatch) -> FeatureBatch:
    return replace(batch, pair=batch.pair.half())
