"""Labelled chats as the tensors that the linker's passes take, made by the engine's own code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from unbraid.core.engine.caching import prepare
from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.linker.conversations import conversation_features
from unbraid.core.engine.linker.messages import MESSAGE_FEATURES
from unbraid.core.engine.linker.network import FeatureBatch, Linker, LinkerSettings, Shortlist
from unbraid.core.engine.linker.passes import Passes
from unbraid.core.engine.ranking import CONTEXT_BEFORE, Span
from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat

_SPAN_ROWS = 2048
_FIRST_PASS_ROWS = 200_000
_BY_ROW = ("row", "channel", "candidate", "allowed", "pair")


@dataclass(frozen=True)
class Truth:
    """Each row's right choices, `[rows, 1 + candidates]`. The first is "opens a conversation"."""

    parent: Tensor  # all false where no link is known
    conversation: Tensor  # all false where no conversation is known
    ruled_out: Tensor  # choices that are neither right nor wrong

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(self.parent[rows], self.conversation[rows], self.ruled_out[rows])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            torch.cat([each.parent for each in parts]),
            torch.cat([each.conversation for each in parts]),
            torch.cat([each.ruled_out for each in parts]),
        )

    @property
    def labelled(self) -> Tensor:
        """The rows that have anything to teach."""
        return (self.parent.any(1) | self.conversation.any(1)).nonzero()[:, 0]


@dataclass(frozen=True)
class TrainingSpan:
    """A span of a labelled chat. Its context starts with its first message."""

    chat: LabelledChat
    messages: Sequence[Message]
    span: Span
    encoder: Encoder
    fold: int

    def passes(self) -> Passes:
        """Worked out anew each time, as those of all spans would not fit in memory."""
        return prepare(self.encoder, [self.span])

    def truth(self, batch: FeatureBatch) -> Truth:
        """A message whose conversation has no candidate does best to open one."""
        messages, chat = self.messages, self.chat
        position = {each.id: at for at, each in enumerate(messages)}
        numbers: dict[str | None, int] = {None: -1}
        label = np.array(
            [numbers.setdefault(chat.conversation.get(each.id), len(numbers)) for each in messages]
        )
        rows, candidate, allowed = batch.row.numpy(), batch.candidate.numpy(), batch.allowed.numpy()
        # Rows before the span are another span's, and those of a linked chat's context have no
        # labels of their own. A native reply is never left to the linker.
        taught = chat.parents or chat.conversation
        known = np.array(
            [messages[row].id in taught and not messages[row].reply_to for row in rows]
        )
        known &= rows >= self.span.start
        with_it = (label[candidate] == label[rows, None]) & allowed
        conversation = np.column_stack([~with_it.any(1), with_it])
        conversation &= (known & (label[rows] >= 0))[:, None]
        parent = np.zeros_like(conversation)
        for at in np.nonzero(known)[0]:
            for each in chat.parents.get(messages[rows[at]].id, ()):
                parent[at, 0] |= position.get(each) == rows[at]
                parent[at, 1:] |= (candidate[at] == position.get(each, -1)) & allowed[at]
        ruled_out = np.zeros_like(parent)
        if chat.only_answers:
            author = np.array([each.author for each in messages])
            ruled_out[:, 0] = True
            ruled_out[:, 1:] = author[candidate] == author[rows, None]
        return Truth(*map(torch.from_numpy, (parent, conversation, ruled_out)))


def training_spans(
    chat: LabelledChat, fold: int, encoder: Encoder, encodings: Sequence[bytes]
) -> list[TrainingSpan]:
    """Cut the labelled part of a chat that has no notices into spans."""
    taught = chat.parents or chat.conversation
    labelled = [at for at, each in enumerate(chat.messages) if each.id in taught]
    spans = []
    for start in range(labelled[0], labelled[-1] + 1, _SPAN_ROWS) if labelled else ():
        own = slice(max(0, start - CONTEXT_BEFORE), min(start + _SPAN_ROWS, labelled[-1] + 1))
        messages = chat.messages[own]
        span = Span(
            [each.id for each in messages], encodings[own], start - own.start, len(messages)
        )
        spans.append(TrainingSpan(chat, messages, span, encoder, fold))
    return spans


@torch.no_grad()
def all_features(span: TrainingSpan, tokens: int) -> LinkerSettings:
    """Settings that use every feature that the engine has for a new linker."""
    passes = span.passes()
    conversation, _ = conversation_features(passes.table, passes.lookback, passes.candidates[:, :1])
    return LinkerSettings(
        message_features=MESSAGE_FEATURES,
        channel_features=tuple(passes.channel),
        pair_features=tuple(passes.pair_features()),
        conversation_features=tuple(conversation),
        tokens=tokens,
        meaning_dim=passes.table.traits.unit.shape[1],
    )


@torch.no_grad()
def first_examples(
    spans: Sequence[TrainingSpan], settings: LinkerSettings
) -> tuple[FeatureBatch, Truth]:
    """What the first pass learns from. It is small, so of many spans it takes only some."""
    rows = sum(each.span.stop - each.span.start for each in spans)
    random = np.random.default_rng(0)
    some = [each for each in spans if random.random() * rows < _FIRST_PASS_ROWS]
    batches = [_stored(each.passes().feature_batch(settings)) for each in some]
    truths = [span.truth(batch) for span, batch in zip(some, batches, strict=True)]
    return _joined(batches), Truth.join(truths)


@torch.no_grad()
def second_examples(spans: Sequence[TrainingSpan], linker: Linker) -> tuple[Shortlist, Truth]:
    """All that the second pass learns from, given a trained first pass."""
    kept, first, together, truths = [], [], [], []
    for span in spans:
        passes = span.passes()
        batch = passes.feature_batch(linker.settings)
        shortlist = passes.shortlist(batch, linker.pair_scorer(batch), linker.settings)
        kept.append(_stored(shortlist.batch))
        first.append(shortlist.log_probability.cpu())
        together.append(shortlist.together.half().cpu())
        truths.append(span.truth(kept[-1]))
    return Shortlist(_joined(kept), torch.cat(first), torch.cat(together)), Truth.join(truths)


def select_rows(batch: FeatureBatch, rows: Tensor, device: torch.device) -> FeatureBatch:
    """A batch for the first pass."""
    own = {name: getattr(batch, name).index_select(0, rows) for name in _BY_ROW}
    return _ready(replace(batch, **own).compact(), device)


def shortlist_rows(shortlist: Shortlist, rows: Tensor, device: torch.device) -> Shortlist:
    """A batch for the second pass."""
    return Shortlist(
        select_rows(shortlist.batch, rows, device),
        shortlist.log_probability[rows].to(device),
        shortlist.together.index_select(0, rows).to(device).float(),
    )


def _stored(batch: FeatureBatch) -> FeatureBatch:
    """On the host, with its pair features at half precision to save memory."""
    halved = replace(batch, pair=batch.pair.half().contiguous())
    return FeatureBatch(*(tensor.cpu() for tensor in vars(halved).values()))


def _ready(batch: FeatureBatch, device: torch.device) -> FeatureBatch:
    moved = FeatureBatch(*(tensor.to(device) for tensor in vars(batch).values()))
    return replace(moved, pair=moved.pair.float())


def _joined(batches: Sequence[FeatureBatch]) -> FeatureBatch:
    moved, offset = [], 0
    for batch in batches:
        moved.append(replace(batch, row=batch.row + offset, candidate=batch.candidate + offset))
        offset += len(batch.message)
    return FeatureBatch(*map(torch.cat, zip(*(vars(each).values() for each in moved), strict=True)))
