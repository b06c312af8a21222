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
from unbraid.core.engine.linker.network import Linker, LinkerSettings, Sheet, Shortlist
from unbraid.core.engine.linker.passes import Piece, join_sheets, join_shortlists
from unbraid.core.engine.ranking import Span
from unbraid.trainer.corpus import LabelledChat

_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Truth:
    """Which choices are right for each row, `[rows, 1 + candidates]`, the first being "opens a conversation"."""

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
class Lesson:
    """A piece of a labelled chat."""

    chat: LabelledChat
    piece: Piece
    evidence: Evidence

    def truth(self, sheet: Sheet) -> Truth:
        """A message whose conversation has no candidate does best to open one."""
        messages, chat = self.piece.span.messages, self.chat
        position = {each.id: at for at, each in enumerate(messages)}
        numbers: dict[str | None, int] = {None: -1}
        label = np.array(
            [numbers.setdefault(chat.conversation.get(each.id), len(numbers)) for each in messages]
        )
        rows, candidate, allowed = sheet.row.numpy(), sheet.candidate.numpy(), sheet.allowed.numpy()

        # Rows before the span are another piece's, and those of a linked chat's context have no labels of their own.
        taught = chat.parents or chat.conversation
        known = np.array([messages[row].id in taught for row in rows]) & (
            rows >= self.piece.span.start
        )
        known &= rows < self.piece.span.stop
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


def lessons(
    chat: LabelledChat, encoder: Encoder, meanings: Tensor | None = None
) -> Iterator[Lesson]:
    """Cut the labelled part of a chat that has no notices into pieces."""
    taught = chat.parents or chat.conversation
    labelled = [at for at, each in enumerate(chat.messages) if each.id in taught]
    if not labelled:
        return
    whole = Span(
        chat.messages, encoder.encode(chat.messages, meanings), labelled[0], labelled[-1] + 1
    )
    for span in cut_span(whole):
        piece = Piece(span, encoder.decode(span.encodings))
        (evidence,) = gather_evidence(
            encoder.bicl,
            [(piece.history, piece.blocks)],
            encoder.device,
            BICL_FEATURES + LDS_FEATURES,
        )
        yield Lesson(chat, piece, evidence)


def all_features(lesson: Lesson, tokens: int) -> LinkerSettings:
    """Settings that use every feature that the engine has."""
    piece = lesson.piece
    chance = np.full((len(piece.rows), 1 + piece.columns.shape[1]), 0.01, np.float32)
    finalists = piece.candidates[piece.ranked_blocks[0].start - piece.rows[0] :]
    return LinkerSettings(
        message_features=tuple(piece.history.message_features()),
        channel_features=tuple(piece.history.channel_features()),
        pair_features=tuple(piece.pair_features(lesson.evidence)),
        conversation_features=tuple(piece.conversation_features(chance, finalists)[0]),
        tokens=tokens,
        meaning_dim=piece.history.meaning.shape[1],
    )


def sheets(some: Sequence[Lesson], settings: LinkerSettings) -> list[Sheet]:
    """The first pass's input for each lesson, its pair features at half precision to save memory."""
    return [_halved(each.piece.sheet(each.evidence, settings)) for each in some]


def first_examples(some: Sequence[Lesson], their_sheets: Sequence[Sheet]) -> tuple[Sheet, Truth]:
    """All that the first pass learns from."""
    truths = [lesson.truth(sheet) for lesson, sheet in zip(some, their_sheets, strict=True)]
    return join_sheets(their_sheets, _CPU), Truth.join(truths)


@torch.no_grad()
def second_examples(
    some: Sequence[Lesson], their_sheets: Sequence[Sheet], linker: Linker
) -> tuple[Shortlist, Truth]:
    """All that the second pass learns from, given a trained first pass."""
    shortlists, truths = [], []
    for lesson, stored in zip(some, their_sheets, strict=True):
        sheet = replace(stored, pair=stored.pair.float())
        logits = linker.sketcher(join_sheets([sheet], linker.token_numbers.device)).cpu()
        shortlist = lesson.piece.shortlist(sheet, logits, linker.settings)
        shortlists.append(
            replace(shortlist, sheet=_halved(shortlist.sheet), together=shortlist.together.half())
        )
        truths.append(lesson.truth(shortlist.sheet))
    return join_shortlists(shortlists, _CPU), Truth.join(truths)


def sheet_rows(sheet: Sheet, rows: Tensor, device: torch.device) -> Sheet:
    """A batch, whose tables hold just its own rows and then their candidates."""
    used = torch.cat([sheet.row[rows], sheet.candidate[rows].flatten()])
    numbers = torch.arange(len(used), device=device)
    return Sheet(
        message=sheet.message.index_select(0, used).to(device),
        head=sheet.head.index_select(0, used).to(device),
        meaning=sheet.meaning.index_select(0, used).to(device),
        row=numbers[: len(rows)],
        channel=sheet.channel[rows].to(device),
        candidate=numbers[len(rows) :].view(len(rows), -1),
        allowed=sheet.allowed[rows].to(device),
        pair=sheet.pair.index_select(0, rows).to(device).float(),
    )


def shortlist_rows(shortlist: Shortlist, rows: Tensor, device: torch.device) -> Shortlist:
    """A batch for the second pass."""
    return Shortlist(
        sheet_rows(shortlist.sheet, rows, device),
        shortlist.log_probability[rows].to(device),
        shortlist.together.index_select(0, rows).to(device).float(),
    )


def _halved(sheet: Sheet) -> Sheet:
    return replace(sheet, pair=sheet.pair.half())
